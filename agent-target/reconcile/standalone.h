// A table that no stream writes: one that an own dataset fills, one of a source's dataset, or a
// source's table without a key. For a repair it gets a stream of its own.
#pragma once

#include "agent-target/reconcile/errand.h"

// The table at the target, before the attempt.
typedef struct {
    Finding finding;
    TextList columns;
    TextList key; // its primary key
} Standing;

// Opens the attempt's connection, and maps its table by name alone. Fails if that is not to be
// used.
MUST_CHECK Error *standalone_examine(Attempt *attempt, Standing *standing);
// For an own dataset that was taken to be for a stream's table. Fails if its name could as well
// mean another layer.
MUST_CHECK Error *standalone_rule_out(Attempt *attempt);
// Maps the table anew by the dataset's shape, and for a repair creates or fits it. If the shape has
// to be reordered for the table's key, *places is set as in Intake.
MUST_CHECK Error *standalone_take(Attempt *attempt, const Standing *standing, Wire__Table *shape,
                                  const size_t **places);
MUST_CHECK Error *standalone_borrow(Attempt *attempt, Stream **stream, Table **table);
// Comes after a repair. Fails if rows were refused, since nobody would try them again.
MUST_CHECK Error *standalone_finish(Attempt *attempt);
void standalone_close(Attempt *attempt);
