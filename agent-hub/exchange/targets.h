// The services for target agents.
#pragma once

#include "agent-hub/call.h"

extern const Service DISCOVER_SERVICE;
extern const Service DESCRIBE_SERVICE;
extern const Service PULL_SERVICE;
extern const Service PARKED_SERVICE;

// Sets the call's stream and follower. A stream outside the grant fails as a missing one does.
MUST_CHECK Error *offers_find(Hub *hub, Call *call, const Wire__StreamName *name);
