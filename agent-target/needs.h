// Works out which rows of a knot can never be written, because they need a row outside it or one
// that is hopeless itself.
#pragma once

#include "agent-target/stream.h"

typedef struct {
    const char *text;
    Cause cause;
} Reason;

// A knot may hold all the parked rows, so this takes only three bytes for each.
typedef struct {
    bool *hopeless; // by the row's number
    size_t hopeless_count;
    uint16_t *reason_of;
    VECTOR(Reason) reasons;
} Needs;

// `count` rows have been added to the driver's knot.
MUST_CHECK Error *needs_find(Stream *stream, size_t count, Arena *arena, Needs *needs);
// Without text for a row that needs no other.
Reason needs_reason(const Needs *needs, size_t number);

// ---- For the driver's find_needs()

#define KNOT_NOTHING UINT32_MAX

// Gives the reason for the needs that follow. It is copied.
void needs_explain(NeedGraph *graph, Reason reason);
// Row `number` can be written only with row `needs`; never, if that is KNOT_NOTHING.
void needs_add(NeedGraph *graph, uint32_t number, uint32_t needs);
