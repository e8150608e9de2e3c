// Limits a statement to a Range. The bounds are settings of the transaction, since COPY takes no
// parameters.
#pragma once

#include "common/names.h"
#include "common/postgres/types.h"

// Whether the range, which may be NULL, limits anything.
bool pg_range_is_set(const Wire__Range *range);
// Finds the range's column among those that may be used.
MUST_CHECK Error *pg_range_column(const Wire__Range *range, TextList columns, size_t *place);
// Binds the bounds until the open transaction ends, and gives the condition for `column`, which is
// SQL of that type. Text is compared by its bytes, since two databases' collations may differ. A
// bound or type that does not suit has the class ERROR_USAGE.
MUST_CHECK Error *pg_range_bind(Pg *pg, Arena *arena, const Wire__Range *range, const char *column,
                                Oid type, const char **condition);
