#include "agent-target/kafka/encoder.h"

#include "agent-target/kafka/connect.h"
#include "agent-target/kafka/values.h"
#include "common/clock.h"
#include "common/rows.h"

#include <stdlib.h>
#include <string.h>

#define NO_FIELD SIZE_MAX

static const Span NULL_FIELD = {"\\N", 2};

typedef struct {
    const Wire__Column *column;
    Span label; // "name":
    Span value;
} Field;

struct Encoder {
    Arena arena;
    Publishing format;
    Wire__Table shape;
    Field *fields;  // by the shape
    Field **listed; // in the order of the source table's columns
    size_t *places; // of each of the mapping's columns among the fields, or NO_FIELD
    size_t place_count;
    size_t row_key_columns; // of the mapping
    Span source;            // the field for source_column, or without data
    bool has_flag;

    // The parts of Debezium's records that never change.
    Buffer key_head;
    Buffer value_head;
    Buffer origin;
};

static void add_field(Encoder *encoder, const char *name, const Wire__Type *type,
                      uint32_t ordinal) {
    Arena *arena = &encoder->arena;
    Wire__Column *column = wire_new(arena, &wire__column__descriptor);
    size_t place = encoder->shape.n_columns++;
    column->id = (uint32_t)place + 1;
    column->name = arena_text(arena, name);
    column->type = wire_copy(arena, &type->base);
    column->ordinal = ordinal;
    encoder->shape.columns[place] = column;
    SCOPED_BUFFER(label);
    json_add_string(&label, span_of(name));
    buffer_add_char(&label, ':');
    encoder->fields[place] = (Field){column, {arena_text(arena, label.data), label.size}, {0}};
    encoder->listed[place] = &encoder->fields[place];
}

static void add_own_field(Encoder *encoder, const char *name, Wire__Logical logical) {
    Wire__Type type = WIRE__TYPE__INIT;
    type.logical = logical;
    type.name = logical == WIRE__LOGICAL__LOGICAL_TEXT ? "text" : "boolean";
    type.modifier = -1;
    add_field(encoder, name, &type, UINT32_MAX);
}

static void add_columns(Encoder *encoder, const Mapping *mapping, size_t first, size_t end) {
    for (size_t i = first; i < end; i++) {
        const Wire__Column *column = mapping->shape->columns[i];
        encoder->places[i] = mapping->columns[i] ? encoder->shape.n_columns : NO_FIELD;
        if (mapping->columns[i])
            add_field(encoder, mapping->columns[i], column->type, column->ordinal);
    }
}

static int compare_ordinals(const void *a, const void *b) {
    const Wire__Column *first = (*(Field *const *)a)->column;
    const Wire__Column *second = (*(Field *const *)b)->column;
    if (first->ordinal != second->ordinal)
        return first->ordinal < second->ordinal ? -1 : 1;
    return first->id < second->id ? -1 : 1;
}

static void lay_out(Encoder *encoder, const Mapping *mapping) {
    Arena *arena = &encoder->arena;
    size_t count = encoder->place_count = mapping->shape->n_columns;
    encoder->row_key_columns = mapping->shape->key_columns;
    encoder->places = ARENA_NEW(arena, size_t, count);
    encoder->shape.columns = ARENA_NEW(arena, Wire__Column *, count + 2);
    encoder->fields = ARENA_NEW(arena, Field, count + 2);
    encoder->listed = ARENA_NEW(arena, Field *, count + 2);

    add_columns(encoder, mapping, 0, encoder->row_key_columns);
    if (mapping->source_column) {
        SCOPED_BUFFER(source);
        field_encode(&source, span_of(mapping->source));
        encoder->source = span_of(arena_text(arena, buffer_text(&source)));
        add_own_field(encoder, mapping->source_column, WIRE__LOGICAL__LOGICAL_TEXT);
    }
    encoder->shape.key_columns = (uint32_t)encoder->shape.n_columns;
    add_columns(encoder, mapping, encoder->row_key_columns, count);
    encoder->has_flag = mapping->deleted_column != NULL;
    if (encoder->has_flag)
        add_own_field(encoder, mapping->deleted_column, WIRE__LOGICAL__LOGICAL_BOOLEAN);
    qsort(encoder->listed, encoder->shape.n_columns, sizeof(Field *), compare_ordinals);
}

// Without its closing brace. Only the key is required, since a delete has nothing else.
static void open_struct(const Encoder *encoder, bool is_key, const char *topic, Buffer *out) {
    size_t key_columns = encoder->shape.key_columns;
    buffer_add_text(out, "{\"type\":\"struct\",\"fields\":[");
    for (size_t i = 0; i < (is_key ? key_columns : encoder->shape.n_columns); i++) {
        const Field *field = is_key ? &encoder->fields[i] : encoder->listed[i];
        buffer_add_text(out, i > 0 ? ",{" : "{");
        connect_add_schema(out, field->column->type);
        buffer_format(out, ",\"optional\":%s,\"field\":%.*s}",
                      field->column->id > key_columns ? "true" : "false",
                      (int)field->label.size - 1, field->label.data);
    }
    buffer_format(out, "],\"optional\":%s,\"name\":\"%s.%s\"", is_key ? "false" : "true", topic,
                  is_key ? "Key" : "Value");
}

#define STRING_FIELD(name) "{\"type\":\"string\",\"optional\":false,\"field\":\"" name "\"}"

// clang-format off
static const char ENVELOPE_REST[] =
    "{\"type\":\"struct\",\"fields\":["
        STRING_FIELD("connector") "," STRING_FIELD("name") ","
        STRING_FIELD("schema") "," STRING_FIELD("table")
    "],\"optional\":false,\"name\":\"rowcast.Source\",\"field\":\"source\"},"
    STRING_FIELD("op") ","
    "{\"type\":\"int64\",\"optional\":true,\"field\":\"ts_ms\"}],\"optional\":false";
// clang-format on

static void describe(Encoder *encoder, const Mapping *mapping, const char *topic) {
    buffer_add_text(&encoder->key_head, "{\"schema\":");
    open_struct(encoder, true, topic, &encoder->key_head);
    buffer_add_text(&encoder->key_head, "},\"payload\":");

    Buffer *head = &encoder->value_head;
    buffer_add_text(head, "{\"schema\":{\"type\":\"struct\",\"fields\":[");
    open_struct(encoder, false, topic, head);
    buffer_add_text(head, ",\"field\":\"before\"},");
    open_struct(encoder, false, topic, head);
    buffer_format(head,
                  ",\"field\":\"after\"},%s,\"name\":\"%s.Envelope\"},\"payload\":", ENVELOPE_REST,
                  topic);

    Buffer *origin = &encoder->origin;
    buffer_add_text(origin, ",\"source\":{\"connector\":\"rowcast\",\"name\":");
    json_add_string(origin, span_of(mapping->source));
    buffer_add_text(origin, ",\"schema\":");
    json_add_string(origin, span_of(mapping->schema));
    buffer_add_text(origin, ",\"table\":");
    json_add_string(origin, span_of(mapping->table));
    buffer_add_text(origin, "},\"op\":\"");
}

Encoder *encoder_new(const Mapping *mapping, Publishing format, const char *topic) {
    Encoder *encoder = memory_new(sizeof *encoder);
    encoder->format = format;
    encoder->shape = (Wire__Table)WIRE__TABLE__INIT;
    lay_out(encoder, mapping);
    if (format == PUBLISH_DEBEZIUM)
        describe(encoder, mapping, topic);
    return encoder;
}

void encoder_free(Encoder *encoder) {
    if (!encoder)
        return;
    buffer_free(&encoder->key_head);
    buffer_free(&encoder->value_head);
    buffer_free(&encoder->origin);
    arena_free(&encoder->arena);
    free(encoder);
}

Publishing encoder_format(const Encoder *encoder) {
    return encoder->format;
}

const Wire__Table *encoder_shape(const Encoder *encoder) {
    return &encoder->shape;
}

void encoder_add_held_key(const Encoder *encoder, Span key, Buffer *out) {
    buffer_add_span(out, key);
    if (!encoder->source.data)
        return;
    buffer_add_char(out, '\t');
    buffer_add_span(out, encoder->source);
}

bool encoder_is_own(const Encoder *encoder, Span held) {
    return !encoder->source.data ||
           span_equal(row_field(held, encoder->row_key_columns), encoder->source);
}

bool encoder_is_flagged(const Encoder *encoder, Span held) {
    return encoder->has_flag &&
           span_equal(row_field(held, encoder->shape.n_columns - 1), span_of("t"));
}

static void set_own_fields(Encoder *encoder, bool deleted) {
    if (encoder->source.data)
        encoder->fields[encoder->row_key_columns].value = encoder->source;
    if (encoder->has_flag)
        encoder->fields[encoder->shape.n_columns - 1].value = span_of(deleted ? "t" : "f");
}

void encoder_take_row(Encoder *encoder, Span row) {
    for (size_t i = 0; i < encoder->place_count; i++) {
        Span value = NULL_FIELD;
        row_next_field(&row, &value);
        if (encoder->places[i] != NO_FIELD)
            encoder->fields[encoder->places[i]].value = value;
    }
    set_own_fields(encoder, false);
}

void encoder_take_flagged(Encoder *encoder, Span held) {
    for (size_t i = 0; i < encoder->shape.n_columns; i++) {
        encoder->fields[i].value = NULL_FIELD;
        row_next_field(&held, &encoder->fields[i].value);
    }
    set_own_fields(encoder, true);
}

void encoder_take_key(Encoder *encoder, Span key) {
    encoder_take_flagged(encoder, row_prefix(key, encoder->row_key_columns));
}

static Error *add_present(const Encoder *encoder, const Wire__Column *column, Span value,
                          Buffer *out) {
    SCOPED_BUFFER(decoded);
    if (memchr(value.data, '\\', value.size)) {
        field_decode(&decoded, value);
        value = buffer_span(&decoded);
    }
    Error *error = encoder->format == PUBLISH_JSON ? json_add_value(out, column->type, value)
                                                   : connect_add_value(out, column->type, value);
    return error ? error_context(error, "column %s", column->name) : NULL;
}

Error *encoder_try(const Encoder *encoder, size_t place, Span field) {
    SCOPED_BUFFER(out);
    return add_present(encoder, encoder->shape.columns[place], field, &out);
}

static Error *add_value(const Encoder *encoder, const Field *field, Buffer *out) {
    const Wire__Column *column = field->column;
    buffer_add_span(out, field->label);
    if (!field_is_null(field->value))
        return add_present(encoder, column, field->value, out);
    if (encoder->format == PUBLISH_DEBEZIUM && column->id <= encoder->shape.key_columns)
        return error_new(ERROR_ROW, "column %s: a key cannot be null", column->name);
    buffer_add_text(out, "null");
    return NULL;
}

static Error *add_object(const Encoder *encoder, bool is_key, Buffer *out) {
    for (size_t i = 0; i < (is_key ? encoder->shape.key_columns : encoder->shape.n_columns); i++) {
        buffer_add_char(out, i > 0 ? ',' : '{');
        TRY(add_value(encoder, is_key ? &encoder->fields[i] : encoder->listed[i], out));
    }
    buffer_add_char(out, '}');
    return NULL;
}

Error *encoder_key(const Encoder *encoder, Buffer *out) {
    buffer_cut(out, 0);
    buffer_add_span(out, buffer_span(&encoder->key_head));
    TRY(add_object(encoder, true, out));
    if (encoder->format == PUBLISH_DEBEZIUM)
        buffer_add_char(out, '}');
    return NULL;
}

Error *encoder_value(const Encoder *encoder, Change change, Buffer *out) {
    buffer_cut(out, 0);
    if (encoder->format == PUBLISH_JSON)
        return add_object(encoder, false, out);
    buffer_add_span(out, buffer_span(&encoder->value_head));
    buffer_add_text(out, change == CHANGE_DELETE ? "{\"before\":" : "{\"before\":null,\"after\":");
    TRY(add_object(encoder, false, out));
    if (change == CHANGE_DELETE)
        buffer_add_text(out, ",\"after\":null");
    buffer_add_span(out, buffer_span(&encoder->origin));
    buffer_add_char(out, (char)change);
    buffer_add_text(out, "\",\"ts_ms\":");
    buffer_add_number(out, (uint64_t)(clock_wall() / MILLISECOND));
    buffer_add_text(out, "}}");
    return NULL;
}

static bool same_schema(const Wire__Type *a, const Wire__Type *b) {
    SCOPED_BUFFER(first);
    SCOPED_BUFFER(second);
    connect_add_schema(&first, a);
    connect_add_schema(&second, b);
    return span_equal(buffer_span(&first), buffer_span(&second));
}

// A key's bytes include its schema in Debezium's format.
static bool keeps_column(const Mapping *mapping, size_t place, const Mapping *earlier,
                         size_t earlier_place, Publishing format) {
    const Wire__Type *type = mapping->shape->columns[place]->type;
    const Wire__Type *earlier_type = earlier->shape->columns[earlier_place]->type;
    if (strcmp(mapping->columns[place], earlier->columns[earlier_place]) != 0 ||
        type->logical != earlier_type->logical)
        return false;
    if (earlier_place >= earlier->shape->key_columns)
        return true;
    return place == earlier_place && (format == PUBLISH_JSON || same_schema(type, earlier_type));
}

bool encoder_extends(const Mapping *mapping, const Mapping *earlier, Publishing format) {
    size_t lost = 0;
    for (size_t i = 0; i < earlier->shape->n_columns; i++)
        lost += earlier->columns[i] != NULL;
    for (size_t i = 0; i < mapping->shape->n_columns; i++) {
        int place = mapping->columns[i] ? mapping_earlier_column(mapping, i, earlier) : -1;
        if (place < 0)
            continue;
        if (!earlier->columns[place] || !keeps_column(mapping, i, earlier, (size_t)place, format))
            return false;
        lost--;
    }
    return lost == 0 && mapping->shape->key_columns == earlier->shape->key_columns &&
           !mapping->source_column == !earlier->source_column &&
           mapping->delete_mode == earlier->delete_mode;
}
