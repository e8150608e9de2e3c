// Where a group's inquiries wait for its worker to give them the snapshot of a cut.
#pragma once

#include "agent-source/inquiry/view.h"

typedef struct Pins Pins;

Pins *pins_new(const ViewDriver *driver);
void pins_free(Pins *pins);

// ---- For an inquiry's thread

// Is told several times a second what the wait is for, or NULL. Its error ends the wait.
typedef Error *PinWaiter(void *context, const char *waiting_for);

// Lends an attached view to the worker, and returns once the hub has the cut that it was pinned to.
MUST_CHECK Error *pins_await(Pins *pins, uint64_t inquiry, View *view, PinWaiter *waiter,
                             void *context, Wire__Position *cut);

// ---- For the worker

// It takes no lock.
bool pins_are_wanted(const Pins *pins);
// Says why no cut can be pinned just now; NULL takes that back.
void pins_delay(Pins *pins, const char *reason);
// Fails the inquiries that wait, unless the error is likely to pass.
void pins_refuse(Pins *pins, const Error *error);

// A cut that has begun, and leaves no bulk undissolved.
typedef struct {
    Capture *capture;
    // The table if it can be pinned, else NULL.
    const Published *(*find)(void *context, uint64_t table);
    void (*pinned)(void *context, uint64_t table, uint64_t inquiry);
    void *context;
} PinOffer;

// Returns false if some view could not take it, which a survey may mend.
bool pins_offer(Pins *pins, const PinOffer *offer);
// Ends the wait of those that took the last offer. `cut` is NULL unless the hub has that cut, and
// `cause` may then say why not.
void pins_settle(Pins *pins, const Wire__Position *cut, const Error *cause);
