// One group's thread: it decides when to survey, cut, push and clear.
#pragma once

#include "agent-source/keyless.h"
#include "common/link.h"

typedef struct Worker Worker;

// `throttle` may be NULL. The worker runs until a stop is requested.
MUST_CHECK Error *worker_start(const Config *config, const char *group, Throttle *throttle,
                               Worker **worker);
Keyless *worker_keyless(const Worker *worker);
// Waits for its end, and frees it.
void worker_join(Worker *worker);
