#include "common/wire.h"

#include "common/utf8.h"

#include <stdalign.h>
#include <string.h>
#include <xxhash.h>

#define MOST_TYPES 1000 // of one table; a target follows them from one to the next on its stack

void wire_pack(Buffer *out, const ProtobufCMessage *message) {
    char *room = buffer_extend(out, protobuf_c_message_get_packed_size(message));
    protobuf_c_message_pack(message, (uint8_t *)room);
}

typedef struct {
    Arena *arena;
    size_t room;
} Budget;

static void *allocate(void *context, size_t size) {
    Budget *budget = context;
    size_t cost = MAX(size, alignof(max_align_t));
    budget->room -= MIN(cost, budget->room);
    return budget->room > 0 ? arena_bytes(budget->arena, size) : NULL;
}

static void keep(void *context, void *block) {
    (void)context;
    (void)block;
}

void *wire_unpack_within(Arena *arena, const ProtobufCMessageDescriptor *descriptor, Span bytes,
                         size_t *room) {
    Budget budget = {arena, *room};
    ProtobufCAllocator allocator = {allocate, keep, &budget};
    void *message =
        protobuf_c_message_unpack(descriptor, &allocator, bytes.size, (const uint8_t *)bytes.data);
    *room = budget.room;
    return budget.room > 0 ? message : NULL;
}

void *wire_unpack(Arena *arena, const ProtobufCMessageDescriptor *descriptor, Span bytes) {
    return wire_unpack_within(arena, descriptor, bytes, &(size_t){SIZE_MAX});
}

size_t wire_weight(const ProtobufCMessage *message) {
    SCOPED_ARENA(arena);
    SCOPED_BUFFER(packed);
    wire_pack(&packed, message);
    size_t room = SIZE_MAX;
    wire_unpack_within(&arena, message->descriptor, buffer_span(&packed), &room);
    return SIZE_MAX - room;
}

void *wire_copy(Arena *arena, const ProtobufCMessage *message) {
    SCOPED_BUFFER(packed);
    wire_pack(&packed, message);
    return wire_unpack(arena, message->descriptor, buffer_span(&packed));
}

void *wire_new(Arena *arena, const ProtobufCMessageDescriptor *descriptor) {
    void *message = arena_bytes(arena, descriptor->sizeof_message);
    protobuf_c_message_init(descriptor, message);
    return message;
}

uint64_t wire_digest(const ProtobufCMessage *message) {
    SCOPED_BUFFER(packed);
    wire_pack(&packed, message);
    return XXH3_64bits(packed.data, packed.size);
}

Span wire_span(ProtobufCBinaryData bytes) {
    return (Span){bytes.len ? (const char *)bytes.data : "", bytes.len};
}

ProtobufCBinaryData wire_bytes(Span span) {
    return (ProtobufCBinaryData){span.size, (uint8_t *)span.data};
}

_Static_assert((int)WIRE__PROBLEM__CLASS__BUG == (int)ERROR_BUG, "the classes have the same order");

Wire__Problem *wire_problem(Arena *arena, const Error *error, const char *table) {
    Wire__Problem *problem = wire_new(arena, &wire__problem__descriptor);
    problem->class_ = (Wire__Problem__Class)(error->class > ERROR_BUG ? ERROR_RETRY : error->class);
    problem->message = arena_text(arena, error->message);
    problem->hint = arena_text(arena, error->hint ? error->hint : "");
    problem->table = arena_text(arena, table ? table : "");
    problem->has_values = error->has_values;
    return problem;
}

Error *wire_error(const Wire__Problem *problem) {
    bool known = (unsigned)problem->class_ <= ERROR_BUG;
    Error *error =
        error_new(known ? (ErrorClass)problem->class_ : ERROR_BUG, "%s", problem->message);
    error->has_values = problem->has_values;
    return problem->hint[0] ? error_hint(error, "%s", problem->hint) : error;
}

static bool definition_is_whole(const Wire__TypeDefinition *type) {
    if (type->kind == WIRE__TYPE_DEFINITION__KIND__ENUM)
        return type->n_parts == 0;
    if (type->kind == WIRE__TYPE_DEFINITION__KIND__COMPOSITE)
        return type->n_parts == type->n_labels;
    return type->n_parts == 1;
}

static bool table_is_whole(const Wire__Table *table) {
    if (table->id == 0 || table->id > INT64_MAX || !table->name[0])
        return false;
    if (table->key_columns > table->n_columns)
        return false;
    bool whole = table->removed || table->key_columns > 0;
    for (size_t i = 0; i < table->n_columns; i++)
        whole = whole && table->columns[i]->type && table->columns[i]->name[0];
    for (size_t i = 0; i < table->n_types; i++)
        whole = whole && definition_is_whole(table->types[i]);
    for (size_t i = 0; i < table->n_indexes; i++)
        whole = whole && table->indexes[i]->n_columns == table->indexes[i]->n_descending;
    return whole;
}

// The values of a field that holds pointers.
static void *const *values_of(const ProtobufCMessage *message,
                              const ProtobufCFieldDescriptor *field, size_t *count) {
    const char *base = (const char *)message;
    void *const *member = (void *const *)(const void *)(base + field->offset);
    bool repeated = field->label == PROTOBUF_C_LABEL_REPEATED;
    *count = repeated ? *(const size_t *)(const void *)(base + field->quantifier_offset)
                      : *member != NULL;
    return repeated ? *member : member;
}

// Bytes that are no character could take a closing quote with them, when a driver recodes a
// statement.
// NOLINTNEXTLINE(misc-no-recursion): no part of a shape can hold itself.
static bool names_are_sound(const ProtobufCMessage *message) {
    bool sound = true;
    for (size_t i = 0; i < message->descriptor->n_fields; i++) {
        const ProtobufCFieldDescriptor *field = &message->descriptor->fields[i];
        if (field->type != PROTOBUF_C_TYPE_STRING && field->type != PROTOBUF_C_TYPE_MESSAGE)
            continue;
        size_t count = 0;
        void *const *values = values_of(message, field, &count);
        for (size_t j = 0; sound && j < count; j++)
            sound = field->type == PROTOBUF_C_TYPE_MESSAGE
                        ? names_are_sound(values[j])
                        : strlen(values[j]) <= WIRE_MAX_NAME && utf8_is_valid(span_of(values[j]));
    }
    return sound;
}

Error *wire_check_table(const Wire__Table *table) {
    if (table && (table->n_columns > WIRE_MAX_COLUMNS || table->n_types > MOST_TYPES))
        return error_new(ERROR_OPERATOR,
                         "table %.100s has more than %d columns or %d user-defined types",
                         table->name, WIRE_MAX_COLUMNS, MOST_TYPES);
    if (!table || !table_is_whole(table))
        return error_new(ERROR_BUG, "the shape of table %.100s is malformed",
                         table ? table->name : "?");
    if (!names_are_sound(&table->base))
        return error_new(ERROR_OPERATOR,
                         "table %.100s has a name that is not UTF-8, or is longer than %d bytes",
                         table->name, WIRE_MAX_NAME);
    return NULL;
}
