// Writes rows of several tables in one statement, so that foreign keys are checked only after all
// of them. `which` is a condition on the knot's row k.
#pragma once

#include "agent-target/postgres/knot/members.h"

#define KNOT_GONE "k.rowcast_gone"
#define KNOT_STAYING "not k.rowcast_gone and k.rowcast_place is not null"
#define KNOT_NEW "k.rowcast_place is null"

typedef struct {
    Knot *knot;
    Buffer parts;
    Buffer checks;
    int count;
} KnotBatch;

#define SCOPED_KNOT_BATCH(name, of) SCOPED(knot_batch_free) KnotBatch name = {.knot = (of)}

void knot_batch_free(KnotBatch *batch);
// The parts run in the order in which they are added.
void knot_batch_delete(KnotBatch *batch, const Member *member, const char *which);
void knot_batch_update(KnotBatch *batch, const Member *member, Columns columns, const char *which);
void knot_batch_insert(KnotBatch *batch, const Member *member, Columns columns, const char *which);
// A row that is passed over, because it has changed meanwhile or a trigger skips it, is a row
// error.
MUST_CHECK Error *knot_batch_run(KnotBatch *batch);
