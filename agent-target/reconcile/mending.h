// Writes an attempt's delta through the stream's writer, which parks the rows that are refused.
#pragma once

#include "agent-target/reconcile/attempt.h"

// Borrows the stream for one small transaction after another. `rows` is for the progress.
MUST_CHECK Error *mending_in_steps(Attempt *attempt, uint64_t rows);

// Writes all in one transaction of a stream that the caller has borrowed. With `reloads`, rows are
// deleted for good whatever the table's delete mode, and taken out before they are written.
MUST_CHECK Error *mending_at_once(Attempt *attempt, Stream *stream, Table *table, bool reloads,
                                  uint64_t rows);
