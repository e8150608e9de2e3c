// Tells the hub what a stream takes, what it refuses and what it has parked.
#pragma once

#include "agent-target/stream.h"

typedef VECTOR(Wire__Problem *) ProblemList;

Wire__Takings *report_takings(const Stream *stream, Arena *arena);
// Adds the problems of single tables.
void report_problems(const Stream *stream, Arena *arena, ProblemList *problems);
// Sends the listing of all parked rows.
MUST_CHECK Error *report_parked(Stream *stream, Link *link);
