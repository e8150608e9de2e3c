// Tells the hub how a task stands. A thread of its own repeats the latest progress, so that the hub
// hears of the task during a long statement too.
#pragma once

#include "agent-target/agent.h"
#include "common/stop.h"

typedef struct Reporter Reporter;

// The stopper ends its thread, and gets a request from it once the hub says that the task is over.
MUST_CHECK Error *reporter_start(const Agent *agent, const Wire__Assignment *assignment,
                                 Stopper *stopper, Reporter **reporter);
// Makes that request itself.
void reporter_free(Reporter *reporter);

// Begins an attempt, and returns its id. `problem` is why the one before failed, or NULL.
uint64_t reporter_begin(Reporter *reporter, uint32_t item, const Error *problem);
void reporter_show(Reporter *reporter, const char *stage, uint64_t rows, uint64_t estimated_rows);

// Repeats the report until the hub has it. Unless it has an attempt, it is about the current one,
// and is completed with its progress.
MUST_CHECK Error *reporter_send(Reporter *reporter, Wire__Report report);
