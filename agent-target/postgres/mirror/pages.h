// Hands the delta to the stream's writer, and counts what became of it.
#pragma once

#include "agent-target/postgres/mirror/state.h"

// The driver's read_delta(), delete_strays() and count_delta().
MUST_CHECK Error *pages_read(Mirror *mirror, DeltaWalk *walk, Arena *arena, Rows *page);
MUST_CHECK Error *pages_delete_strays(Mirror *mirror, Destination *writing);
MUST_CHECK Error *pages_count(Mirror *mirror, bool written, DeltaCounts *counts);

// Gives the columns that Rowcast fills in a new row, and their values for the delta's row d.
void pages_new_row(Arena *arena, const Mirror *mirror, Buffer *columns, Buffer *values);
