// What one attempt of a verify or reconcile needs to know of the live path: the moment of its pin,
// the keys touched, and whether the table has changed in a way that keys do not tell. The attempt's
// thread and the stream's worker share it.
#pragma once

#include "agent-target/changes.h"
#include "agent-target/keyspool.h"
#include "agent-target/stream.h"

typedef struct Watch Watch;

typedef enum {
    SPOOL_NEVER,
    SPOOL_FROM_PIN,
    SPOOL_FROM_NOW
} Spooling;

// How the stream stood right after it had committed the pinned cut.
typedef struct {
    Wire__Position cut; // 0 until then
    int64_t time;
    uint64_t parked; // rows of the table
} Pin;

typedef Error *PinHook(void *context);

// The caller holds the stream.
Watch *watch_new(const Stream *stream, const Table *table, Spooling spooling);
void watch_free(Watch *watch);
uint64_t watch_table(const Watch *watch);

// ---- For the attempt

// The worker will call the hook at the cut that carries this inquiry's id.
void watch_expect_pin(Watch *watch, uint64_t inquiry, PinHook *hook, void *context);
// Fails if the stream has reached `cut` and was not pinned there.
MUST_CHECK Error *watch_find_pin(Watch *watch, const Wire__Position *cut, Pin *pin);
// Fails if the attempt has to start over.
MUST_CHECK Error *watch_check(Watch *watch);
// Hands over the keys that were touched since the last call, as row text.
MUST_CHECK Error *watch_drain(Watch *watch, KeysReader *reader, void *context);

// ---- For whoever holds the stream

void watch_review(Watch *watch, const Stream *stream);
// Comes before the delivery is applied, so that the attempt gets out of an alteration's way.
void watch_foresee(Watch *watch, const Wire__Delivery *delivery);
// Comes right after its commit.
void watch_note(Watch *watch, const Stream *stream, const Wire__Delivery *delivery,
                Changes *changes);
// The session has ended, perhaps in the middle of a commit.
void watch_interrupt(Watch *watch);
// `reason` goes on from the table's name, as in "was altered".
void watch_spoil(Watch *watch, const char *reason);
#define WATCH_FLOODED "had to wait for a flood of refusals"
