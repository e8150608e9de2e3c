// The hub's one loop: take the requests in hand, commit once, and answer what can be answered.
#pragma once

#include "agent-hub/hub.h"

// Returns once a stop is requested.
MUST_CHECK Error *server_run(Hub *hub);
