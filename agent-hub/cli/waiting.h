// `rowcast wait`, and what it shares with the other commands that block: they outlast a restart of
// the hub.
#pragma once

#include "agent-hub/cli/channel.h"
#include "agent-hub/cli/command.h"

// Leaves *deadline as it is without --timeout.
MUST_CHECK Error *waiting_deadline(const Invocation *invocation, int64_t *deadline);
// Asks once. While the hub is out of reach, it replaces *outage with the reason and succeeds.
MUST_CHECK Error *waiting_ask(Channel *channel, Wire__AdminRequest *request, int64_t deadline,
                              Error **outage);
