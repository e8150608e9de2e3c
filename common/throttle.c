#include "common/throttle.h"

#include "common/clock.h"
#include "common/memory.h"

#include <pthread.h>
#include <stdlib.h>

// A lane may go on while it owes less than the cap pays in this time, so that a small exchange
// need not sleep.
#define CREDIT (10 * MILLISECOND)

struct Lane {
    Throttle *throttle;
    Lane *next;
    int64_t priority;
    double debt; // bytes
};

struct Throttle {
    pthread_mutex_t lock;
    int64_t rate;
    int64_t paid_until;
    Lane *lanes;
};

Throttle *throttle_new(int64_t bytes_a_second) {
    Throttle *throttle = memory_new(sizeof *throttle);
    pthread_mutex_init(&throttle->lock, NULL);
    throttle->rate = bytes_a_second;
    return throttle;
}

void throttle_free(Throttle *throttle) {
    if (throttle)
        pthread_mutex_destroy(&throttle->lock);
    free(throttle);
}

int64_t throttle_rate(const Throttle *throttle) {
    return throttle->rate;
}

Lane *lane_new(Throttle *throttle, int64_t priority) {
    Lane *lane = memory_new(sizeof *lane);
    pthread_mutex_lock(&throttle->lock);
    *lane = (Lane){throttle, throttle->lanes, priority, 0};
    throttle->lanes = lane;
    pthread_mutex_unlock(&throttle->lock);
    return lane;
}

void lane_free(Lane *lane) {
    if (!lane)
        return;
    Throttle *throttle = lane->throttle;
    pthread_mutex_lock(&throttle->lock);
    Lane **place = &throttle->lanes;
    while (*place != lane)
        place = &(*place)->next;
    *place = lane->next;
    pthread_mutex_unlock(&throttle->lock);
    free(lane);
}

static double shares_of(const Lane *lane, int64_t highest) {
    if (lane->debt <= 0)
        return 0;
    return lane->priority == highest ? THROTTLE_FAVOUR : 1;
}

// Pays the lanes by their shares until one owes nothing. Returns what is left for the others.
static double pay_round(const Throttle *throttle, double bytes) {
    int64_t highest = INT64_MIN;
    for (const Lane *lane = throttle->lanes; lane; lane = lane->next)
        highest = lane->debt > 0 ? MAX(highest, lane->priority) : highest;
    double shares = 0;
    for (const Lane *lane = throttle->lanes; lane; lane = lane->next)
        shares += shares_of(lane, highest);
    if (shares == 0)
        return 0;
    double each = bytes / shares;
    for (const Lane *lane = throttle->lanes; lane; lane = lane->next)
        each = lane->debt > 0 ? MIN(each, lane->debt / shares_of(lane, highest)) : each;
    for (Lane *lane = throttle->lanes; lane; lane = lane->next) {
        double share = shares_of(lane, highest);
        if (share > 0)
            lane->debt = lane->debt / share <= each ? 0 : lane->debt - each * share;
    }
    return each < bytes / shares ? bytes - each * shares : 0;
}

// Time in which nothing was owed is not saved up.
static void pay_until(Throttle *throttle, int64_t now) {
    double bytes = (double)(now - throttle->paid_until) * (double)throttle->rate / SECOND;
    while (bytes > 0)
        bytes = pay_round(throttle, bytes);
    throttle->paid_until = MAX(throttle->paid_until, now);
}

void lane_charge(Lane *lane, size_t bytes, int64_t now) {
    pthread_mutex_lock(&lane->throttle->lock);
    pay_until(lane->throttle, now);
    lane->debt += (double)bytes;
    pthread_mutex_unlock(&lane->throttle->lock);
}

int64_t lane_delay(Lane *lane, int64_t now) {
    pthread_mutex_lock(&lane->throttle->lock);
    pay_until(lane->throttle, now);
    int64_t owed = (int64_t)(lane->debt * SECOND / (double)lane->throttle->rate);
    pthread_mutex_unlock(&lane->throttle->lock);
    return owed > CREDIT ? owed - CREDIT / 2 : 0;
}
