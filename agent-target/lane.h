// A second connection, on which one table of a first load is filled while the stream's own writes
// another. The lane commits before the position does. If the position then does not, the slice
// comes again, and finds its rows in place.
#pragma once

#include "agent-target/changes.h"
#include "agent-target/stream.h"

// Gives the lane the slices of one of the tables, if that is safe and saves time. That table is
// moved to the end of the list.
MUST_CHECK Error *lane_start(Stream *stream, Changes *changes, TableList *tables);
// Waits for the lane if it has this table. Returns whether the table's slices are written.
bool lane_wrote(Stream *stream, const Table *table);
// Comes when the transaction's rows are written. Closes the lane once nothing is loading.
void lane_end(Stream *stream);
void lane_close(Stream *stream);
