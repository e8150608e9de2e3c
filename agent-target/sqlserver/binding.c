#include "agent-target/sqlserver/binding.h"

#include "agent-target/relational.h"
#include "common/clock.h"

#include <inttypes.h>

#define DAY (86400 * SECOND)
#define LONGEST_AGE_DAYS 90000 // the oldest datetime is a little older

static Error *find_column(const Destination *destination, const Binding *binding, const char *name,
                          const MsColumn **column) {
    *column = ms_layout_column(destination, binding->layout.table, name);
    if (*column || !name)
        return NULL;
    return relational_missing_column(binding->mapping, name);
}

static Error *add_field(Binding *binding, const MsColumn *column, size_t place) {
    Arena *arena = &binding->arena;
    const Wire__Type *type = binding->mapping->shape->columns[place]->type;
    bool key = place < binding->mapping->shape->key_columns;
    if (!key && !ms_column_is_stored(column))
        return NULL;
    if (!ms_type_takes(column->type, type))
        return error_hint(
            error_new(ERROR_OPERATOR,
                      "the column %s has the type %s, which cannot take the source's %s",
                      column->name, column->type_name, type->name),
            "give it a type that can, such as nvarchar(max), or list it in exclude_columns");
    VECTOR_ADD(arena, binding->fields, (Field){column, type, place});
    if (key) {
        VECTOR_ADD(arena, binding->key, column);
        VECTOR_ADD(arena, binding->source_key, column);
    }
    if (ms_column_is_stored(column))
        VECTOR_ADD(arena, binding->inserted, column);
    if (column->identity) {
        binding->identity = column;
    } else if (!key) {
        VECTOR_ADD(arena, binding->updated, column);
        VECTOR_ADD(arena, binding->compared, column);
    }
    return NULL;
}

static Error *bind_fields(const Destination *destination, Binding *binding) {
    for (size_t place = 0; place < binding->mapping->shape->n_columns; place++) {
        const MsColumn *column = NULL;
        TRY(find_column(destination, binding, binding->mapping->columns[place], &column));
        if (column)
            TRY(add_field(binding, column, place));
    }
    return NULL;
}

// 0 and 1 can be read as a bit, a number or text.
const char *ms_binding_flag(Arena *arena, const Binding *binding, bool deleted) {
    return ms_column_cast(arena, binding->flag, deleted ? "N'1'" : "N'0'");
}

const char *ms_binding_own(Arena *arena, const MsColumn *column, const char *source) {
    return tsql_fill(arena,
                     "t.{{column|name}} is not null and cast(t.{{column|name}} as nvarchar(4000)) "
                     "collate Latin1_General_BIN2 = {{source|literal}}",
                     "column", column->name, "source", source, NULL);
}

static void add_constant(Binding *binding, const MsColumn *column, const char *value) {
    VECTOR_ADD(&binding->arena, binding->constants, (Constant){column, value});
    VECTOR_ADD(&binding->arena, binding->inserted, column);
}

static Error *bind_source(const Destination *destination, Binding *binding) {
    Arena *arena = &binding->arena;
    const char *name = binding->mapping->source;
    TRY(find_column(destination, binding, binding->mapping->source_column, &binding->source));
    const MsColumn *column = binding->source;
    binding->own = column ? ms_binding_own(arena, column, name) : "1 = 1";
    if (!column)
        return NULL;
    if (!column->collation || (column->type.size > 0 && column->type.size < span_of(name).size))
        return error_hint(error_new(ERROR_OPERATOR,
                                    "the column %s cannot hold the source's name %s", column->name,
                                    name),
                          "give it a text type that is long enough");
    add_constant(
        binding, column,
        ms_column_cast(arena, column, tsql_fill(arena, "{{name|literal}}", "name", name, NULL)));
    VECTOR_ADD(arena, binding->key, column);
    return NULL;
}

static Error *bind_own_columns(const Destination *destination, Binding *binding) {
    Arena *arena = &binding->arena;
    const Mapping *mapping = binding->mapping;
    const MsColumn *inserted_at = NULL;
    TRY(find_column(destination, binding, mapping->deleted_column, &binding->flag));
    TRY(find_column(destination, binding, mapping->inserted_at_column, &inserted_at));
    TRY(find_column(destination, binding, mapping->changed_at_column, &binding->changed_at));
    if (binding->flag) {
        add_constant(binding, binding->flag, ms_binding_flag(arena, binding, false));
        VECTOR_ADD(arena, binding->updated, binding->flag);
        VECTOR_ADD(arena, binding->compared, binding->flag);
    }
    if (inserted_at)
        add_constant(binding, inserted_at, "sysutcdatetime()");
    if (binding->changed_at) {
        add_constant(binding, binding->changed_at, "sysutcdatetime()");
        VECTOR_ADD(arena, binding->updated, binding->changed_at);
    }
    return NULL;
}

static Error *bind_age(const Destination *destination, Binding *binding) {
    const Mapping *mapping = binding->mapping;
    binding->young = "1 = 1";
    if (!mapping->age_column)
        return NULL;
    const MsColumn *age = ms_layout_column(destination, binding->layout.table, mapping->age_column);
    Wire__Logical logical = age ? ms_logical(age->type) : WIRE__LOGICAL__LOGICAL_NATIVE;
    if (logical != WIRE__LOGICAL__LOGICAL_DATE && logical != WIRE__LOGICAL__LOGICAL_TIMESTAMP &&
        logical != WIRE__LOGICAL__LOGICAL_INSTANT)
        return error_hint(
            error_new(ERROR_OPERATOR, "it has no date or time column %s", mapping->age_column),
            "set age_column to one of its date or time columns");
    // DATEADD takes only an int.
    const char *name = tsql_name(&binding->arena, age->name);
    binding->young = arena_format(&binding->arena,
                                  "(t.%s is null or t.%s >= dateadd(day, -%" PRId64
                                  ", dateadd(millisecond, -%" PRId64 ", sysutcdatetime())))",
                                  name, name, MIN(mapping->keep_older_than / DAY, LONGEST_AGE_DAYS),
                                  mapping->keep_older_than % DAY / MILLISECOND);
    return NULL;
}

static void bind_conditions(Binding *binding) {
    Arena *arena = &binding->arena;
    binding->match = ms_columns_match(arena, binding->key, "t", "s");
    binding->live =
        binding->flag
            ? tsql_fill(arena, "(t.{{flag|name}} is null or t.{{flag|name}} <> {{deleted}})",
                        "flag", binding->flag->name, "deleted",
                        ms_binding_flag(arena, binding, true), NULL)
            : "1 = 1";
    binding->deletable = binding->flag && !binding->mapping->overwrites
                             ? arena_format(arena, "%s and %s", binding->live, binding->young)
                             : binding->young;
}

static Error *bind_index(Binding *binding, const MsIndex *index) {
    SCOPED_ARENA(arena);
    if (index->ignores_duplicates)
        return error_hint(
            error_new(ERROR_OPERATOR,
                      "its index %s has IGNORE_DUP_KEY, and would lose rows unnoticed",
                      index->name),
            "make the index anew without that option");
    Columns columns = ms_index_columns(&arena, binding->layout.table, index);
    if (index->filtered || columns.count == 0)
        return NULL;
    size_t first = columns.count > 1 && columns.items[0] == binding->source;
    binding->indexed |= ms_columns_have(binding->source_key, columns.items[first]);
    binding->unique |=
        index->unique && ms_columns_shared(&arena, columns, binding->key).count == columns.count;
    return NULL;
}

static Error *bind_table(Destination *destination, Binding *binding) {
    int64_t object_id = 0;
    TRY(ms_layout_identify(destination, binding->mapping, &object_id));
    TRY(ms_layout_read(destination, object_id, &binding->arena, &binding->layout));
    TRY(bind_fields(destination, binding));
    TRY(bind_source(destination, binding));
    TRY(bind_own_columns(destination, binding));
    TRY(bind_age(destination, binding));
    bind_conditions(binding);
    for (size_t i = 0; i < binding->layout.table->indexes.count; i++)
        TRY(bind_index(binding, &binding->layout.table->indexes.items[i]));
    return NULL;
}

static void clean(Binding *binding) {
    arena_free(&binding->arena);
    arena_free(&binding->spellings.arena);
    keyset_free(&binding->spellings.keys);
}

void ms_binding_forget(Destination *destination, Table *table) {
    bindings_forget(&destination->bindings, table);
}

Error *ms_binding_read(Destination *destination, Table *table) {
    Binding *binding = bindings_renew(&destination->bindings, table, sizeof *binding, clean);
    binding->mapping = table->mapping;
    TRY(bind_table(destination, binding));

    const Layout *layout = &binding->layout;
    table->rank = layout->rank;
    table->key_indexed = binding->indexed;
    table->scaled_key = 0;
    for (size_t i = 0; i < binding->source_key.count; i++) {
        if (type_has_free_scale(binding->fields.items[i].type) &&
            !ms_column_is_text(binding->fields.items[i].column))
            table->scaled_key |= table_key_bit(i);
    }
    table->solitary = layout->table->foreign_keys.count == 0;
    table->referred = layout->children.count > 0;
    table->guarded = false;
    for (size_t i = 0; i < layout->children.count; i++) {
        layout->children.items[i]->protected |= table->mapping->overwrites;
        table->guarded |= layout->children.items[i]->protected;
    }
    table->guarded &= table->mapping->delete_mode == DELETE_HARD;
    table->inspected = true;
    return NULL;
}
