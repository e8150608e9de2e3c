#include "agent-target/postgres/binding.h"

#include "agent-target/postgres/takeover.h"
#include "agent-target/postgres/values.h"
#include "agent-target/relational.h"

#include <inttypes.h>

static Error *find_column(const Binding *binding, const char *name, Column **column) {
    *column = columns_find(binding->layout.columns, name);
    if (*column || !name)
        return NULL;
    return relational_missing_column(binding->mapping, name);
}

static void add_field(Binding *binding, Column *column, const Wire__Type *type, int place,
                      const char *text) {
    Arena *arena = &binding->arena;
    const Mapping *mapping = binding->mapping;
    Field field = {column, place, value_cast(arena, column, type, text),
                   .plain = value_is_plain(column, type),
                   .key = place < (int)mapping->shape->key_columns};
    if (!field.plain && (field.key || !mapping->lossy))
        field.check = value_check(arena, column, type, field.key, text);
    VECTOR_ADD(arena, binding->fields, field);
    if (field.key)
        VECTOR_ADD(arena, binding->key, column);
    if (column->generated)
        return;
    VECTOR_ADD(arena, binding->inserted, column);
    if (field.key && !(column->spelled && mapping_keeps_deleted_rows(mapping)))
        return;
    if (column->always_identity) {
        VECTOR_ADD(arena, binding->identities, column);
    } else {
        VECTOR_ADD(arena, binding->updated, column);
        VECTOR_ADD(arena, binding->compared, column);
    }
}

static Error *bind_source_columns(Binding *binding) {
    const Mapping *mapping = binding->mapping;
    Column *column = NULL;
    for (size_t i = 0; i < mapping->shape->n_columns; i++) {
        TRY(find_column(binding, mapping->columns[i], &column));
        if (column)
            add_field(binding, column, mapping->shape->columns[i]->type, (int)i,
                      arena_format(&binding->arena, "i.c%zu", i));
    }
    binding->source_key = binding->key;
    TRY(find_column(binding, mapping->source_column, &column));
    binding->source = column;
    Wire__Type text = WIRE__TYPE__INIT;
    text.schema = "pg_catalog";
    text.name = "text";
    text.modifier = -1;
    const char *name = sql_fill(&binding->arena, "{{name|literal}}", "name", mapping->source, NULL);
    if (column)
        add_field(binding, column, &text, -1, name);
    binding->own =
        column ? arena_format(&binding->arena, "t.%s::text = %s", column->sql, name) : "true";
    return NULL;
}

// 0 and 1 can be read as a boolean, a number or a bit.
const char *binding_flag(Arena *arena, const Binding *binding, bool deleted) {
    return arena_format(arena, "'%d'::%s", deleted, binding->flag->type);
}

static void add_own(Binding *binding, Column *column, const char *value) {
    VECTOR_ADD(&binding->arena, binding->fields, (Field){column, -1, .value = value});
    VECTOR_ADD(&binding->arena, binding->inserted, column);
}

static Error *bind_own_columns(Binding *binding) {
    Arena *arena = &binding->arena;
    Column *column = NULL;
    TRY(find_column(binding, binding->mapping->deleted_column, &column));
    binding->flag = column;
    if (column) {
        add_own(binding, column, binding_flag(arena, binding, false));
        VECTOR_ADD(arena, binding->updated, column);
        VECTOR_ADD(arena, binding->compared, column);
    }
    TRY(find_column(binding, binding->mapping->inserted_at_column, &column));
    if (column)
        add_own(binding, column, arena_format(arena, "now()::%s", column->type));
    TRY(find_column(binding, binding->mapping->changed_at_column, &column));
    binding->changed_at = column;
    if (column) {
        add_own(binding, column, arena_format(arena, "now()::%s", column->type));
        VECTOR_ADD(arena, binding->updated, column);
    }
    return NULL;
}

// "= any (array[x])" can use an index but no hash or merge join. So the planner's only choice is
// to look each key up, whatever its statistics say.
static const char *equal_keys(Binding *binding) {
    Arena *arena = &binding->arena;
    SCOPED_BUFFER(condition);
    for (size_t i = 0; i < binding->key.count; i++) {
        const Column *column = binding->key.items[i];
        bool pinned = binding->index.indexed && !column->capacity.array;
        buffer_separate(&condition, " and ");
        sql_add(&condition,
                pinned ? "{{t}} {{equals}} any (array[{{s}}])" : "{{t}} {{equals}} {{s}}", "t",
                column_operand(arena, column, "t"), "equals", column->equals, "s",
                column_operand(arena, column, "s"), NULL);
    }
    return arena_text(arena, buffer_text(&condition));
}

static Error *bind_conditions(Binding *binding, uint64_t table) {
    Arena *arena = &binding->arena;
    const Mapping *mapping = binding->mapping;
    const char *equal = equal_keys(binding);
    binding->exact_match =
        arena_format(arena, "%s and %s", equal, columns_spelt_alike(arena, binding->key));
    binding->upsert_match =
        mapping_keeps_deleted_rows(mapping)
            ? arena_format(arena, "%s and %s", equal, takeover_condition(binding, table))
            : binding->exact_match;
    binding->young = "true";
    binding->deletable = binding->flag && !mapping->overwrites
                             ? arena_format(arena, "t.%s is distinct from %s", binding->flag->sql,
                                            binding_flag(arena, binding, true))
                             : "true";
    if (!mapping->age_column)
        return NULL;
    const Column *age = columns_find(binding->layout.columns, mapping->age_column);
    if (!age)
        return error_hint(error_new(ERROR_OPERATOR, "it has no column %s", mapping->age_column),
                          "set age_column to one of its date or timestamp columns");
    binding->young =
        arena_format(arena, "(t.%s < now() - interval '1 us' * %" PRId64 ") is not true", age->sql,
                     mapping->keep_older_than);
    binding->deletable = arena_format(arena, "%s and %s", binding->deletable, binding->young);
    return NULL;
}

static Error *read_layout(Destination *destination, Table *table, Binding *binding) {
    Arena *arena = &binding->arena;
    const char *oid = NULL;
    const char *stamp = NULL;
    TRY(layout_find(destination, table->mapping, arena, &oid));
    if (!oid)
        return error_new(ERROR_RETRY, "it was dropped while its definition was read");
    // The stamp comes first, so that it cannot vouch for a layout that is older.
    TRY(layout_read_stamp(destination, oid, arena, &table->rank, &stamp));
    TRY(layout_read(destination, oid, arena, &binding->layout));
    binding->expectation =
        sql_fill(arena, "rowcast.expect_layout({{table|literal}}, {{stamp|literal}})", "table",
                 binding->layout.relation.name, "stamp", stamp, NULL);
    return layout_read_references(destination, arena, &binding->layout);
}

static void clean(Binding *binding) {
    arena_free(&binding->arena);
}

void binding_forget(Destination *destination, Table *table) {
    bindings_forget(&destination->bindings, table);
}

Error *binding_read(Destination *destination, Table *table) {
    Binding *binding = bindings_renew(&destination->bindings, table, sizeof *binding, clean);
    binding->mapping = table->mapping;
    TRY(read_layout(destination, table, binding));
    TRY(bind_source_columns(binding));
    TRY(bind_own_columns(binding));
    TRY(layout_read_key_index(destination, binding->layout.relation.oid, binding->source_key,
                              binding->source, &binding->index));
    TRY(bind_conditions(binding, table->id));

    table->key_indexed = binding->index.indexed;
    table->scaled_key = 0;
    for (size_t i = 0; i < binding->source_key.count; i++) {
        if (value_loses_scale(binding->source_key.items[i],
                              table->mapping->shape->columns[i]->type))
            table->scaled_key |= table_key_bit(i);
    }
    table->solitary = binding->layout.parents.count + binding->layout.children.count == 0;
    table->referred = binding->layout.children.count > 0;
    table->guarded = false;
    for (size_t i = 0; i < binding->layout.children.count; i++) {
        Reference *reference = binding->layout.children.items[i];
        reference->protected |= table->mapping->overwrites;
        table->guarded |= reference->protected;
    }
    table->guarded &= table->mapping->delete_mode == DELETE_HARD;
    table->inspected = true;
    return NULL;
}
