// Decides when a follower with a schedule gets cuts. Each time that its schedule names opens a
// round, which lasts until the target has what the hub held then. The hub stores the rounds, so a
// restart neither adds one nor loses one.
#pragma once

#include "agent-hub/model/model.h"

// Takes the schedule of a pull, or NULL for real time.
void rounds_follow(Follower *follower, const Wire__Schedule *schedule);
// Opens a round for what a `wait` needs.
void rounds_summon(Follower *follower, uint64_t barrier);
// Fixes the end of such a round, once the source has said where it lies.
void rounds_review(Follower *follower);
// Whether the cuts after `number` wait for a later round. Loads and jobs never wait.
bool rounds_withhold(const Model *model, const Follower *follower, uint64_t number);
