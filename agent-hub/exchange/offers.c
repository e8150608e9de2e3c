// Tells a target which streams and tables its grant covers, and what it is to verify or reconcile.
#include "agent-hub/exchange/targets.h"

#include "agent-hub/exchange/quotas.h"
#include "agent-hub/reconcile/unchecked.h"

#include <xxhash.h>

Error *offers_find(Hub *hub, Call *call, const Wire__StreamName *name) {
    if (!name)
        return error_new(ERROR_BUG, "the request names no stream");
    const Agent *source = model_agent_named(&hub->model, name->source);
    call->stream = source ? model_stream_named(&hub->model, source, name->group) : NULL;
    call->follower = call->stream ? stream_follower(call->stream, call->agent->id) : NULL;
    if (call->follower && call->follower->granted > 0)
        return NULL;
    return error_new(ERROR_RETRY, "the hub has no stream %.100s/%.300s in the grant of %s",
                     name->source, name->group, call->agent->name);
}

static Error *take_discover(Hub *hub, Call *call) {
    const Wire__Discover *discover = call->request->discover;
    TRY(agent_set_takes(call->agent, discover->tables, discover->n_tables));
    TRY(hub_take_datasets(hub, call->agent, discover->datasets, discover->n_datasets));
    quota_set_problems(&hub->model, call->agent, &call->agent->problems, discover->problems,
                       discover->n_problems);
    return NULL;
}

static bool is_assigned(const Assignment *assignment, const Agent *target) {
    return assignment->task->target == target->id && assignment_is_running(assignment);
}

static void add_granted(const Agent *target, const Agent *source, TableName name, Arena *arena,
                        TextList *names) {
    name.source = source->name;
    if (grant_has_table(target->grant, name))
        VECTOR_ADD(arena, *names, table_name_text(arena, name));
}

static TextList list_keyless(const Model *model, const Agent *target, Arena *arena) {
    TextList names = {0};
    FOR_EACH (source, model->agents) {
        if (source->role != ROLE_SOURCE)
            continue;
        FOR_EACH (name, source->datasets.keyless)
            add_granted(target, source, *name, arena, &names);
        FOR_EACH (name, source->datasets.tables) {
            Pattern alike = {.schema = {name->schema, false}, .table = {name->table, false}};
            if (!model_publishes(model, source, &alike))
                add_granted(target, source, *name, arena, &names);
        }
    }
    return names;
}

static uint64_t streams_version(const Hub *hub, Agent *target) {
    if (target->streams_edition == hub->edition)
        return target->streams_version;
    uint64_t version = model_knows_sources(&hub->model) ? 2 : 0;
    FOR_EACH (stream, hub->model.streams) {
        const Follower *follower = stream_follower(stream, target->id);
        uint64_t offer[] = {stream->id, follower->version};
        version += follower_is_offered(follower) ? XXH3_64bits(offer, sizeof offer) : 0;
    }
    FOR_EACH (job, hub->model.jobs) {
        FOR_EACH (assignment, job->assignments)
            version += is_assigned(assignment, target) ? 2 * assignment->task->id : 0;
    }
    SCOPED_ARENA(arena);
    TextList keyless = list_keyless(&hub->model, target, &arena);
    FOR_EACH (name, keyless)
        version += XXH3_64bits(name, strlen(name));
    TextList unchecked = unchecked_list(&hub->model, target, &arena);
    FOR_EACH (name, unchecked)
        version += XXH3_64bits_withSeed(name, strlen(name), 1);
    target->streams_edition = hub->edition;
    return target->streams_version = version | 1;
}

static void add_assignments(const Model *model, Call *call, Wire__Streams *streams) {
    VECTOR(Wire__Assignment *) offered = {0};
    FOR_EACH (job, model->jobs) {
        FOR_EACH (assignment, job->assignments) {
            if (is_assigned(assignment, call->agent))
                VECTOR_ADD(&call->arena, offered, assignment_offer(assignment, &call->arena));
        }
    }
    streams->assignments = offered.items;
    streams->n_assignments = offered.count;
}

static Error *answer_discover(Hub *hub, Call *call) {
    uint64_t version = streams_version(hub, call->agent);
    if (version == call->request->discover->version && !call->overdue)
        return NULL;
    Arena *arena = &call->arena;
    Wire__Streams *streams = wire_new(arena, &wire__streams__descriptor);
    streams->version = version;
    streams->complete = model_knows_sources(&hub->model);
    streams->streams = ARENA_NEW(arena, Wire__StreamName *, hub->model.streams.count);
    FOR_EACH (stream, hub->model.streams) {
        if (!follower_is_offered(stream_follower(stream, call->agent->id)))
            continue;
        Wire__StreamName *name = wire_new(arena, &wire__stream_name__descriptor);
        name->source = stream->source->name;
        name->group = stream->group;
        streams->streams[streams->n_streams++] = name;
    }
    add_assignments(&hub->model, call, streams);
    TextList keyless = list_keyless(&hub->model, call->agent, arena);
    streams->keyless = (char **)keyless.items;
    streams->n_keyless = keyless.count;
    TextList unchecked = unchecked_list(&hub->model, call->agent, arena);
    streams->unchecked = (char **)unchecked.items;
    streams->n_unchecked = unchecked.count;
    call->reply.body_case = WIRE__REPLY__BODY_STREAMS;
    call->reply.streams = streams;
    return NULL;
}

static Error *find_describe(Hub *hub, Call *call) {
    return offers_find(hub, call, call->request->describe->stream);
}

static Error *answer_describe(Hub *hub, Call *call) {
    (void)hub;
    Arena *arena = &call->arena;
    const Follower *follower = call->follower;
    Wire__Catalog *catalog = wire_new(arena, &wire__catalog__descriptor);
    catalog->version = follower->version;
    catalog->changed_in = follower->changed_in;
    catalog->head = mark_position(arena, &call->stream->head);
    catalog->offers = ARENA_NEW(arena, Wire__Offer *, follower->granted);
    FOR_EACH (table, call->stream->catalog.order) {
        const Claim *claim = follower_claim(follower, table);
        if (!claim->granted)
            continue;
        Wire__Offer *offer = wire_new(arena, &wire__offer__descriptor);
        offer->table = follower_shape(follower, table->shape, arena);
        offer->routes = claim->routes;
        catalog->offers[catalog->n_offers++] = offer;
    }
    call->reply.body_case = WIRE__REPLY__BODY_CATALOG;
    call->reply.catalog = catalog;
    return NULL;
}

const Service DISCOVER_SERVICE = {.take = take_discover, .answer = answer_discover};
const Service DESCRIBE_SERVICE = {.find = find_describe, .answer = answer_describe};
