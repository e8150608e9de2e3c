#include "agent-hub/model/chain.h"

#define MOST_LAYERS 64

typedef struct {
    const Model *model;
    Chain *chain;
    Arena arena;
    KeySet reached;        // the ids of tables
    VECTOR(size_t) layers; // by the number in `reached`
} Trace;

// NULL if the feed is another hub's, or has ended.
static const Table *take_feed(Trace *trace, const Wire__Feed *feed) {
    const Agent *target = model_agent_named(trace->model, feed->target);
    FOR_EACH (stream, trace->model->streams) {
        const Table *table = catalog_find(&stream->catalog, feed->table);
        const Follower *follower = table && target ? stream_follower(stream, target->id) : NULL;
        if (!follower || target->revoked || !follower_may_take(follower, table))
            continue;
        keyset_add(&trace->chain->feeders, id_bytes(&stream->id));
        keyset_add(&trace->chain->feeders, id_bytes(&target->id));
        return table;
    }
    return NULL;
}

// A loop, which its targets are about to refuse, ends where the walk comes back to a table.
static size_t count_layers(Trace *trace, const Table *table, size_t depth) {
    size_t number = keyset_add(&trace->reached, id_bytes(&table->id));
    if (number < trace->layers.count)
        return trace->layers.items[number];
    VECTOR_ADD(&trace->arena, trace->layers, 1);
    size_t before = 0;
    for (size_t i = 0; depth < MOST_LAYERS && i < table->shape->n_feeds; i++) {
        const Table *input = take_feed(trace, table->shape->feeds[i]);
        size_t layers = input ? count_layers(trace, input, depth + 1) : 0;
        before = MAX(before, layers);
    }
    return trace->layers.items[number] = before + 1;
}

static void trace_follower(Trace *trace, const Follower *follower) {
    FOR_EACH (table, follower->stream->catalog.fed) {
        size_t layers = follower_may_take(follower, table) ? count_layers(trace, table, 1) : 0;
        trace->chain->layers = MAX(trace->chain->layers, layers);
    }
}

Chain chain_trace(const Model *model, const Agent *only) {
    Chain chain = {.layers = 1};
    Trace trace = {.model = model, .chain = &chain};
    FOR_EACH (stream, model->streams) {
        FOR_EACH (follower, stream->followers) {
            if (only ? follower->target == only : !follower->target->revoked)
                trace_follower(&trace, follower);
        }
    }
    keyset_free(&trace.reached);
    arena_free(&trace.arena);
    return chain;
}

void chain_free(Chain *chain) {
    keyset_free(&chain->feeders);
}

bool chain_has_feeder(const Chain *chain, uint64_t id) {
    return keyset_find(&chain->feeders, id_bytes(&id)) != KEYSET_ABSENT;
}

static bool has_yet_to_take(const Model *model, const Agent *target, const Agent *source) {
    if (!grant_has_source(target->grant, source->name))
        return false;
    FOR_EACH (stream, model->streams) {
        const Follower *follower = stream_follower(stream, target->id);
        if (stream->source == source && follower_is_offered(follower) &&
            !follower_is_settled(follower))
            return true;
    }
    return !model_knows_source(model, source);
}

bool chain_may_bring_tables(const Model *model, const Agent *source) {
    FOR_EACH (other, model->agents) {
        if (other->role != ROLE_SOURCE || other->revoked || other == source)
            continue;
        FOR_EACH (target, model->agents) {
            if (target->role == ROLE_TARGET && !target->revoked &&
                has_yet_to_take(model, target, other))
                return true;
        }
    }
    return false;
}
