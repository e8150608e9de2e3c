#include "agent-source/postgres/derived/watches.h"

#include "agent-source/postgres/derived/result.h"
#include "agent-source/postgres/derived/step.h"
#include "agent-source/postgres/derived/watches.sql.h"
#include "agent-source/postgres/table.h"
#include "common/postgres/query.h"
#include "common/postgres/sql.h"

static const char *with_changed(Arena *arena, const Plan *watched, const char *given,
                                const char *query, const char *outputs, const char *names) {
    return sql_fill(
        arena, SQL_WITH_CHANGED, "columns",
        columns_list(arena, watched->key, ", ", "c{{number}}::{{declaration}} as {{name|name}}"),
        "given", given, "outputs", outputs, "query", query, "names", names, NULL);
}

static const char *select_keys_of(Arena *arena, const Plan *watched, const Plan *derived,
                                  const char *query, size_t columns, const size_t *places) {
    SCOPED_BUFFER(names);
    SCOPED_BUFFER(outputs);
    for (size_t i = 0; i < columns; i++)
        buffer_format(&names, "%sw%zu", i > 0 ? ", " : "", i);
    for (size_t i = 0; i < derived->key.count; i++) {
        buffer_add_text(&outputs, i > 0 ? ", " : "distinct ");
        sql_add(&outputs, SQL_KEY_TEXT, "name", arena_format(arena, "w%zu", places[i]),
                "declaration", derived->key.items[i]->declaration, NULL);
    }
    return with_changed(arena, watched, step_given(arena, watched->key.count), query,
                        buffer_text(&outputs), arena_format(arena, "(%s)", buffer_text(&names)));
}

Error *watches_prepare(Pg *pg, const Config *config, Arena *arena, const Watch *watch,
                       const Plan *watched, const Plan *derived, const char **sql) {
    SCOPED_RESULT(fields);
    const char *query = NULL;
    PgParams none = step_arrays(arena, NULL, 0, watched->key.count);
    TRY(step_blame(config, watch->setting, query_enclose(arena, watch->setting->text, &query)));
    const char *trial = with_changed(arena, watched, step_given_nothing(arena, watched->key.count),
                                     query, "*", "limit 0");
    TRY(step_blame(config, watch->setting, step_describe(pg, trial, &fields)));
    TextList given = {0};
    TextList key = {0};
    for (int i = 0; i < PQnfields(fields); i++)
        VECTOR_ADD(arena, given, PQfname(fields, i));
    for (size_t i = 0; i < derived->key.count; i++)
        VECTOR_ADD(arena, key, derived->key.items[i]->name);
    size_t *places = ARENA_NEW(arena, size_t, key.count);
    TRY(derivation_match_key(config, watch, key, given, places));
    *sql = select_keys_of(arena, watched, derived, query, given.count, places);
    return step_blame(config, watch->setting, step_forecast(pg, *sql, none, &(Forecast){0}));
}

Error *watches_expand(Pg *pg, const Lookup *changed, KeyReader *reader, void *context) {
    SCOPED_ARENA(arena);
    const Table *watch = table_of(changed->table);
    const Table *derived = table_of(changed->table->feeds);
    const Listed *listed = &watch->tracked.listed;
    const char *sql =
        derived->plan.result->watches[listed->watch - listed->derivation->watches.items];
    Error *error =
        step_run(pg, sql, step_arrays(&arena, changed->keys, changed->count, watch->plan.key.count),
                 reader, context);
    return error_context(error, "the watch on %s", watch->relation->text);
}
