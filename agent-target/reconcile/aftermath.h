// The parked rows that a repair leaves behind, or sets free.
#pragma once

#include "agent-target/reconcile/errand.h"

// How one item ended.
typedef struct {
    const Wire__Item *item;
    uint64_t attempt;
    Wire__Repair repair;
    Wire__Repair refused; // as in Attempt
    Wire__Problem *problem;
} Outcome;

typedef VECTOR(Outcome) Outcomes;

// Moves the refused rows that are no longer parked to the repair's other counts.
MUST_CHECK Error *aftermath_recount(Stream *stream, const Table *table, Wire__Repair *repair,
                                    Wire__Repair *refused);

// These wait for the stream, and fail only if the task is over: the worker does the same later.
// The first brings the hub's listing of parked rows up to date; the second retries before that.
MUST_CHECK Error *aftermath_list_parked(const Errand *errand);
MUST_CHECK Error *aftermath_retry_parked(const Errand *errand, const Outcomes *outcomes);
