#include "agent-hub/admin/grants.h"

#include "agent-hub/admin/selection.h"

static bool matches_a_table(const Model *model, const Pattern *pattern) {
    FOR_EACH (stream, model->streams) {
        FOR_EACH (table, stream->catalog.tables) {
            if (pattern_matches(pattern, stream_table_name(stream, table)))
                return true;
        }
    }
    return model_has_streamless(model, pattern);
}

// Notes which routes the table uses.
static void check_routed(const Grant *grant, const Stream *stream, const Table *table, bool *used,
                         json_t *problems) {
    SCOPED_ARENA(arena);
    const char *column = table->shape->route_column;
    for (size_t i = 0; i < grant->routes.count; i++)
        used[i] |= name_part_matches(grant->routes.items[i].column, column);
    if (grant_has_any_route(grant, column))
        return;
    Error *error =
        error_new(ERROR_OPERATOR, "the grant has no route for %s, and so none of its rows",
                  table_name_text(&arena, stream_table_name(stream, table)));
    json_add_error(problems,
                   error_hint(error, "grant --route %s=VALUE, or '%s=*' for all", column, column));
}

static void check_grant(const Model *model, const Agent *target, json_t *problems) {
    if (model->streams.count == 0 || !model_knows_sources(model))
        return;
    const Grant *grant = target->grant;
    for (size_t i = 0; i < grant->tables.count; i++) {
        const Pattern *pattern = &grant->tables.items[i];
        if (!matches_a_table(model, pattern))
            json_add_error(problems, error_context(select_no_table(model, pattern, "of any source"),
                                                   "in the grant"));
    }
    SCOPED_ARENA(arena);
    bool *used = ARENA_NEW(&arena, bool, grant->routes.count);
    FOR_EACH (stream, model->streams) {
        const Follower *follower = stream_follower(stream, target->id);
        FOR_EACH (table, stream->catalog.order) {
            if (table->shape->route_column[0] && stream_publishes(stream, table) &&
                follower_claim(follower, table)->granted)
                check_routed(grant, stream, table, used, problems);
        }
    }
    for (size_t i = 0; i < grant->routes.count; i++) {
        if (used[i])
            continue;
        Error *error = error_new(ERROR_OPERATOR,
                                 "the route %s limits nothing: no granted table is routed by it",
                                 grant->written->routes[i]);
        json_add_error(problems, error_hint(error, "set route_by at the source"));
    }
}

void grants_describe(const Model *model, const Agent *target, json_t *object) {
    const Wire__Grant *written = target->grant->written;
    json_object_set_new(object, "grant",
                        json_pack("{so so}", "tables",
                                  json_of_texts(written->tables, written->n_tables), "routes",
                                  json_of_texts(written->routes, written->n_routes)));
    check_grant(model, target, json_object_get(object, "problems"));
}
