// One inquiry's conversation with the hub. Once the hub says that the inquiry is over, or has not
// been heard for a minute, every call fails with ERROR_STOPPED.
#pragma once

#include "common/link.h"

typedef struct Line Line;

// Takes the link over. `group` must outlive the line.
Line *line_new(Link *link, const char *group, uint64_t inquiry);
void line_free(Line *line);

// Sends the answer to the question in hand, which is NULL before the first, and waits for the next.
// What it gives has a scope and a question.
MUST_CHECK Error *line_exchange(Line *line, Wire__Answer *answer, Arena *arena,
                                Wire__Served **served);
// Tells the hub now and then how the answer is coming on. It never waits.
MUST_CHECK Error *line_report(Line *line, uint64_t rows, const char *waiting_for);
// The bytes of chunks that suit one answer.
size_t line_portion(const Line *line);
