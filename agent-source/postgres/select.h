// The statements that read a table's published rows, and the form of their results.
#pragma once

#include "agent-source/postgres/table.h"

// A `careful` statement is slower, and reports a row that would fail it as unreadable.

// Whether select_keys() has a statement that goes by a bitmap.
bool select_has_bitmap(const Table *table, bool careful);
// It takes an array of values for each part of the plan's path; or, without one, an array for
// each key column, with an empty text for NULL.
const char *select_keys(Table *table, bool careful, Manner manner);
// A COPY of the rows in the member's pages from `first` to before `end` that meet a condition.
const char *select_pages(Arena *arena, const Pg *pg, const Table *table, bool careful,
                         const Member *member, uint64_t first, uint64_t end, const char *condition);

// The message of an error that a row has raised may quote a value that is not published. This gives
// the part of it that may travel.
const char *select_gist(const char *message);

// Hands one row of such a statement, as row text, to the sink.
MUST_CHECK Error *select_deliver(const Table *table, bool careful, Span line, RowSink sink);
