// Compares the mirror with the table, into rowcast_delta.
#pragma once

#include "agent-target/postgres/mirror/state.h"

// A condition, during a visit: the pattern removes t if it has no right row, whatever the table's
// delete mode.
const char *delta_purgeable(Arena *arena, const Mirror *mirror);

// The driver's compare().
MUST_CHECK Error *delta_compare(Mirror *mirror, Arena *arena, Wire__Finding *finding,
                                DifferenceReader *reader, void *context);
