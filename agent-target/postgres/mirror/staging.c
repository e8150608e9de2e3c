#include "agent-target/postgres/mirror/staging.h"

#include "agent-target/postgres/incoming.h"
#include "agent-target/postgres/mirror/staging.sql.h"
#include "agent-target/postgres/values.h"
#include "agent-target/reconcile/changelog.h"
#include "common/rows.h"

#include <stdlib.h>
#include <string.h>

#define RIGHT "pg_temp.rowcast_right"

// The parameters of SQL_STAGE that come before the arrays of values.
enum {
    NUMBERS,
    KEYS,
    SIZES,
    OPERATIONS,
    TIMES,
    FAULT,
    LINE,
    UNFIT,
    FIXED_PARAMETERS
};

typedef struct {
    Span text;
    uint64_t number;
    LogRecord record;
} Staged;

// Rows that go into one table, with the same fields.
typedef struct {
    Arena arena;
    const char *into;
    bool keys_only;
    bool streamed;     // the keys have the stream's types, which a dataset's need not be
    bool numbered_log; // its records are ordered by a number, not a time
    VECTOR(Staged) rows;

    // While a single row with a fault is staged.
    const char *fault;
    bool *unfit; // for each of Mirror.sent
} Batch;

static void batch_free(Batch *batch) {
    arena_free(&batch->arena);
}

static void batch_add(Mirror *mirror, Batch *batch, Span text, LogRecord record) {
    VECTOR_ADD(&batch->arena, batch->rows, (Staged){text, mirror->numbered++, record});
}

static bool takes(const Mirror *mirror, const Batch *batch, size_t field) {
    return (mirror->sent.items[field]->key || !batch->keys_only) &&
           !(batch->unfit && batch->unfit[field]);
}

static Field field_of(Arena *arena, const Mirror *mirror, const Batch *batch, size_t number) {
    Field field = *mirror->sent.items[number];
    if (!batch->streamed || !mirror->reach.streamed)
        return field;
    const Wire__Type *type = mirror->reach.streamed->shape->columns[field.place]->type;
    const char *text = arena_format(arena, "i.c%d", field.place);
    field.value = value_cast(arena, field.column, type, text);
    field.check = value_is_plain(field.column, type)
                      ? NULL
                      : value_check(arena, field.column, type, field.key, text);
    return field;
}

static const char *statement(Arena *arena, const Mirror *mirror, const Batch *batch) {
    SCOPED_BUFFER(arrays);
    SCOPED_BUFFER(fields);
    SCOPED_BUFFER(values);
    SCOPED_BUFFER(checks);
    Columns columns = {0};
    bool identified = true;
    for (size_t i = 0; i < mirror->sent.count; i++) {
        const Field *field = mirror->sent.items[i];
        if (!takes(mirror, batch, i)) {
            identified &= !field->key && !mirror_is_keyless(mirror);
            continue;
        }
        VECTOR_ADD(arena, columns, (Column *)field->column);
        buffer_format(&arrays, ", unnest($%zu::text[])", FIXED_PARAMETERS + columns.count);
        buffer_format(&fields, ", c%d", field->place);
        Field read = field_of(arena, mirror, batch, i);
        buffer_format(&values, ", %s as %s", read.value, field->column->sql);
        if (read.check)
            buffer_format(&checks, " and %s", read.check);
    }
    if (mirror->binding->source) {
        const Field *source = &mirror->binding->fields.items[mirror->sent.count];
        VECTOR_ADD(arena, columns, (Column *)source->column);
        buffer_format(&values, ", %s as %s", source->value, source->column->sql);
    }
    return sql_fill(arena, SQL_STAGE, "into", batch->into, "time",
                    batch->numbered_log ? "rowcast_order" : "rowcast_time", "time_type",
                    batch->numbered_log ? "numeric" : "timestamptz", "columns",
                    mirror_more_columns(arena, columns, NULL), "identity",
                    identified ? mirror_identity(arena, mirror, "s") : SQL_NO_IDENTITY, "values",
                    buffer_text(&values), "arrays", buffer_text(&arrays), "fields",
                    buffer_text(&fields), "checks", buffer_text(&checks), NULL);
}

static void add_row(const Mirror *mirror, const Batch *batch, const Staged *row, Buffer *parameters,
                    Buffer *scratch) {
    sql_array_add(&parameters[NUMBERS], span_of(NUMBER(row->number)));
    buffer_cut(scratch, 0);
    bytea_add(scratch, row_prefix(row->text, mirror->mapping->shape->key_columns));
    sql_array_add(&parameters[KEYS], buffer_span(scratch));
    sql_array_add(&parameters[SIZES], span_of(NUMBER(row->text.size)));
    if (row->record.operation) {
        sql_array_add(&parameters[OPERATIONS], (Span){&row->record.operation, 1});
        incoming_add_field(&parameters[TIMES], scratch, row->record.time);
    }
    Buffer *array = parameters + FIXED_PARAMETERS;
    Span rest = row->text;
    int next = 0;
    for (size_t i = 0; i < mirror->sent.count; i++) {
        if (!takes(mirror, batch, i))
            continue;
        Span field = incoming_take_field(&rest, &next, mirror->sent.items[i]->place);
        incoming_add_field(array++, scratch, field);
    }
}

static void add_fault(const Mirror *mirror, const Batch *batch, Span row, Buffer *parameters) {
    destination_add_shown(mirror->destination, &parameters[FAULT], span_of(batch->fault));
    if (batch->keys_only)
        return;
    bytea_add(&parameters[LINE], row);
    for (size_t i = 0; i < mirror->sent.count; i++) {
        if (batch->unfit[i])
            sql_array_add(&parameters[UNFIT],
                          span_of(NUMBER((uint64_t)mirror->sent.items[i]->place)));
    }
}

static Error *check_nuls(const Mirror *mirror, const Batch *batch, Span row) {
    size_t count = memchr(row.data, 0, row.size) ? mirror->sent.count : 0;
    for (size_t i = 0; i < count; i++) {
        const Field *field = mirror->sent.items[i];
        if (takes(mirror, batch, i))
            TRY(value_check_nul(field->column, row_field(row, (size_t)field->place)));
    }
    return NULL;
}

static Error *insert(Mirror *mirror, void *context, uint64_t first, uint64_t count) {
    const Batch *batch = context;
    for (uint64_t i = first; i < first + count; i++)
        TRY(check_nuls(mirror, batch, batch->rows.items[i].text));
    SCOPED_ARENA(arena);
    SCOPED_BUFFER(scratch);
    size_t width = FIXED_PARAMETERS;
    for (size_t i = 0; i < mirror->sent.count; i++)
        width += takes(mirror, batch, i);
    Buffer *parameters = ARENA_NEW(&arena, Buffer, width);
    for (uint64_t i = first; i < first + count; i++)
        add_row(mirror, batch, &batch->rows.items[i], parameters, &scratch);
    if (batch->fault)
        add_fault(mirror, batch, batch->rows.items[first].text, parameters);
    const char **values = ARENA_NEW(&arena, const char *, width);
    for (size_t i = 0; i < width; i++)
        values[i] = parameters[i].data;
    Error *error =
        pg_query(mirror->pg, statement(&arena, mirror, batch), (PgParams){values, width}, NULL);
    for (size_t i = 0; i < width; i++)
        buffer_free(&parameters[i]);
    return error;
}

// Turns a row error into *failed.
static Error *note_failure(Error *error, bool *failed) {
    *failed = error != NULL;
    if (!error || error->class != ERROR_ROW)
        return error;
    error_free(error);
    return NULL;
}

static Error *probe(Mirror *mirror, const Field *field, Span row, bool *unfit) {
    SCOPED_ARENA(arena);
    SCOPED_BUFFER(value);
    Span text = row_field(row, (size_t)field->place);
    TRY(note_failure(value_check_nul(field->column, text), unfit));
    if (*unfit)
        return NULL;
    field_decode(&value, text);
    const char *sql =
        sql_fill(&arena, SQL_PROBE, "value", field->value, "place", NUMBER((uint64_t)field->place),
                 "check", field->check ? field->check : "true", NULL);
    mirror_begin_try(mirror);
    Error *error = pg_query(mirror->pg, sql,
                            PG_PARAMS(field_is_null(text) ? NULL : buffer_text(&value)), NULL);
    return note_failure(mirror_end_try(mirror, error), unfit);
}

// Leaves out one value that does not fit after another, until the row goes in.
static Error *insert_unfit(Mirror *mirror, void *context, uint64_t number, const Error *error) {
    SCOPED_ARENA(arena);
    Batch batch = *(const Batch *)context;
    batch.fault = batch.fault ? batch.fault : error->message;
    batch.unfit = ARENA_NEW(&arena, bool, mirror->sent.count);
    for (size_t tried = 0, start = mirror->culprit; tried < mirror->sent.count; tried++) {
        size_t i = (start + tried) % mirror->sent.count;
        if (takes(mirror, &batch, i)) {
            Field field = field_of(&arena, mirror, &batch, i);
            TRY(probe(mirror, &field, batch.rows.items[number].text, &batch.unfit[i]));
        }
        if (!batch.unfit[i])
            continue;
        mirror->culprit = i;
        bool failed = false;
        mirror_begin_try(mirror);
        TRY(note_failure(mirror_end_try(mirror, insert(mirror, &batch, number, 1)), &failed));
        if (!failed)
            return NULL;
    }
    Error *failure = error_with_values(
        error_new(ERROR_OPERATOR, "cannot stage a right row: %s", error->message));
    return reach_is_log(&mirror->reach) ? changelog_blame_time(failure) : failure;
}

static Error *store(Mirror *mirror, Batch *batch) {
    return mirror_narrow(mirror, batch->rows.count, (MirrorNarrowing){insert, insert_unfit, batch});
}

// A log's record of a delete need not have a value for any other column than the key.
Error *staging_add_rows(Mirror *mirror, Span rows) {
    Changelog log = {0};
    if (reach_is_log(&mirror->reach))
        TRY(changelog_find(mirror->reach.dataset, mirror->mapping->shape, &log));
    SCOPED(batch_free) Batch whole = {.into = RIGHT, .numbered_log = log.numbered};
    SCOPED(batch_free) Batch gone = {
        .into = RIGHT, .numbered_log = log.numbered, .keys_only = true};
    for (Span row; rows_next(&rows, &row);) {
        LogRecord record = {0};
        TRY(reach_check_row(&mirror->reach, mirror->mapping->shape, row));
        if (reach_is_log(&mirror->reach))
            TRY(changelog_read(&log, row, &record));
        batch_add(mirror, record.operation == 'D' ? &gone : &whole, row, record);
    }
    TRY(store(mirror, &whole));
    return store(mirror, &gone);
}

Error *staging_add_unreadable(Mirror *mirror, Span lines) {
    for (Span line; rows_next(&lines, &line);) {
        SCOPED_BUFFER(reason);
        field_decode(&reason, row_field(line, mirror->mapping->shape->key_columns));
        SCOPED(batch_free)
        Batch batch = {.into = RIGHT, .keys_only = true, .fault = buffer_text(&reason)};
        batch_add(mirror, &batch, line, (LogRecord){0});
        TRY(store(mirror, &batch));
    }
    return NULL;
}

Error *staging_add_doubts(Mirror *mirror, Span keys) {
    SCOPED(batch_free) Batch batch = {.into = "pg_temp.rowcast_doubted", .keys_only = true};
    for (Span key; rows_next(&keys, &key);) {
        mirror->null_doubted |= row_has_null(key);
        batch_add(mirror, &batch, key, (LogRecord){0});
    }
    return store(mirror, &batch);
}

Error *staging_add_overtaken(Mirror *mirror, Span keys) {
    SCOPED(batch_free) Batch batch = {
        .into = "pg_temp.rowcast_overtaken", .keys_only = true, .streamed = true};
    for (Span key; rows_next(&keys, &key);)
        batch_add(mirror, &batch, key, (LogRecord){0});
    return store(mirror, &batch);
}

Error *staging_read_parked(Mirror *mirror) {
    TRY(pg_run(mirror->pg, SQL_FORGET_PARKED, NULL));
    SCOPED_BUFFER(cursor);
    while (!mirror_is_keyless(mirror)) {
        SCOPED(batch_free) Batch batch = {
            .into = "pg_temp.rowcast_parked", .keys_only = true, .streamed = true};
        SCOPED_RESULT(page);
        TRY(pg_query(
            mirror->pg, SQL_PARKED_KEYS,
            PG_PARAMS(mirror->destination->stream, NUMBER(mirror->table->id), buffer_text(&cursor)),
            &page));
        if (PQntuples(page) == 0)
            break;
        for (int i = 0; i < PQntuples(page); i++)
            batch_add(mirror, &batch, bytea_read(&batch.arena, page, i, 1),
                      (LogRecord){.operation = pg_boolean(page, i, 2) ? 'U' : '-'});
        buffer_cut(&cursor, 0);
        buffer_add_text(&cursor, PQgetvalue(page, PQntuples(page) - 1, 0));
        TRY(store(mirror, &batch));
    }
    return NULL;
}
