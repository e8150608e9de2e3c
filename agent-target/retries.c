#include "agent-target/retries.h"

#include "agent-target/knot.h"
#include "agent-target/listing.h"
#include "common/clock.h"
#include "common/fault.h"

// A large knot holds up live changes, so it gets one part in this many of the time.
#define KNOT_SHARE 50

static const ParkedFilter FILTERS[] = {[PASS_ALL] = {0},
                                       [PASS_UNTRIED] = {.round = ROUND_UNTRIED},
                                       [PASS_ENTANGLED] = {.entangled = true}};

static Error *write_page(Writer *writer, void *context) {
    Retries *retries = context;
    if (!retries->walk.table)
        return knot_untangle(writer, true);
    TRY(parked_rewrite(writer, &retries->walk));
    retries->entangled |= writer->entangled;
    return NULL;
}

bool retries_are_urgent(const Retries *retries) {
    return retries->ordered || retries->pass != PASS_ALL;
}

// A page is read and written in one step: a newer change must not come between the two.
static Error *step(Retries *retries, Stream *stream) {
    ParkedWalk *walk = &retries->walk;
    retries->entangled &= retries->running;
    TRY(retries->running ? parked_walk_next(walk, stream)
                         : parked_walk_start(walk, stream, FILTERS[retries->pass]));
    retries->running = walk->table != NULL;
    if (!retries->running && retries->pass == PASS_UNTRIED)
        return NULL;
    int64_t start = clock_steady();
    bool rationed = !retries->running && knot_may_be_large(stream);
    if (rationed &&
        (!retries->entangled || (!retries_are_urgent(retries) && start < retries->knot_due)))
        return NULL;
    stream->driver->begin(stream->destination);
    TRY(writer_run(stream, write_page, retries));
    if (rationed)
        retries->knot_due = start + KNOT_SHARE * (clock_steady() - start);
    return FAULT_AROUND("target", "retry", stream->driver->commit(stream->destination, NULL));
}

static void end_pass(Retries *retries, Stream *stream) {
    if (retries->pass == PASS_ALL)
        retries->ordered = false;
    if (retries->pass == PASS_ENTANGLED)
        listing_release(stream);
    retries->pass = retries->pass == PASS_UNTRIED ? PASS_ENTANGLED : PASS_ALL;
}

static int64_t interval(const Stream *stream) {
    return config_get(stream->agent->config, "retry_interval")->number;
}

Error *retries_step(Retries *retries, Stream *stream) {
    int64_t start = clock_steady();
    if (start < retries->due)
        return NULL;
    if (stream_parked(stream) > 0)
        TRY(step(retries, stream));
    else
        retries->running = false;
    if (!retries->running)
        end_pass(retries, stream);
    // Other retries get at most half of the time.
    int64_t now = clock_steady();
    int64_t rest = MAX(now - start, retries->running ? 0 : interval(stream));
    retries->due = retries_are_urgent(retries) ? 0 : now + rest;
    return NULL;
}

void retries_order(Retries *retries) {
    retries->running &= retries->pass != PASS_ALL;
    retries->ordered = true;
    retries->due = 0;
}

void retries_catch_up(Retries *retries, Stream *stream) {
    stream->put_off = false;
    retries->pass = PASS_UNTRIED;
    retries->running = false;
    retries->due = 0;
}

Error *retries_run(Retries *retries, Stream *stream) {
    retries_order(retries);
    while (retries->ordered)
        TRY(retries_step(retries, stream));
    return NULL;
}

void retries_free(Retries *retries) {
    parked_walk_free(&retries->walk);
    *retries = (Retries){0};
}
