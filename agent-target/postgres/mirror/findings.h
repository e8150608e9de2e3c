// Tells people what is in the delta.
#pragma once

#include "agent-target/postgres/mirror/state.h"

// It reads the table, so it comes in the visit that made the delta.
MUST_CHECK Error *findings_fill(Mirror *mirror, Arena *arena, Wire__Finding *finding);
MUST_CHECK Error *findings_list(Mirror *mirror, DifferenceReader *reader, void *context);

// SQL for the key of d, which takes up the columns that findings_add_key() reads.
const char *findings_key(Arena *arena, const Mirror *mirror);
// Appends the key as row text, from the column *next on, and moves that past it.
void findings_add_key(const Mirror *mirror, const PGresult *row, int *next, Buffer *out);
// Appends the column as a field of row text.
void findings_add_field(const PGresult *row, int column, Buffer *out);
