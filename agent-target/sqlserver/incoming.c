#include "agent-target/sqlserver/incoming.h"

#include "agent-target/sqlserver/incoming.sql.h"
#include "agent-target/sqlserver/transaction.h"
#include "common/rows.h"
#include "common/sqlserver/values.h"

#include <string.h>

#define LONGEST_NVARCHAR 4000

// Reused from field to field.
typedef struct {
    Buffer value;
    Buffer held;
} Scratch;

static void scratch_free(Scratch *scratch) {
    buffer_free(&scratch->value);
    buffer_free(&scratch->held);
}

static size_t field_count(Incoming incoming) {
    return incoming.keys ? incoming.binding->source_key.count : incoming.binding->fields.count;
}

static Span decoded(Buffer *buffer, Span field) {
    if (!field.data || !memchr(field.data, '\\', field.size))
        return field;
    buffer_cut(buffer, 0);
    field_decode(buffer, field);
    return buffer_span(buffer);
}

// Whether no other key of the source would be held the same way, as '7' and '07' are in an int, or
// 'a' and 'a ' in a char(3).
static bool keeps_spelling(const MsColumn *column, const Wire__Type *type, Span value, Span held) {
    if (type->logical == WIRE__LOGICAL__LOGICAL_PADDED_TEXT)
        return true;
    if (ms_logical(column->type) == WIRE__LOGICAL__LOGICAL_PADDED_TEXT)
        return value.size == 0 || value.data[value.size - 1] != ' ';
    return type->logical != WIRE__LOGICAL__LOGICAL_TEXT || span_equal(value, held);
}

static Error *refuse(const MsColumn *column, const char *reason, bool lossy_helps) {
    SCOPED_ARENA(arena);
    return error_new(ERROR_ROW, "the value for the column %s, of type %s, %s%s", column->name,
                     ms_type_sql(&arena, column->type), reason,
                     lossy_helps ? "; lossy = yes would let it in" : "");
}

static Error *hold(Scratch *scratch, Field how, bool key, bool lossy, Span field, Buffer *out) {
    Span value = decoded(&scratch->value, field);
    const char *reason = NULL;
    buffer_cut(&scratch->held, 0);
    MsFit fit = ms_hold(how.column->type, how.type, value, &scratch->held, &reason);
    if (fit == MS_REFUSED || (fit != MS_EXACT && (key || !lossy)))
        return refuse(how.column, reason, fit != MS_REFUSED && !key);
    if (key && !keeps_spelling(how.column, how.type, value, buffer_span(&scratch->held)))
        return refuse(how.column, "would lose what tells it from another key", false);
    field_encode(out, buffer_span(&scratch->held));
    return NULL;
}

Error *ms_incoming_hold_field(const MsColumn *column, const Wire__Type *type, bool key, bool lossy,
                              Span field, Buffer *out) {
    SCOPED(scratch_free) Scratch scratch = {0};
    return hold(&scratch, (Field){.column = column, .type = type}, key, lossy, field, out);
}

static Error *hold_row(Scratch *scratch, Incoming incoming, Span row, Buffer *out) {
    const Binding *binding = incoming.binding;
    size_t place = 0;
    for (size_t i = 0; i < field_count(incoming); i++) {
        Field how = binding->fields.items[i];
        Span field = {0};
        for (; place <= how.place; place++) {
            if (!row_next_field(&row, &field))
                return error_new(ERROR_ROW, "the row has no value for the column %s",
                                 how.column->name);
        }
        bool key = i < binding->source_key.count;
        if (i > 0)
            buffer_add_char(out, '\t');
        if (field_is_null(field) && key)
            return refuse(how.column, "is NULL, which a key cannot be", false);
        if (field_is_null(field))
            buffer_add_span(out, field);
        else
            TRY(hold(scratch, how, key, binding->mapping->lossy, field, out));
    }
    return NULL;
}

Error *ms_incoming_hold(Arena *arena, Incoming incoming, Rows rows, Rows *held) {
    SCOPED(scratch_free) Scratch scratch = {0};
    SCOPED_BUFFER(row);
    Span *items = ARENA_NEW(arena, Span, rows.count);
    for (size_t i = 0; i < rows.count; i++) {
        buffer_cut(&row, 0);
        TRY(hold_row(&scratch, incoming, rows.items[i], &row));
        items[i] = (Span){arena_copy(arena, buffer_text(&row), row.size), row.size};
    }
    *held = (Rows){items, rows.count, rows.sliced};
    return NULL;
}

// All text travels as nvarchar, so that only the column's own code page is involved.
static MsType carrier(const MsColumn *column) {
    MsType type = ms_type_plain(column->type);
    if (!ms_column_is_text(column))
        return type;
    return (MsType){.kind = MS_NVARCHAR, .size = type.size <= LONGEST_NVARCHAR ? type.size : 0};
}

static const char *projection(Arena *arena, Incoming incoming) {
    const Binding *binding = incoming.binding;
    SCOPED_BUFFER(list);
    for (size_t i = 0; i < field_count(incoming); i++) {
        const MsColumn *column = binding->fields.items[i].column;
        const char *value = arena_format(arena, "v.c%zu", i);
        buffer_separate(&list, ", ");
        buffer_format(&list, "%s as %s",
                      ms_column_is_text(column) ? ms_column_cast(arena, column, value) : value,
                      tsql_name(arena, column->name));
    }
    for (size_t i = 0; i < binding->constants.count; i++)
        buffer_format(&list, ", %s as %s", binding->constants.items[i].value,
                      tsql_name(arena, binding->constants.items[i].column->name));
    return arena_text(arena, buffer_text(&list));
}

// A column of nothing but NULL would be an int, so the first row's have their types.
static void add_values(Arena *arena, Buffer *out, Incoming incoming, Span row, bool first) {
    SCOPED_BUFFER(value);
    buffer_add_text(out, first ? "(" : ",\n(");
    Span field = {0};
    for (size_t i = 0; i < field_count(incoming) && row_next_field(&row, &field); i++) {
        const MsColumn *column = incoming.binding->fields.items[i].column;
        if (i > 0)
            buffer_add_char(out, ',');
        if (!field_is_null(field))
            ms_add_constant(out, carrier(column), decoded(&value, field));
        else if (first)
            buffer_format(out, "cast(null as %s)", ms_type_sql(arena, carrier(column)));
        else
            buffer_add_text(out, "null");
    }
    buffer_add_char(out, ')');
}

const char *ms_incoming_inline(Arena *arena, Incoming incoming, Rows held) {
    SCOPED_BUFFER(rows);
    SCOPED_BUFFER(names);
    for (size_t i = 0; i < held.count; i++)
        add_values(arena, &rows, incoming, held.items[i], i == 0);
    for (size_t i = 0; i < field_count(incoming); i++)
        buffer_format(&names, "%sc%zu", i > 0 ? ", " : "", i);
    return tsql_fill(arena, SQL_INLINE, "projection", projection(arena, incoming), "rows",
                     buffer_text(&rows), "names", buffer_text(&names), NULL);
}

const char *ms_incoming_staged(Arena *arena, Incoming incoming, const char *staging,
                               const char *more) {
    return tsql_fill(arena, SQL_STAGED, "projection", projection(arena, incoming), "more", more,
                     "staging", staging, NULL);
}

void ms_incoming_create(Destination *destination, Incoming incoming, const char *staging,
                        const char *more) {
    SCOPED_ARENA(arena);
    SCOPED_BUFFER(columns);
    for (size_t i = 0; i < field_count(incoming); i++)
        buffer_format(&columns, "%sc%zu %s null", i > 0 ? ", " : "", i,
                      ms_type_sql(&arena, carrier(incoming.binding->fields.items[i].column)));
    ms_queue(destination, tsql_fill(&arena, SQL_CREATE_STAGING, "staging", staging, "columns",
                                    buffer_text(&columns), "more", more, NULL));
}

Error *ms_incoming_stage(Destination *destination, Incoming incoming, const char *staging,
                         size_t more_count, Rows held) {
    SCOPED_ARENA(arena);
    size_t count = field_count(incoming);
    MsType *types = ARENA_NEW(&arena, MsType, count + more_count);
    for (size_t i = 0; i < count + more_count; i++)
        types[i] = i < count ? carrier(incoming.binding->fields.items[i].column)
                             : (MsType){.kind = MS_INT};
    return ms_copy(destination, staging, types, count + more_count, held);
}

void ms_incoming_drop(Destination *destination, const char *staging) {
    SCOPED_ARENA(arena);
    ms_queue(destination, tsql_fill(&arena, SQL_DROP_STAGING, "staging", staging, NULL));
}
