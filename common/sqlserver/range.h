// Limits a statement to a Range.
#pragma once

#include "common/sqlserver/types.h"

// Gives the condition for `column`, which is SQL of that type. Text is compared by its UTF-16
// units, since two databases' collations may differ. A bound or type that does not suit has the
// class ERROR_USAGE.
MUST_CHECK Error *ms_range_condition(Arena *arena, const Wire__Range *range, const char *column,
                                     MsType type, const char **condition);
