#include "agent-target/retries.h"

#include "agent-target/flood.h"
#include "agent-target/knot.h"
#include "agent-target/listing.h"
#include "common/clock.h"
#include "common/fault.h"

// A large knot holds up live changes, so it gets one part in this many of the time.
#define KNOT_SHARE 50

static Error *write_page(Writer *writer, void *context) {
    Retries *retries = context;
    if (!retries->walk.table)
        return knot_untangle(writer, true);
    TRY(parked_rewrite(writer, &retries->walk));
    retries->entangled |= writer->entangled;
    retries->needs_sequel |= writer->entangled || writer->released;
    return NULL;
}

bool retries_are_urgent(const Retries *retries) {
    return retries->ordered || retries->pass != PASS_ALL;
}

// A page is read and written in one step: a newer change must not come between the two.
static Error *step(Retries *retries, Stream *stream) {
    ParkedWalk *walk = &retries->walk;
    retries->entangled &= retries->running;
    ParkedFilter filter = {.round = retries->pass == PASS_UNTRIED ? ROUND_UNTRIED : 0};
    TRY(retries->running ? parked_walk_next(walk, stream)
                         : parked_walk_start(walk, stream, filter));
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

static int64_t interval(const Stream *stream) {
    return config_get(stream->agent->config, "retry_interval")->number;
}

// Returns when the next one is due.
static int64_t end_pass(Retries *retries, Stream *stream, int64_t rested_at) {
    Pass ended = retries->pass;
    if (ended == PASS_UNTRIED && (retries->needs_sequel || retries->ordered)) {
        retries->pass = PASS_SEQUEL;
        return 0;
    }
    if (ended != PASS_ALL)
        listing_release(stream);
    retries->pass = PASS_ALL;
    retries->ordered = false;
    return ended == PASS_UNTRIED ? retries->all_due : rested_at;
}

Error *retries_step(Retries *retries, Stream *stream) {
    int64_t start = clock_steady();
    if (start < retries->due)
        return NULL;
    if (stream_parked(stream) > 0)
        TRY(step(retries, stream));
    else
        retries->running = false;
    // Retries that are not urgent get at most half of the time.
    int64_t now = clock_steady();
    if (retries->running)
        retries->due = retries_are_urgent(retries) ? 0 : now + (now - start);
    else
        retries->due = end_pass(retries, stream, now + MAX(now - start, interval(stream)));
    return NULL;
}

void retries_order(Retries *retries) {
    retries->running &= retries->pass == PASS_UNTRIED;
    retries->ordered = true;
    retries->due = 0;
}

void retries_catch_up(Retries *retries, Stream *stream, bool resumed) {
    stream->put_off = false;
    // The sequel also makes up for a pass that is broken off, here or by the end of a session.
    retries->needs_sequel = retries->running || resumed;
    retries->all_due = retries->due;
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
