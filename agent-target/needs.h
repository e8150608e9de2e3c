// Works out which rows of a knot can never be written, because they need a row outside it or one
// that is hopeless itself.
#pragma once

#include "agent-target/stream.h"

typedef struct {
    bool *hopeless;       // by the row's number
    const char **reasons; // NULL for a row that needs no other
    size_t hopeless_count;
} Needs;

// `count` rows have been added to the driver's knot.
MUST_CHECK Error *needs_find(Stream *stream, size_t count, Arena *arena, Needs *needs);
