// One group's thread: it decides when to survey, cut, push and clear.
#pragma once

#include "common/dataset.h"
#include "common/link.h"

typedef struct Worker Worker;

// `throttle` may be NULL. The worker runs until a stop is requested.
MUST_CHECK Error *worker_start(const Config *config, const char *group, Throttle *throttle,
                               Worker **worker);
// For any thread: adds the group's tables that lack only a key.
void worker_add_keyless(Worker *worker, Arena *arena, Datasets *datasets);
// Whether those have changed since they were last added.
bool worker_has_news(const Worker *worker);
// Waits for its end, and frees it.
void worker_join(Worker *worker);
