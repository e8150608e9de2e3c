// Shares a stream between its worker and the threads of verifies and reconciles. The worker holds
// it except while it waits for the hub. When both want it, they take turns.
#pragma once

#include "agent-target/watch.h"

typedef struct Lender Lender;

typedef enum {
    FLOW_STOPPED, // the session has not taken a delivery yet
    FLOW_BEHIND,
    FLOW_CURRENT
} Flow;

Lender *lender_new(void);
void lender_free(Lender *lender);

// ---- For the worker

void lender_let_go(Lender *lender, Stream *stream);
// Fails if a borrower has left the stream unusable.
MUST_CHECK Error *lender_take_back(Lender *lender);
// These come before a delivery is applied, and right after its commit.
void lender_foresee(Lender *lender, const Wire__Delivery *delivery);
void lender_note(Lender *lender, const Stream *stream, const Wire__Delivery *delivery,
                 Changes *changes);
void lender_set_flow(Lender *lender, Flow flow);
// The session ends, with this error or NULL.
void lender_close(Lender *lender, const Error *error);

// ---- For the others

// Fails if the stream stands still until someone acts, and has failed again since `since`, on the
// steady clock.
MUST_CHECK Error *lender_flow(Lender *lender, int64_t since, Flow *flow);
// Waits for its turn. Fails with ERROR_RETRY between two sessions.
MUST_CHECK Error *lender_borrow(Lender *lender, Stream **stream);
// After a failure the worker opens the stream again.
void lender_give_back(Lender *lender, bool failed);

// The caller holds the stream. The lender takes the watch over until lender_end_watch().
void lender_add_watch(Lender *lender, Watch *watch);
void lender_end_watch(Lender *lender, Watch *watch);
// Spoils the other watches of the same table.
void lender_spoil_others(Lender *lender, const Watch *watch, const char *reason);
