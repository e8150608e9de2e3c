// Moves verifies and reconciles on by what the hub itself sees: it hands tasks to their targets,
// and ends the items that cannot be done.
#pragma once

#include "agent-hub/hub.h"

// Comes before each commit.
void review_assignments(Hub *hub);
// Why an open task cannot go on for now, or NULL.
MUST_CHECK Error *review_hindrance(const Model *model, const Assignment *assignment);
// The running repair that a waiting task must follow, or NULL.
const Assignment *review_rival(const Model *model, const Assignment *assignment);
