#include "agent-target/postgres/takeover.h"

#include "agent-target/postgres/incoming.h"
#include "agent-target/postgres/takeover.sql.h"
#include "agent-target/postgres/values.h"

#include <inttypes.h>
#include <string.h>

// Also under domains, which a shape defines after their bases.
static bool is_enum(const Wire__Table *shape, const Wire__Type *type) {
    for (size_t i = shape->n_types; i-- > 0;) {
        const Wire__TypeDefinition *defined = shape->types[i];
        if (strcmp(defined->schema, type->schema) != 0 || strcmp(defined->name, type->name) != 0)
            continue;
        if (defined->kind != WIRE__TYPE_DEFINITION__KIND__DOMAIN || defined->n_parts == 0)
            return defined->kind == WIRE__TYPE_DEFINITION__KIND__ENUM;
        type = defined->parts[0];
    }
    return false;
}

// The key's columns in which two values of the source may be equal.
static Columns blind_columns(Arena *arena, const Binding *binding) {
    const Wire__Table *shape = binding->mapping->shape;
    Columns columns = {0};
    for (size_t i = 0; i < binding->source_key.count; i++) {
        Column *column = binding->source_key.items[i];
        const Wire__Type *type = shape->columns[i]->type;
        if (column->spelled && (type_is_plain_text(type) || is_enum(shape, type)))
            VECTOR_ADD(arena, columns, column);
    }
    return columns;
}

static const char *fill(Arena *arena, const Binding *binding, uint64_t table, const char *template,
                        const char *alias, const char *s) {
    const char *setting = arena_format(arena, "rowcast.deleted_%" PRIx64, table);
    return sql_fill(arena, template, "setting", setting, "deleted",
                    sql_fill(arena, SQL_DELETED, "setting", setting, NULL), "key",
                    columns_list(arena, binding->source_key, alias), "s", s, "most",
                    NUMBER(MOST_DELETES_HEEDED), NULL);
}

const char *takeover_condition(Binding *binding, uint64_t table) {
    Arena *arena = &binding->arena;
    Columns blind = blind_columns(arena, binding);
    if (blind.count == 0)
        return "true";
    SCOPED_BUFFER(condition);
    buffer_add_text(&condition, columns_spelt_alike(arena, blind));
    if (binding->flag)
        buffer_format(&condition, " or t.%s = %s", binding->flag->sql,
                      binding_flag(arena, binding, true));
    if (mapping_keeps_rows_unflagged(binding->mapping))
        buffer_format(&condition, " or %s", fill(arena, binding, table, SQL_WAS_DELETED, "t", ""));
    return arena_format(arena, "(%s)", condition.data);
}

void takeover_note(Destination *destination, const Table *table, Rows keys) {
    const Binding *binding = table->binding;
    SCOPED_ARENA(arena);
    if (!mapping_keeps_rows_unflagged(table->mapping) || blind_columns(&arena, binding).count == 0)
        return;
    Incoming incoming = {binding, true};
    keys.count = MIN(keys.count, MOST_DELETES_HEEDED);
    pg_queue(destination->pg,
             fill(&arena, binding, table->id, SQL_NOTE, "s",
                  incoming_rows(&arena, incoming, PLAN_SMALL, false)),
             incoming_arrays(&arena, incoming, keys), NULL);
}
