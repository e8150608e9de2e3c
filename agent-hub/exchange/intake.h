// Adds a source's cuts to the chain.
#pragma once

#include "agent-hub/hub.h"

// Stores the chunks that are new, and the cut if that completes it. A failure changes nothing.
MUST_CHECK Error *intake_push(Hub *hub, Stream *stream, const Wire__Push *push);
