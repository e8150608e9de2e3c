#include "agent-hub/model/model.h"

#include <strings.h>

void model_free(Model *model) {
    FOR_EACH (job, model->jobs)
        job_free(job);
    FOR_EACH (stream, model->streams)
        stream_free(stream);
    FOR_EACH (agent, model->agents)
        agent_free(agent);
    arena_free(&model->arena);
    *model = (Model){0};
}

Agent *model_agent(const Model *model, uint64_t id) {
    FOR_EACH (agent, model->agents) {
        if (agent->id == id)
            return agent;
    }
    return NULL;
}

Agent *model_agent_named(const Model *model, const char *name) {
    FOR_EACH (agent, model->agents) {
        if (strcasecmp(agent->name, name) == 0)
            return agent;
    }
    return NULL;
}

Agent *model_agent_with_key(const Model *model, const uint8_t key[KEY_SIZE]) {
    FOR_EACH (agent, model->agents) {
        if (memcmp(agent->key, key, KEY_SIZE) == 0)
            return agent;
    }
    return NULL;
}

Stream *model_stream(const Model *model, uint64_t id) {
    FOR_EACH (stream, model->streams) {
        if (stream->id == id)
            return stream;
    }
    return NULL;
}

Stream *model_stream_named(const Model *model, const Agent *source, const char *group) {
    FOR_EACH (stream, model->streams) {
        if (stream->source == source && strcmp(stream->group, group) == 0)
            return stream;
    }
    return NULL;
}

Follower *model_follower(const Model *model, FollowerKey key) {
    const Stream *stream = model_stream(model, key.stream);
    return stream ? stream_follower(stream, key.target) : NULL;
}

Job *model_job(const Model *model, uint64_t id) {
    FOR_EACH (job, model->jobs) {
        if (job->saved->id == id)
            return job;
    }
    return NULL;
}

Assignment *model_assignment(const Model *model, uint64_t task) {
    FOR_EACH (job, model->jobs) {
        FOR_EACH (assignment, job->assignments) {
            if (assignment->task->id == task)
                return assignment;
        }
    }
    return NULL;
}

void model_add_agent(Model *model, Agent *agent) {
    VECTOR_ADD(&model->arena, model->agents, agent);
    if (agent->role != ROLE_TARGET)
        return;
    FOR_EACH (stream, model->streams)
        follower_new(stream, agent);
}

void model_add_stream(Model *model, Stream *stream) {
    VECTOR_ADD(&model->arena, model->streams, stream);
    FOR_EACH (agent, model->agents) {
        if (agent->role == ROLE_TARGET)
            follower_new(stream, agent);
    }
}

void model_add_job(Model *model, Job *job, Store *store) {
    VECTOR_ADD(&model->arena, model->jobs, job);
    job_save(job, store);
}

// Drops the followers that involve the agent, at either end.
static void remove_followers(Stream *stream, const Agent *agent, Store *store) {
    for (size_t i = stream->followers.count; i-- > 0;) {
        Follower *follower = stream->followers.items[i];
        if (follower->target != agent && stream->source != agent)
            continue;
        store_drop_follower(store, follower_key(follower));
        follower_free(follower);
        VECTOR_REMOVE(stream->followers, i);
        stream->unsaved = true;
    }
}

static void remove_stream(Model *model, size_t index, Store *store) {
    Stream *stream = model->streams.items[index];
    Saved__Leftover leftover = SAVED__LEFTOVER__INIT;
    leftover.stream = stream->id;
    store_drop_records(store, stream->id);
    store_put_record(store, (RecordKey){RECORD_LEFTOVER, stream->id, 0}, &leftover.base);
    VECTOR_ADD(&model->arena, model->leftovers, stream->id);
    VECTOR_REMOVE(model->streams, index);
    stream_free(stream);
}

void model_remove_agent(Model *model, Agent *agent, Store *store) {
    for (size_t i = model->streams.count; i-- > 0;) {
        remove_followers(model->streams.items[i], agent, store);
        if (model->streams.items[i]->source == agent)
            remove_stream(model, i, store);
    }
    for (size_t i = model->agents.count; i-- > 0;) {
        if (model->agents.items[i] == agent)
            VECTOR_REMOVE(model->agents, i);
    }
    store_drop_record(store, (RecordKey){RECORD_AGENT, 0, agent->id});
    store_drop_records(store, agent->id);
    agent_free(agent);
}

bool model_publishes(const Model *model, const Agent *source, const Pattern *pattern) {
    FOR_EACH (stream, model->streams) {
        if (stream->source != source || stream->retired)
            continue;
        FOR_EACH (table, stream->catalog.tables) {
            if (!table->shape->removed &&
                pattern_matches(pattern, stream_table_name(stream, table)))
                return true;
        }
    }
    return false;
}

static bool matches_at(const Pattern *pattern, const Agent *source, const TableName *name) {
    return source->role == ROLE_SOURCE &&
           pattern_matches(pattern, (TableName){source->name, name->schema, name->table});
}

bool model_has_streamless(const Model *model, const Pattern *pattern) {
    bool found = false;
    FOR_EACH (agent, model->agents) {
        FOR_EACH (name, agent->datasets.keyless)
            found = found || matches_at(pattern, agent, name);
        FOR_EACH (name, agent->datasets.tables)
            found = found || matches_at(pattern, agent, name);
    }
    return found;
}

bool model_knows_source(const Model *model, const Agent *source) {
    FOR_EACH (stream, model->streams) {
        if (stream->source == source && !stream->retired &&
            (stream->head.number == 0 || stream->expects_tables))
            return false;
    }
    return source->announced;
}

bool model_knows_sources(const Model *model) {
    FOR_EACH (agent, model->agents) {
        if (agent->role == ROLE_SOURCE && !agent->revoked && !model_knows_source(model, agent))
            return false;
    }
    return true;
}

bool model_has_open_task(const Model *model, const Follower *follower) {
    FOR_EACH (job, model->jobs) {
        if (job_open_task(job, follower))
            return true;
    }
    return false;
}
