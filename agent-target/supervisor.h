// The agent's main thread: keeps a worker for each stream and a task for each assignment that the
// hub lists, and proposes the scheduled jobs.
#pragma once

#include "common/config.h"

// Runs until the program is asked to stop, or the config turns out to be wrong.
MUST_CHECK Error *supervisor_run(const Config *config);
