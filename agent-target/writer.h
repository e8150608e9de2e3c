// Writes batches inside a transaction, and parks the rows that the database refuses.
#pragma once

#include "agent-target/amendment.h"

typedef struct {
    Stream *stream;
    // Without care nothing is tried twice: statements are only queued, and a row's error fails
    // the transaction.
    bool careful;
    bool strict;    // constraints are checked after each statement
    bool singly;    // no row is parked without having been tried
    uint64_t round; // marks the rows parked by this writer
    uint64_t cut;   // the first one whose changes are in hand
    // If set, it is told of parked and released rows in place of stream->parked_changed.
    Amendment *amendment;
    // After a flood of refusals, rows are parked untried where flood.h allows it, which is faster
    // than finding those at fault. That sets stream->put_off.
    bool may_put_off;

    size_t refusals;
    bool entangled; // it parked a row that only a knot may free
    bool released;  // it took a row off the parked ones
} Writer;

MUST_CHECK Error *writer_write(Writer *writer, Table *table, Action action, Rows rows);
// Notes the keys of these rows as received, if the table is recording.
MUST_CHECK Error *writer_record(Writer *writer, Table *table, Rows rows);
// Parks rows of an UNREADABLE chunk.
MUST_CHECK Error *writer_park_unreadable(Writer *writer, Table *table, Rows rows);
MUST_CHECK Error *writer_unpark(Writer *writer, Table *table, Rows keys);

typedef Error *WriterWork(Writer *writer, void *context);

// Does the work carefully, with constraints deferred. If they fail at its end, it does the work
// again with each statement checked, which finds the rows at fault.
MUST_CHECK Error *writer_run(Stream *stream, WriterWork *work, void *context);
