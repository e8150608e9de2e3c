// Drops what is past its time or over max_disk, a bounded amount at a time, and ends the tasks of
// shakes and retries that nobody is left to do.
#pragma once

#include "agent-hub/hub.h"

// Its changes go into the next commit. Sets *more if it should run again soon.
MUST_CHECK Error *upkeep_step(Hub *hub, bool *more);
