// The options `max_rows_per_second` and `window`.
#pragma once

#include "common/config.h"

// In minutes of the local day. It wraps round midnight if it closes before it opens.
typedef struct {
    int opens;
    int closes;
} Window;

typedef struct {
    const char *window_text; // NULL without a window
    Window window;
    int64_t rate;       // in rows a second, or 0
    int64_t paid_until; // on the steady clock
} Pace;

MUST_CHECK Error *pace_check_window(const char *text);
// `dataset` may be NULL. Its section beats the table's.
Pace pace_for(const Config *config, TableName table, const char *dataset);

bool pace_is_open(const Pace *pace, int64_t wall);
// The rows to read at a time, or UINT64_MAX.
uint64_t pace_step(const Pace *pace);
// Counts rows that were read, and returns how long to rest.
int64_t pace_charge(Pace *pace, uint64_t rows, int64_t now);
