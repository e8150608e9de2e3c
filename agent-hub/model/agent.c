#include "agent-hub/model/agent.h"

#include "common/clock.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define LONGEST_SILENCE (4 * SECOND)

Error *agent_check_name(const char *name) {
    size_t size = strspn(name, "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_-");
    if (size > 0 && size <= AGENT_NAME_MAX && !name[size])
        return NULL;
    return error_hint(error_new(ERROR_USAGE, "\"%s\" is not a name for an agent", name),
                      "use up to %d of the letters A to Z and a to z, digits, _ and -",
                      AGENT_NAME_MAX);
}

Agent *agent_new(uint64_t id, const char *name, Role role) {
    Agent *agent = memory_new(sizeof *agent);
    agent->id = id;
    agent->role = role;
    (void)snprintf(agent->name, sizeof agent->name, "%s", name);
    return agent;
}

void agent_free(Agent *agent) {
    grant_free(agent->grant);
    problems_free(&agent->problems);
    free(agent);
}

Error *agent_load(const Saved__Agent *saved, Agent **agent) {
    Grant *grant = NULL;
    if (saved->target)
        TRY(grant_new(saved->grant, &grant));
    *agent = agent_new(saved->id, saved->name, saved->target ? ROLE_TARGET : ROLE_SOURCE);
    memcpy((*agent)->key, saved->public_key.data, MIN(saved->public_key.len, KEY_SIZE));
    (*agent)->revoked = saved->revoked;
    (*agent)->announced = saved->announced;
    (*agent)->grant = grant;
    return NULL;
}

void agent_save(Agent *agent, Store *store) {
    Saved__Agent saved = SAVED__AGENT__INIT;
    saved.id = agent->id;
    saved.name = agent->name;
    saved.target = agent->role == ROLE_TARGET;
    saved.public_key = (ProtobufCBinaryData){KEY_SIZE, agent->key};
    saved.revoked = agent->revoked;
    saved.announced = agent->announced;
    saved.grant = agent->grant ? agent->grant->written : NULL;
    store_put_record(store, (RecordKey){RECORD_AGENT, 0, agent->id}, &saved.base);
}

bool agent_is_live(const Agent *agent) {
    return !agent->revoked && agent->seen_at && clock_steady() - agent->seen_at < LONGEST_SILENCE;
}
