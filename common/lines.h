// Gathers lines of row text, and hands them on in batches.
#pragma once

#include "common/buffer.h"
#include "common/error.h"

typedef Error *LinesReader(void *context, Span lines);

// Starts with the first three set.
typedef struct {
    size_t size; // a batch ends with the line that takes it this far
    LinesReader *reader;
    void *context;
    Buffer text;
} Lines;

// Takes a Lines, and a line without its newline.
MUST_CHECK Error *lines_add(void *context, Span line);
// Hands on the last batch, unless it is empty.
MUST_CHECK Error *lines_flush(Lines *lines);
void lines_free(Lines *lines);
