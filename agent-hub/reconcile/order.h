// Reads what a verify or reconcile is asked to do, and refuses what makes no sense. Every error
// has the class ERROR_USAGE.
#pragma once

#include "common/wire.h"

const char *order_pattern_name(Wire__Order__Pattern pattern);
MUST_CHECK Error *order_parse_pattern(const char *name, Wire__Order__Pattern *pattern);
// COLUMN=LOW..HIGH
MUST_CHECK Error *order_parse_range(Arena *arena, const char *text, Wire__Range **range);
// The order's keys as row text. Each must have `width` values, which `columns` names, if it is
// not 0.
MUST_CHECK Error *order_parse_keys(const Wire__Order *order, size_t width, const char *columns,
                                   Buffer *keys);

MUST_CHECK Error *order_check(const Wire__Order *order);
MUST_CHECK Error *order_check_dataset(const Wire__Order *order, const Wire__Dataset *dataset);
// Checks that the table publishes the columns that the order names, and spells them as it does.
MUST_CHECK Error *order_fit_columns(Wire__Order *order, const Wire__Table *shape, bool first);
