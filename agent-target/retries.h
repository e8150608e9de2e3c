// Tries parked rows again, a page at a time, so that live changes flow in between.
#pragma once

#include "agent-target/parked.h"

typedef enum {
    PASS_ALL,
    PASS_UNTRIED, // the rows that a flood has put off
    PASS_SEQUEL,  // and then all, since some may have waited for those
} Pass;

// A zeroed Retries starts a pass at once.
typedef struct {
    int64_t due; // of the next step, on the steady clock
    int64_t knot_due;
    int64_t all_due; // of PASS_ALL, during the others
    Pass pass;
    bool running;
    bool entangled; // this pass has met a row that only a knot may free
    bool needs_sequel;
    bool ordered; // until the pass of retries_order() has ended
    ParkedWalk walk;
} Retries;

// Does one step, in a transaction of its own, if one is due.
MUST_CHECK Error *retries_step(Retries *retries, Stream *stream);
// Whether its steps are due at once, even in a pause.
bool retries_are_urgent(const Retries *retries);
// Starts a pass anew, whose steps are due at once.
void retries_order(Retries *retries);
// Takes up stream->put_off. Those rows come first, and their cuts stay unlisted until they are
// tried.
// They are `resumed` if an earlier session has put them off.
void retries_catch_up(Retries *retries, Stream *stream, bool resumed);
// Does a whole pass now.
MUST_CHECK Error *retries_run(Retries *retries, Stream *stream);
void retries_free(Retries *retries);
