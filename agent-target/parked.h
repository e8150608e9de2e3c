// Walks through a stream's parked rows in pages: upserts with parents first, then deletes with
// children first.
#pragma once

#include "agent-target/writer.h"

typedef struct {
    Arena arena;
    TableList tables;
    ParkedFilter filter;
    size_t step; // counts through the tables twice
    Buffer cursor;

    // The current page.
    Arena page_arena;
    Table *table; // NULL at the end
    Action action;
    ParkedRows entries;
    Rows rows; // what the action takes
} ParkedWalk;

#define SCOPED_WALK(name) SCOPED(parked_walk_free) ParkedWalk name = {0}

// Both leave the walk on a page that is not empty, or at its end. The filter's kind is ignored.
MUST_CHECK Error *parked_walk_start(ParkedWalk *walk, Stream *stream, ParkedFilter filter);
MUST_CHECK Error *parked_walk_next(ParkedWalk *walk, Stream *stream);
void parked_walk_free(ParkedWalk *walk);

// Writes the walk's current page again.
MUST_CHECK Error *parked_rewrite(Writer *writer, const ParkedWalk *walk);

// Fails if the writer has parked a row of a table with on_error = halt.
MUST_CHECK Error *parked_check_halt(Writer *writer);

// Forgets the rows with these keys, which are row text, or else all; in a transaction of its own.
MUST_CHECK Error *parked_discard(Stream *stream, Table *table, Span keys);
