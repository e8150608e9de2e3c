// Reads a table a step at a time, in a transaction that has its snapshot. Each step ends by rolling
// back to a savepoint, which gives up its locks and keeps the snapshot. The functions do what
// `scan` and `look_up` in ViewDriver say.
#pragma once

#include "agent-source/inquiry/view.h"
#include "agent-source/postgres/table.h"

typedef struct Steps Steps;

// All three must outlive it. `range` may be NULL.
Steps *steps_new(Pg *pg, Table *table, const Wire__Range *range);
void steps_free(Steps *steps);

MUST_CHECK Error *steps_scan(Steps *steps, Step *step);
MUST_CHECK Error *steps_look_up(Steps *steps, const Span *keys, size_t count, Step *step);
