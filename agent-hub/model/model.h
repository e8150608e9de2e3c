// Everything that the hub keeps in memory about agents, streams and jobs. Changes go to the store
// as they are made, or at the next commit for what is marked as unsaved.
#pragma once

#include "agent-hub/model/job.h"

// Zeroed, it is empty.
typedef struct {
    Arena arena;
    VECTOR(Agent *) agents; // in the order of their enrolment
    VECTOR(Stream *) streams;
    VECTOR(Job *) jobs;
    VECTOR(uint64_t) leftovers; // removed streams that still have cuts in the store
} Model;

// The model needs freeing even after a failure.
MUST_CHECK Error *model_load(Model *model, Store *store);
// Takes over what agents have reported to an older model of the same store.
void model_inherit(Model *model, const Model *older);
void model_free(Model *model);

// These return NULL if there is no such thing. Agents' names ignore letter case.
Agent *model_agent(const Model *model, uint64_t id);
Agent *model_agent_named(const Model *model, const char *name);
Agent *model_agent_with_key(const Model *model, const uint8_t key[KEY_SIZE]);
Stream *model_stream(const Model *model, uint64_t id);
Stream *model_stream_named(const Model *model, const Agent *source, const char *group);
Follower *model_follower(const Model *model, FollowerKey key);
Job *model_job(const Model *model, uint64_t id);
Assignment *model_assignment(const Model *model, uint64_t task);

// These two take the object over, and give it its followers.
void model_add_agent(Model *model, Agent *agent);
void model_add_stream(Model *model, Stream *stream);
// Takes a new job over, and saves it.
void model_add_job(Model *model, Job *job, Store *store);
// Frees the agent and all that was kept for it.
void model_remove_agent(Model *model, Agent *agent, Store *store);

// Whether a stream of the source has a table that matches.
bool model_publishes(const Model *model, const Agent *source, const Pattern *pattern);
// Whether a table matches that some source offers outside its streams: without a key, or by a
// dataset.
bool model_has_streamless(const Model *model, const Pattern *pattern);
// Whether the source has named its groups, and sent all tables of each.
bool model_knows_source(const Model *model, const Agent *source);
// The same for every source that is not revoked.
bool model_knows_sources(const Model *model);
// Of a shake or retry.
bool model_has_open_task(const Model *model, const Follower *follower);
