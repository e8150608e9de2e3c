// Turns an option's text into its value.
#pragma once

#include "common/config.h"

// Fills in the rest of a setting that has its option and text.
MUST_CHECK Error *setting_parse(Arena *arena, Setting *setting);

// For example 250ms, 60s, 5m, 1.5h or 7 days.
MUST_CHECK Error *duration_parse(const char *text, int64_t *duration);
