// The agent's main thread: keeps one worker for each stream that the hub lists.
#pragma once

#include "common/config.h"

// Runs until the program is asked to stop, or the config turns out to be wrong.
MUST_CHECK Error *supervisor_run(const Config *config);
