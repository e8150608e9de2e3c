#include "common/clock.h"
#include "common/throttle.h"
#include "tests/unit/support.h"

#define RATE 1000000
#define PORTION 100000

// Lets each lane move a portion whenever it may, for a minute, and adds up the bytes.
static void compete(const int64_t *priorities, double *moved, size_t count) {
    Throttle *throttle = throttle_new(RATE);
    Lane *lanes[3];
    for (size_t i = 0; i < count; i++)
        lanes[i] = lane_new(throttle, priorities[i]);
    for (int64_t now = 0; now < 60 * SECOND; now += MILLISECOND) {
        for (size_t i = 0; i < count; i++) {
            size_t bytes = lane_delay(lanes[i], now) == 0 ? PORTION : 0;
            lane_charge(lanes[i], bytes, now);
            moved[i] += (double)bytes / (60 * RATE);
        }
    }
    for (size_t i = 0; i < count; i++)
        lane_free(lanes[i]);
    throttle_free(throttle);
}

TEST(equal_lanes_share_the_whole_cap_and_no_more) {
    double moved[3] = {0};
    compete((int64_t[]){4, 4, 4}, moved, 3);
    for (size_t i = 0; i < 3; i++)
        ck_assert_double_eq_tol(moved[i], 1.0 / 3, 0.005);
}

TEST(a_higher_priority_goes_first_and_starves_nobody) {
    double moved[3] = {0};
    compete((int64_t[]){0, 2, 1}, moved, 3);
    ck_assert_double_eq_tol(moved[1], THROTTLE_FAVOUR / (THROTTLE_FAVOUR + 2.0), 0.005);
    ck_assert_double_eq_tol(moved[0], 1 / (THROTTLE_FAVOUR + 2.0), 0.005);
}

TEST(a_bulk_does_not_delay_a_small_exchange_or_use_idle_time) {
    Throttle *throttle = throttle_new(RATE);
    Lane *bulk = lane_new(throttle, 0);
    Lane *small = lane_new(throttle, 0);
    int64_t start = 3600 * SECOND;
    lane_charge(bulk, (size_t)10 * RATE, start);
    lane_charge(small, 500, start);
    ck_assert_int_eq(lane_delay(small, start), 0);
    ck_assert_int_gt(lane_delay(bulk, start + 9 * SECOND), 0);
    ck_assert_int_eq(lane_delay(bulk, start + 10 * SECOND), 0);
    lane_free(bulk);
    lane_free(small);
    throttle_free(throttle);
}
