#include "agent-target/sqlserver/mirror/queries.h"

#include "agent-target/sqlserver/incoming.h"
#include "agent-target/sqlserver/mirror/queries.sql.h"
#include "agent-target/sqlserver/statements.h"
#include "common/rows.h"
#include "common/sqlserver/range.h"
#include "common/sqlserver/values.h"

#define HASH_SIZE 32

static const char ALWAYS[] = "1 = 1";

static const char *for_rows(Arena *arena, const Survey *survey, const char *template,
                            const char *condition) {
    return tsql_fill(arena, template, "table", survey->binding->layout.name, "own",
                     survey->binding->own, "condition", condition, NULL);
}

// The template for text or bytes that differ whenever two of the column's values do.
static const char *image_of(const MsColumn *column) {
    if (column->type.kind == MS_MONEY || column->type.kind == MS_SMALLMONEY)
        return SQL_IMAGE_OF_MONEY;
    switch (ms_logical(column->type)) {
    case WIRE__LOGICAL__LOGICAL_FLOAT:
        return SQL_IMAGE_OF_FLOAT;
    case WIRE__LOGICAL__LOGICAL_BYTES:
        return SQL_IMAGE_OF_BYTES;
    case WIRE__LOGICAL__LOGICAL_TIMESTAMP:
        return SQL_IMAGE_OF_TIMESTAMP;
    default:
        return SQL_IMAGE_OF_OTHER;
    }
}

// What the server computes need not be the same from one statement to the next.
static const char *hash(Arena *arena, const Survey *survey) {
    SCOPED_BUFFER(parts);
    for (size_t i = 0; i < survey->columns.count; i++) {
        const MsColumn *column = survey->columns.items[i];
        if (ms_column_is_stored(column))
            tsql_add(&parts, SQL_HASH_PART, "image",
                     tsql_fill(arena, image_of(column), "column", column->name, NULL), NULL);
    }
    return tsql_fill(arena, SQL_ROW_HASH, "parts", buffer_text(&parts), NULL);
}

static const char *among(Arena *arena, const Survey *survey, Rows keys) {
    return ms_statement_among(arena, survey->binding,
                              ms_incoming_inline(arena, (Incoming){survey->binding, true}, keys));
}

// The mirror applies the range itself. The server does too where it orders values the same way, and
// can read the bounds.
static const char *in_range(Arena *arena, const MsColumn *column, const Wire__Range *range) {
    Wire__Logical logical = ms_logical(column->type);
    if (ms_column_is_text(column) || logical == WIRE__LOGICAL__LOGICAL_BYTES ||
        logical == WIRE__LOGICAL__LOGICAL_FLOAT)
        return ALWAYS;
    const char *condition = NULL;
    Error *error = ms_range_condition(arena, range,
                                      arena_format(arena, "t.%s", tsql_name(arena, column->name)),
                                      column->type, &condition);
    condition = error ? ALWAYS : condition;
    error_free(error);
    return condition;
}

const char *ms_survey_select(Arena *arena, const Survey *survey, Wanted wanted) {
    const Binding *binding = survey->binding;
    const char *values = ms_columns_list(arena, survey->columns, "t");
    const char *condition = ALWAYS;
    if (survey->hashed)
        values = arena_format(arena, "%s, %s", values, hash(arena, survey));
    if (wanted.keys.count > 0)
        condition = among(arena, survey, wanted.keys);
    else if (wanted.range)
        condition = in_range(arena, survey->columns.items[wanted.column], wanted.range);
    return tsql_fill(arena, SQL_SELECT_ROWS, "values", values, "live", binding->live, "young",
                     binding->young, "kept", survey->kept, "table", binding->layout.name, "own",
                     binding->own, "wanted", condition, NULL);
}

const char *ms_survey_any_kept(Arena *arena, const char *stream, const char *table) {
    return tsql_fill(arena, SQL_ANY_KEPT, "stream", stream, "table", table, NULL);
}

const char *ms_survey_referred(Arena *arena, const Survey *survey, const Reference *reference,
                               Rows keys) {
    return for_rows(arena, survey, SQL_ANY_ROW,
                    arena_format(arena, "%s and %s", among(arena, survey, keys),
                                 ms_statement_referred(arena, reference, "")));
}

static void add_hash_of(Buffer *out, const Survey *survey, Span row) {
    SCOPED_BUFFER(value);
    field_decode(&value, row_field(row, survey->columns.count));
    ms_add_constant(out, (MsType){.kind = MS_VARBINARY, .size = HASH_SIZE}, buffer_span(&value));
}

// The key lets an index find the row, and spares the others their hash.
static void add_key_of(Arena *arena, Buffer *out, const Survey *survey, Span row) {
    Span key = row_prefix(row, survey->binding->source_key.count);
    if (!row_has_null(key)) {
        buffer_add_text(out, among(arena, survey, (Rows){&key, 1, false}));
        return;
    }
    size_t place = 0;
    while (!field_is_null(row_field(key, place)))
        place++;
    tsql_add(out, "t.{{column|name}} is null", "column", survey->columns.items[place]->name, NULL);
}

const char *ms_survey_delete_each(Arena *arena, const Survey *survey, Rows rows) {
    References children = survey->binding->layout.children;
    SCOPED_BUFFER(statements);
    for (size_t i = 0; i < rows.count; i++) {
        SCOPED_ARENA(scratch);
        SCOPED_BUFFER(condition);
        add_key_of(&scratch, &condition, survey, rows.items[i]);
        buffer_format(&condition, " and %s = ", hash(&scratch, survey));
        add_hash_of(&condition, survey, rows.items[i]);
        for (size_t j = 0; j < children.count; j++)
            buffer_format(&condition, " and not %s",
                          ms_statement_referred(&scratch, children.items[j], ""));
        buffer_add_text(&statements, for_rows(&scratch, survey, SQL_DELETE_ONE, condition.data));
    }
    buffer_add_text(&statements, SQL_TELL_GONE);
    return tsql_fill(arena, SQL_DELETE_EACH, "statements", statements.data, NULL);
}

const char *ms_survey_delete_alike(Arena *arena, const Survey *survey, Rows rows) {
    SCOPED_BUFFER(hashes);
    for (size_t i = 0; i < rows.count; i++) {
        buffer_add_text(&hashes, i > 0 ? ",\n(" : "(");
        add_hash_of(&hashes, survey, rows.items[i]);
        buffer_add_char(&hashes, ')');
    }
    return for_rows(arena, survey, SQL_DELETE_ROWS,
                    tsql_fill(arena, SQL_AMONG_HASHES, "hash", hash(arena, survey), "hashes",
                              buffer_text(&hashes), NULL));
}

const char *ms_survey_delete_all(Arena *arena, const Survey *survey) {
    return for_rows(arena, survey, SQL_DELETE_ROWS, ALWAYS);
}
