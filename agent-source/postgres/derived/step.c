#include "agent-source/postgres/derived/step.h"

#include "agent-source/postgres/derived/step.sql.h"
#include "agent-source/postgres/lookup.h"
#include "common/postgres/sql.h"

#include <stdlib.h>
#include <string.h>

static void queue_begin(Pg *pg) {
    pg_queue(pg, "savepoint derived", PG_NO_PARAMS, NULL);
    pg_queue(pg, SQL_FREE_PLANNER, PG_NO_PARAMS, NULL);
    pg_queue(pg, "set local search_path to default", PG_NO_PARAMS, NULL);
}

// Rolling back undoes the settings too, and gives up the locks.
static Error *end(Pg *pg) {
    pg_queue(pg, "rollback to derived", PG_NO_PARAMS, NULL);
    pg_queue(pg, "release derived", PG_NO_PARAMS, NULL);
    Error *error = pg_sync(pg);
    if (error && PQtransactionStatus(pg_handle(pg)) == PQTRANS_INERROR)
        error_free(pg_run(pg, "rollback to derived; release derived", NULL));
    return error;
}

typedef struct {
    PgLineReader *reader;
    void *context;
    Buffer line;
} Relay;

static Error *take_row(void *context, const PGresult *row) {
    Relay *relay = context;
    return relay->reader(relay->context, lookup_line(&relay->line, row));
}

Error *step_run(Pg *pg, const char *sql, PgParams params, PgLineReader *reader, void *context) {
    Relay relay = {reader, .context = context};
    queue_begin(pg);
    pg_queue_rows(pg, sql, params, take_row, &relay);
    Error *error = end(pg);
    buffer_free(&relay.line);
    return error;
}

Error *step_describe(Pg *pg, const char *sql, PGresult **result) {
    queue_begin(pg);
    Error *error = pg_run(pg, sql, result);
    return error_first(error, end(pg));
}

Error *step_forecast(Pg *pg, const char *sql, PgParams params, Forecast *forecast) {
    SCOPED_ARENA(arena);
    SCOPED_RESULT(plan);
    queue_begin(pg);
    pg_queue(pg, arena_format(&arena, "explain %s", sql), params, &plan);
    TRY(end(pg));
    // The first line ends with (cost=START..TOTAL rows=ROWS width=WIDTH).
    const char *figures = strrchr(PQgetvalue(plan, 0, 0), '(');
    char *rest = figures ? strstr(figures, "..") : NULL;
    if (!rest)
        return error_new(ERROR_BUG, "EXPLAIN gives no cost");
    forecast->cost = strtod(rest + strlen(".."), &rest);
    forecast->rows = strtoull(rest + strcspn(rest, "0123456789"), NULL, 10);
    return NULL;
}

bool step_failed_on_row(const Error *error) {
    return error && error->code[0] && lookup_needs_care(error);
}

Error *step_blame(const Config *config, const Setting *query, Error *error) {
    if (!error || error_is_passing(error) || strcmp(error->code, "42501") == 0)
        return error;
    return config_blame(config, query, error);
}

static const char *given(Arena *arena, size_t columns, bool nothing) {
    SCOPED_BUFFER(arrays);
    SCOPED_BUFFER(names);
    for (size_t i = 0; i < columns; i++) {
        buffer_separate(&arrays, ", ");
        buffer_format(&arrays, "pg_catalog.unnest(%s::pg_catalog.text[])",
                      nothing ? "null" : arena_format(arena, "$%zu", i + 1));
        buffer_separate(&names, ", ");
        buffer_format(&names, "c%zu", i);
    }
    return arena_format(arena, "rows from (%s) \"rowcast given\" (%s)", buffer_text(&arrays),
                        buffer_text(&names));
}

const char *step_given(Arena *arena, size_t columns) {
    return given(arena, columns, false);
}

const char *step_given_nothing(Arena *arena, size_t columns) {
    return given(arena, columns, true);
}

PgParams step_arrays(Arena *arena, const Span *rows, size_t count, size_t columns) {
    const char **arrays = ARENA_NEW(arena, const char *, columns);
    for (size_t i = 0; i < columns; i++)
        arrays[i] = lookup_values(arena, &(Lookup){NULL, rows, count}, i, (Span){0});
    return (PgParams){arrays, columns};
}
