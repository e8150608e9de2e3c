// Shares a cap on bytes a second among the links of one program. Each link has a lane, which is
// charged for what it moves and may go on once that is paid off. Threads may share a throttle.
#pragma once

#include "common/base.h"

// Each waiting lane of the highest priority gets this many times the share of another waiting
// lane. So the others slow to a trickle, and never stop.
#define THROTTLE_FAVOUR 20

typedef struct Throttle Throttle;
typedef struct Lane Lane;

Throttle *throttle_new(int64_t bytes_a_second);
// Its lanes must be freed first.
void throttle_free(Throttle *throttle);
int64_t throttle_rate(const Throttle *throttle);

Lane *lane_new(Throttle *throttle, int64_t priority);
void lane_free(Lane *lane);

// `now` is by the steady clock.
void lane_charge(Lane *lane, size_t bytes, int64_t now);
// The least time until the lane may go on; 0 if it may now.
int64_t lane_delay(Lane *lane, int64_t now);
