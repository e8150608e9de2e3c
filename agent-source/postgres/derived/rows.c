#include "agent-source/postgres/derived/rows.h"

#include "agent-source/postgres/derived/result.h"
#include "agent-source/postgres/derived/statements.h"
#include "agent-source/postgres/derived/step.h"
#include "agent-source/postgres/select.h"
#include "common/rows.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#define CURSOR_FORMAT "keys1"
#define FIRST_STEP 100 // rows, from which a scan learns their size
#define MOST_NARROWED 20000

typedef VECTOR(Span) Keys;

Error *rows_try(Pg *pg, const Plan *plan) {
    SCOPED_ARENA(arena);
    PgParams none = step_arrays(&arena, NULL, 0, plan->key.count);
    for (Reach reach = EACH_KEY; reach <= FIRST_ROWS; reach++)
        TRY(step_forecast(pg, statement_for(&arena, plan, reach, false, "true"),
                          reach == FIRST_ROWS ? PG_PARAMS("1") : none, &(Forecast){0}));
    return NULL;
}

Error *rows_estimate(Pg *pg, const Table *table, TableSize *size) {
    Forecast forecast = {0};
    TRY(step_forecast(pg, table->plan.result->query, PG_NO_PARAMS, &forecast));
    *size = (TableSize){.rows = forecast.rows};
    return NULL;
}

// Where the rows of a statement go.
typedef struct {
    Pg *pg;
    const Table *table;
    RowSink sink;
    bool doubtful;
    const char *failure; // why the rows in hand have only their keys, or NULL
} Reading;

static Error *take_row(void *context, const Row *row) {
    const Reading *reading = context;
    Row given = *row;
    given.unreadable = given.unreadable ? given.unreadable : reading->failure;
    return reading->sink.take(reading->sink.context, &given);
}

static Error *take_line(void *context, Span line) {
    Reading *reading = context;
    return select_deliver(reading->table, false, line, (RowSink){take_row, reading});
}

// The planner knows whether the query has the indexes to be run once for each key.
static Error *choose(const Reading *reading, PgParams arrays, Reach *reach) {
    SCOPED_ARENA(arena);
    Forecast forecasts[2];
    for (Reach each = EACH_KEY; each <= ALL_KEYS; each++)
        TRY(step_forecast(reading->pg,
                          statement_for(&arena, &reading->table->plan, each, false, ""), arrays,
                          &forecasts[each]));
    *reach = forecasts[EACH_KEY].cost < forecasts[ALL_KEYS].cost ? EACH_KEY : ALL_KEYS;
    return NULL;
}

static Error *read_keys(Reading *reading, const Span *keys, size_t count, Reach reach) {
    SCOPED_ARENA(arena);
    const Plan *plan = &reading->table->plan;
    PgParams arrays = step_arrays(&arena, keys, count, plan->key.count);
    if (reach == EACH_KEY && count > 1)
        TRY(choose(reading, arrays, &reach));
    const char *sql =
        statement_for(&arena, plan, reach, reach == HOLED_KEYS || reading->failure, "");
    return step_run(reading->pg, sql, arrays, take_line, reading);
}

// Takes over the error with which the query failed for this key.
static Error *give_unreadable(Reading *reading, Span key, Reach reach, Error *failure) {
    SCOPED_ARENA(arena);
    Reading failed = *reading;
    failed.failure =
        arena_format(&arena, "the query fails on it: %s", select_gist(failure->message));
    error_free(failure);
    Error *error = read_keys(&failed, &key, 1, reach);
    if (!step_failed_on_row(error))
        return error;
    error_free(error);
    Row row = {&reading->table->tracked.published, key,
               .route = span_of(reading->table->plan.route ? "\\N" : "")};
    return reading->doubtful ? NULL : take_row(&failed, &row);
}

static Error *read_or_narrow(Reading *reading, const Span *keys, size_t count, Reach reach) {
    Error *error = count > 0 ? read_keys(reading, keys, count, reach) : NULL;
    if (!error || !step_failed_on_row(error))
        return error;
    if (count == 1)
        return give_unreadable(reading, keys[0], reach, error);
    error_free(error);
    TRY(read_or_narrow(reading, keys, count / 2, reach));
    return read_or_narrow(reading, keys + count / 2, count - count / 2, reach);
}

Error *rows_look_up(Pg *pg, const Lookup *lookup, bool doubtful, RowSink sink) {
    SCOPED_ARENA(arena);
    Reading reading = {pg, table_of(lookup->table), sink, .doubtful = doubtful};
    Keys keys[2] = {0};
    for (size_t i = 0; i < lookup->count; i++) {
        Keys *kind = &keys[row_has_null(lookup->keys[i])];
        VECTOR_ADD(&arena, *kind, lookup->keys[i]);
    }
    TRY(read_or_narrow(&reading, keys[0].items, keys[0].count, EACH_KEY));
    return read_or_narrow(&reading, keys[1].items, keys[1].count, HOLED_KEYS);
}

// One step of a scan.
typedef struct {
    Reading reading; // its sink is the step's own
    KeyScan *scan;
    RowSink sink;
    const char *condition;
    uint64_t rows;
    Arena arena;
    Keys keys; // after a failure they are read first
    KeySet given;
} Stride;

static void stride_free(Stride *stride) {
    keyset_free(&stride->given);
    arena_free(&stride->arena);
}

static Span key_of(const Row *row) {
    return row_prefix(row->text, row->table->shape->key_columns);
}

static Error *take_scanned(void *context, const Row *row) {
    Stride *stride = context;
    KeyScan *scan = stride->scan;
    scan->rows++;
    scan->size += row->text.size + 1;
    buffer_cut(&scan->after, 0);
    buffer_add_span(&scan->after, key_of(row));
    buffer_add_char(&scan->after, '\n');
    return stride->sink.take(stride->sink.context, row);
}

static Error *take_key(void *context, const Row *row) {
    Stride *stride = context;
    Span key = key_of(row);
    VECTOR_ADD(&stride->arena, stride->keys,
               (Span){arena_copy(&stride->arena, key.data, key.size), key.size});
    return NULL;
}

static Error *read_in_order(Stride *stride, bool keys_only) {
    Arena *arena = &stride->arena;
    const Plan *plan = &stride->reading.table->plan;
    TextList values = {0};
    Span rest = buffer_span(&stride->scan->after);
    Span key = {0};
    bool begun = rows_next(&rest, &key);
    for (Span field; row_next_field(&key, &field);) {
        SCOPED_BUFFER(value);
        field_decode(&value, field);
        VECTOR_ADD(arena, values, arena_text(arena, buffer_text(&value)));
    }
    VECTOR_ADD(arena, values, arena_format(arena, "%" PRIu64, stride->rows));
    stride->reading.sink = (RowSink){keys_only ? take_key : take_scanned, stride};
    return step_run(
        stride->reading.pg,
        statement_for(arena, plan, begun ? NEXT_ROWS : FIRST_ROWS, keys_only, stride->condition),
        (PgParams){values.items, values.count}, take_line, &stride->reading);
}

// Rows come in the order of the key, so one that comes again is among those that were handed over.
static Error *take_once(void *context, const Row *row) {
    Stride *stride = context;
    Span key = key_of(row);
    size_t count = stride->given.count;
    if (keyset_keep(&stride->given, &stride->arena, key) < count)
        return NULL;
    return take_scanned(stride, row);
}

// Goes on from the last row before the failure.
static Error *read_past_failures(Stride *stride, bool *last) {
    stride->rows = MIN(stride->rows, MOST_NARROWED);
    TRY(read_in_order(stride, true));
    *last = stride->keys.count < stride->rows;
    stride->reading.sink = (RowSink){take_once, stride};
    return read_or_narrow(&stride->reading, stride->keys.items, stride->keys.count, EACH_KEY);
}

Error *rows_scan(Pg *pg, const Table *table, const char *condition, uint64_t rows, KeyScan *scan,
                 RowSink sink) {
    SCOPED(stride_free) Stride stride = {
        {.pg = pg, .table = table}, scan, sink, condition, .rows = rows};
    scan->rows = scan->size = 0;
    Error *error = read_in_order(&stride, false);
    bool last = scan->rows < rows;
    if (step_failed_on_row(error)) {
        error_free(error);
        error = read_past_failures(&stride, &last);
    }
    if (error || !last)
        return error;
    stride.reading.sink = sink;
    TRY(step_run(pg, statement_for(&stride.arena, &table->plan, HOLED_ROWS, true, condition),
                 PG_NO_PARAMS, take_line, &stride.reading));
    scan->ended = true;
    return NULL;
}

// A cursor means nothing once the key has changed, and with it the capture.
Error *rows_slice(Pg *pg, Slice *slice, RowSink sink) {
    SCOPED_ARENA(arena);
    const Table *table = table_of(slice->table);
    const char *start =
        arena_format(&arena, CURSOR_FORMAT " %" PRIu64 " ", table->plan.selection.capture);
    KeyScan scan = {0};
    size_t row_size = 0;
    if (strncmp(buffer_text(&slice->cursor), start, strlen(start)) == 0) {
        char *rest = NULL;
        row_size = strtoull(slice->cursor.data + strlen(start), &rest, 10);
        buffer_add_text(&scan.after, rest + (*rest == ' '));
    }
    Error *error = NULL;
    // What is left after a step that nearly fills the slice is not worth another.
    for (size_t least = slice->room / 4; !error && !scan.ended && slice->room > least;) {
        error = rows_scan(pg, table, "true", row_size ? slice->room / row_size + 1 : FIRST_STEP,
                          &scan, sink);
        row_size = scan.size / MAX(scan.rows, 1) + 1;
        slice->room -= MIN(slice->room, scan.size + KIB);
    }
    slice->ended = scan.ended;
    buffer_cut(&slice->cursor, 0);
    buffer_format(&slice->cursor, "%s%zu %s", start, row_size, buffer_text(&scan.after));
    buffer_free(&scan.after);
    return error_context(error, "cannot scan %s", table->relation->text);
}
