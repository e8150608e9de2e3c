#include "agent-hub/reconcile/scope.h"

static Error *not_granted(const Saved__Task *task, const Saved__Item *item) {
    return error_new(ERROR_OPERATOR, "table %s is no longer in the grant of %s", item->name,
                     task->target_name);
}

static void add_routes(const Grant *grant, const char *column, Arena *arena, Wire__Scope *scope) {
    scope->restricted = true;
    scope->routes = ARENA_NEW(arena, ProtobufCBinaryData, grant->routes.count);
    for (size_t i = 0; i < grant->routes.count; i++) {
        const Route *route = &grant->routes.items[i];
        if (name_part_matches(route->column, column))
            scope->routes[scope->n_routes++] = wire_bytes(route->value);
    }
}

static Error *limit_to_table(const Follower *follower, const Saved__Task *task,
                             const Saved__Item *item, Arena *arena, Wire__Scope *scope) {
    const Table *table = catalog_find(&follower->stream->catalog, item->table);
    if (!table || !stream_publishes(follower->stream, table))
        return error_new(ERROR_OPERATOR, "the stream %s/%s no longer has table %s",
                         task->source_name, task->group, item->name);
    const Claim *claim = follower_claim(follower, table);
    if (!claim->granted)
        return not_granted(task, item);
    const Wire__Table *shape = table->shape;
    scope->table = table->id;
    scope->table_name =
        (char *)table_name_text(arena, (TableName){NULL, shape->schema, shape->name});
    if (claim->restricted)
        add_routes(follower->target->grant, shape->route_column, arena, scope);
    return NULL;
}

// Rows from outside a stream have no routes, so they must not stand in for a routed table's.
static Error *check_streamless(const Model *model, const Saved__Task *task, const Saved__Item *item,
                               const Agent *target, Arena *arena) {
    TableName name = {0};
    bool sound = table_name_read(arena, item->name, &name);
    name.source = task->source_name;
    if (!sound || !grant_has_table(target->grant, name))
        return not_granted(task, item);
    Pattern alike = {.schema = {name.schema, false}, .table = {name.table, false}};
    FOR_EACH (stream, model->streams) {
        if (stream->source->id != task->source)
            continue;
        const Follower *follower = stream_follower(stream, target->id);
        FOR_EACH (table, stream->catalog.tables) {
            if (follower_claim(follower, table)->restricted &&
                pattern_matches(&alike, stream_table_name(stream, table)))
                return error_hint(
                    error_new(ERROR_OPERATOR, "%s may take only some routes of table %s",
                              target->name, item->name),
                    "publish the table with a key, or grant '%s=*'", table->shape->route_column);
        }
    }
    return NULL;
}

static Error *check_agent(const Agent *agent, const char *role, const char *name) {
    if (!agent || agent->revoked)
        return error_new(ERROR_OPERATOR, "the %s %s %s", role, name,
                         agent ? "is revoked" : "was removed");
    return NULL;
}

Error *scope_of(const Model *model, const Assignment *assignment, uint32_t item, Arena *arena,
                Wire__Scope **scope) {
    const Saved__Task *task = assignment->task;
    const Wire__Order *order = assignment->job->saved->order;
    const Agent *target = model_agent(model, task->target);
    TRY(check_agent(target, "target", task->target_name));
    if (task->source)
        TRY(check_agent(model_agent(model, task->source), "source", task->source_name));
    *scope = wire_new(arena, &wire__scope__descriptor);
    (*scope)->dataset = task->own_dataset ? "" : order->dataset;
    (*scope)->range = order->range;
    (*scope)->table_name = task->items[item]->name;
    if (task->stream)
        return limit_to_table(model_follower(model, (FollowerKey){task->stream, task->target}),
                              task, task->items[item], arena, *scope);
    return task->own_dataset ? NULL
                             : check_streamless(model, task, task->items[item], target, arena);
}

// Entries mix the routes in scope, and so have no label.
bool scope_has_chunk(const Wire__Scope *scope, const Wire__Chunk *chunk) {
    if (chunk->kind == WIRE__CHUNK__KIND__AUDITS ||
        (chunk->table && scope->table && chunk->table != scope->table))
        return false;
    bool allowed = !scope->restricted || chunk->kind == WIRE__CHUNK__KIND__ENTRIES;
    for (size_t i = 0; i < scope->n_routes && !allowed; i++)
        allowed = span_equal(wire_span(scope->routes[i]), wire_span(chunk->route));
    return allowed;
}
