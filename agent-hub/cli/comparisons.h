// verify and reconcile.
#pragma once

#include "agent-hub/cli/waiting.h"

// Prints the results of the job in channel->result, for `rowcast jobs ID`.
MUST_CHECK Error *comparisons_show(const Invocation *invocation, Channel *channel);
