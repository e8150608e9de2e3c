// Pulls a stream from the hub and applies it, over one database connection, until an error.
#pragma once

#include "agent-target/agent.h"
#include "agent-target/changes.h"
#include "common/retry.h"

#include <stdatomic.h>

// What outlasts a session.
typedef struct {
    const Agent *agent;
    const Wire__StreamName *name;
    Link *link;
    Retry retry;
    atomic_bool dismissed;

    // A cut that has arrived in part. The transfer goes on if nothing in `terms` has changed.
    Changes *changes;
    uint32_t next_chunk;
    uint64_t terms;
} Pulling;

// Returns NULL once dismissed.
MUST_CHECK Error *session_run(Pulling *pulling);
// Tells the hub why the stream stands still.
MUST_CHECK Error *session_report_stall(Pulling *pulling);
