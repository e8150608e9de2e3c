// What all threads of the target agent share. It never changes once made.
#pragma once

#include "agent-target/driver.h"
#include "common/dataset.h"
#include "common/link.h"

typedef struct {
    const Config *config;
    Credentials credentials;
    const ApplyDriver *driver;
    Throttle *throttle; // of the workers' links, or NULL
    Arena arena;
    Datasets datasets;
} Agent;

typedef VECTOR(Wire__Problem *) ProblemList;

// Free the agent even if this fails.
MUST_CHECK Error *agent_init(Agent *agent, const Config *config);
void agent_free(Agent *agent);
MUST_CHECK Error *agent_link(const Agent *agent, Link **link);
MUST_CHECK Error *agent_connect(const Agent *agent, Destination **destination);

// Announces the agent's datasets. The hub holds the request while its list still has `version`.
MUST_CHECK Error *hub_discover(Link *link, const Agent *agent, uint64_t version,
                               ProblemList problems, Arena *arena, Wire__Streams **streams);
MUST_CHECK Error *hub_describe(Link *link, const Wire__StreamName *stream, Arena *arena,
                               Wire__Catalog **catalog);
