// The end of a large shake. The rows that it did not bring are searched for on a second connection,
// while live changes go on. The shake then ends in a transaction of its own.
#pragma once

#include "agent-target/stream.h"

// Starts a search that is due, or ends the shake of one that is done. Not inside a transaction.
MUST_CHECK Error *sweep_step(Stream *stream);
// How long the next step may wait.
int64_t sweep_patience(const Stream *stream);
// Drops the search in this table, or in any if it is NULL. It starts again if it is still due.
void sweep_cancel(Stream *stream, const Table *table);
