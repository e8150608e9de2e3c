// The one policy for trying again: growing waits with jitter, one log line while the error stays
// the same, and one on recovery.
#pragma once

#include "common/error.h"

// A zeroed Retry has seen no failure.
typedef struct {
    Error *error; // the current failure, for status reports, or NULL
    int64_t delay;
} Retry;

// Takes the error over. Returns how long to wait before the next try: two seconds at most.
int64_t retry_failed(Retry *retry, Error *error);
void retry_succeeded(Retry *retry);
void retry_free(Retry *retry);
