// Picks a target's share of the cuts after its position, by the labels of their chunks. This is
// where grants and routes are enforced.
#pragma once

#include "agent-hub/model/follower.h"

// Fills in `delivery`, or gives it the status LOST. If the target has a reason to hear of it now,
// this sets *due. If *due stays false, `delivery` is unfinished.
MUST_CHECK Error *delivery_fill(Store *store, Follower *follower, const Wire__Pull *pull,
                                Arena *arena, Wire__Delivery *delivery, bool *due);
