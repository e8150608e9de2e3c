// One group's thread: it decides when to survey, cut, push and clear.
#pragma once

#include "common/config.h"
#include "common/link.h"

typedef struct Worker Worker;

// Takes the link over. The worker runs until a stop is requested.
MUST_CHECK Error *worker_start(const Config *config, const char *group, Link *link,
                               Worker **worker);
// Waits for its end, and frees it.
void worker_join(Worker *worker);
