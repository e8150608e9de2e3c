// A query as a user wrote it.
#pragma once

#include "common/error.h"
#include "common/memory.h"

// Gives the query in brackets, without the semicolon that may end it. Fails unless it is one
// statement whose quotes, comments and brackets are all closed.
MUST_CHECK Error *query_enclose(Arena *arena, const char *query, const char **enclosed);
