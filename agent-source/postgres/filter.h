// Has PostgreSQL check the option `where`.
#pragma once

#include "agent-source/postgres/relation.h"

// Outside a transaction. Gives the condition as one expression that needs no search path, and the
// columns that it reads. A fault in the condition has the class ERROR_USAGE.
MUST_CHECK Error *filter_check(Pg *pg, Arena *arena, const Relation *relation,
                               const char *condition, const char **expression, Columns *columns);
