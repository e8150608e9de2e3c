// Builds the model from the store.
#include "agent-hub/model/model.h"

static Error *dangling(const char *what) {
    return error_hint(
        error_new(ERROR_OPERATOR, "the hub's store has a %s that belongs to nothing", what),
        "restore the store from a backup");
}

static Error *load_agents(Model *model, Store *store) {
    SCOPED_ARENA(arena);
    Messages records = {0};
    TRY(store_list_records(store, RECORD_AGENT, &saved__agent__descriptor, &arena, &records));
    FOR_EACH (record, records) {
        Agent *agent = NULL;
        TRY(agent_load(record, &agent));
        model_add_agent(model, agent);
    }
    return NULL;
}

static void load_catalog(Stream *stream, Messages tables) {
    FOR_EACH (record, tables) {
        const Saved__Table *saved = record;
        if (saved->stream == stream->id)
            catalog_put(&stream->catalog, saved->shape, saved->changed_in)->routed_in =
                saved->routed_in;
    }
    catalog_sort(&stream->catalog);
}

static Error *load_streams(Model *model, Store *store) {
    SCOPED_ARENA(arena);
    Messages streams = {0};
    Messages tables = {0};
    TRY(store_list_records(store, RECORD_STREAM, &saved__stream__descriptor, &arena, &streams));
    TRY(store_list_records(store, RECORD_TABLE, &saved__table__descriptor, &arena, &tables));
    FOR_EACH (record, streams) {
        const Saved__Stream *saved = record;
        Agent *source = model_agent(model, saved->source);
        if (!source)
            return dangling("stream");
        Stream *stream = stream_new(saved->id, source, saved->group);
        load_catalog(stream, tables);
        stream_load(stream, saved);
        model_add_stream(model, stream);
    }
    return NULL;
}

static Error *load_followers(Model *model, Store *store) {
    SCOPED_ARENA(arena);
    Messages records = {0};
    TRY(store_list_records(store, RECORD_FOLLOWER, &saved__follower__descriptor, &arena, &records));
    FOR_EACH (record, records) {
        const Saved__Follower *saved = record;
        Follower *follower = model_follower(model, (FollowerKey){saved->stream, saved->target});
        if (!follower)
            return dangling("position");
        follower_load(follower, saved);
    }
    return NULL;
}

static Error *load_jobs(Model *model, Store *store) {
    SCOPED_ARENA(arena);
    Messages jobs = {0};
    Messages outcomes = {0};
    TRY(store_list_records(store, RECORD_JOB, &saved__job__descriptor, &arena, &jobs));
    TRY(store_list_records(store, RECORD_OUTCOME, &saved__outcome__descriptor, &arena, &outcomes));
    FOR_EACH (record, jobs)
        VECTOR_ADD(&model->arena, model->jobs, job_new(record));
    FOR_EACH (record, outcomes) {
        const Saved__Outcome *outcome = record;
        Assignment *assignment = model_assignment(model, outcome->task);
        if (!assignment || outcome->item >= assignment->task->n_items)
            return dangling("result");
        assignment_load(assignment, outcome);
    }
    return NULL;
}

Error *model_load(Model *model, Store *store) {
    TRY(load_agents(model, store));
    TRY(load_streams(model, store));
    TRY(load_followers(model, store));
    TRY(load_jobs(model, store));
    SCOPED_ARENA(arena);
    Messages removed = {0};
    TRY(store_list_records(store, RECORD_LEFTOVER, &saved__leftover__descriptor, &arena, &removed));
    FOR_EACH (record, removed)
        VECTOR_ADD(&model->arena, model->leftovers, ((const Saved__Leftover *)record)->stream);
    return NULL;
}

// Takings are left behind: the target sends them again when it is asked.
static void inherit_stream(Stream *stream, const Stream *older) {
    stream->opened = older->opened;
    stream->stalled = older->stalled;
    stream->current_at = older->current_at;
    stream->bulk_rows = older->bulk_rows;
    problems_set(&stream->problems, older->problems.items, older->problems.count);
    FOR_EACH (follower, stream->followers) {
        const Follower *before = stream_follower(older, follower->target->id);
        if (!before)
            continue;
        if (before->placed && before->position.number <= stream->head.number)
            follower_move(follower, &before->position);
        follower->parked = before->parked;
        follower->unlisted_from = before->unlisted_from;
        follower->rounds = before->rounds;
        follower->stalled = before->stalled;
        follower->lost = before->lost;
        problems_set(&follower->problems, before->problems.items, before->problems.count);
    }
}

void model_inherit(Model *model, const Model *older) {
    FOR_EACH (agent, model->agents) {
        const Agent *before = model_agent(older, agent->id);
        if (!before)
            continue;
        agent->seen_at = before->seen_at;
        agent->seat = before->seat;
        problems_set(&agent->problems, before->problems.items, before->problems.count);
    }
    FOR_EACH (stream, model->streams) {
        const Stream *before = model_stream(older, stream->id);
        if (before)
            inherit_stream(stream, before);
    }
}
