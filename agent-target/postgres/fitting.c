#include "agent-target/postgres/fitting.h"

#include "agent-target/postgres/fitting.sql.h"
#include "agent-target/postgres/leftovers.h"
#include "agent-target/postgres/ownership.h"
#include "agent-target/postgres/values.h"

#include <string.h>

#define LONGEST_STEM 48 // leaves room for a suffix in a name of 63 bytes

// An existing column, as the statements so far leave it.
typedef struct {
    const Column *column;
    const char *name;
    const char *written_as; // NULL for a column of the target's own
    int place;              // of the source's column that goes into it, or -1
} Slot;

typedef struct {
    Ddl *ddl;
    Arena *arena;
    const Mapping *mapping;
    const Mapping *earlier;
    Layout layout;
    const char *table;
    Slot *slots;
    bool written_before;
    bool created; // by Rowcast, so its types and its key are Rowcast's to change
    bool stale;
} Fitting;

OwnColumns fitting_own_columns(Arena *arena, const Mapping *mapping) {
    const OwnColumn all[] = {{mapping->source_column, "text not null"},
                             {mapping->deleted_column, "boolean not null default false"},
                             {mapping->inserted_at_column, "timestamptz"},
                             {mapping->changed_at_column, "timestamptz"}};
    OwnColumns used = {0};
    for (size_t i = 0; i < COUNT_OF(all); i++) {
        if (all[i].name)
            VECTOR_ADD(arena, used, all[i]);
    }
    return used;
}

const char *fitting_key(Arena *arena, const Mapping *mapping) {
    SCOPED_BUFFER(key);
    if (mapping->source_column)
        sql_add_name(&key, mapping->source_column);
    for (size_t i = 0; i < mapping->shape->key_columns; i++) {
        buffer_separate(&key, ", ");
        sql_add_name(&key, mapping->columns[i]);
    }
    return arena_text(arena, buffer_text(&key));
}

static bool same(const char *a, const char *b) {
    return a && b && strcmp(a, b) == 0;
}

static Slot *slot_named(const Fitting *fitting, const char *name) {
    for (size_t i = 0; i < fitting->layout.columns.count; i++) {
        if (same(fitting->slots[i].name, name))
            return &fitting->slots[i];
    }
    return NULL;
}

static Slot *slot_for(const Fitting *fitting, size_t place) {
    for (size_t i = 0; i < fitting->layout.columns.count; i++) {
        if (fitting->slots[i].place == (int)place)
            return &fitting->slots[i];
    }
    return NULL;
}

// The place in the earlier mapping, or -1 if the column was not written.
static int earlier_place(const Fitting *fitting, size_t place) {
    int earlier =
        fitting->earlier ? mapping_earlier_column(fitting->mapping, place, fitting->earlier) : -1;
    return earlier >= 0 && fitting->earlier->columns[earlier] ? earlier : -1;
}

// Columns are followed by identity, so that it does not matter who renames them. In a table that
// several sources share, they go by their names alone.
static void assign_slots(Fitting *fitting) {
    const Mapping *mapping = fitting->mapping;
    bool by_name = !fitting->earlier || mapping->source_column;
    for (size_t place = 0; !by_name && place < mapping->shape->n_columns; place++) {
        int earlier = mapping->columns[place] ? earlier_place(fitting, place) : -1;
        for (size_t i = 0; earlier >= 0 && i < fitting->layout.columns.count; i++) {
            if (same(fitting->slots[i].written_as, fitting->earlier->columns[earlier]))
                fitting->slots[i].place = (int)place;
        }
    }
    for (size_t place = 0; place < mapping->shape->n_columns; place++) {
        if (!mapping->columns[place] || slot_for(fitting, place))
            continue;
        Slot *slot = slot_named(fitting, mapping->columns[place]);
        if (slot && slot->place < 0 && (by_name || !slot->written_as))
            slot->place = (int)place;
        int earlier = earlier_place(fitting, place);
        bool filled =
            earlier >= 0 && slot && same(slot->written_as, fitting->earlier->columns[earlier]);
        // A new column that the source has not filled either is right as NULL.
        fitting->stale |= earlier >= 0 ? !filled : slot && slot->place == (int)place;
    }
}

static void rename_slot(Fitting *fitting, Slot *slot, const char *name) {
    sql_add(fitting->ddl->statements, SQL_RENAME_COLUMN, "table", fitting->table, "from",
            slot->name, "to", name, NULL);
    slot->name = name;
}

static bool is_mapped(const Mapping *mapping, const char *name) {
    for (size_t i = 0; i < mapping->shape->n_columns; i++) {
        if (same(mapping->columns[i], name))
            return true;
    }
    return false;
}

const char *fitting_stem(Arena *arena, const char *name) {
    size_t size = strnlen(name, LONGEST_STEM);
    while (((unsigned char)name[size] & 0xc0) == 0x80)
        size--;
    return arena_copy(arena, name, size);
}

static void move_aside(Fitting *fitting, Slot *slot) {
    const char *stem = fitting_stem(fitting->arena, slot->name);
    const char *name = arena_format(fitting->arena, "%s_old", stem);
    for (int n = 2; slot_named(fitting, name) || is_mapped(fitting->mapping, name); n++)
        name = arena_format(fitting->arena, "%s_old%d", stem, n);
    rename_slot(fitting, slot, name);
}

static void plan_renames(Fitting *fitting) {
    for (size_t place = 0; place < fitting->mapping->shape->n_columns; place++) {
        const char *name = fitting->mapping->columns[place];
        Slot *occupant = slot_named(fitting, name);
        Slot *slot = slot_for(fitting, place);
        if (occupant && occupant != slot)
            move_aside(fitting, occupant);
        if (slot && slot != occupant)
            rename_slot(fitting, slot, name);
    }
}

static const char *retyping(const Fitting *fitting, const Slot *slot, const char *template,
                            const char *type, const char *via) {
    const char *drop_default =
        slot->column->has_default
            ? sql_fill(fitting->arena, "alter column {{column|name}} drop default, ", "column",
                       slot->name, NULL)
            : "";
    return sql_fill(fitting->arena, template, "table", fitting->table, "column", slot->name, "type",
                    type, "old_type", slot->column->type, "via", via, "drop_default", drop_default,
                    NULL);
}

// Tries it out after the statements so far, which may create the type.
static Error *converts_back(Fitting *fitting, const Slot *slot, const char *type, const char *via,
                            bool *lossless) {
    Pg *pg = fitting->ddl->destination->pg;
    SCOPED_RESULT(result);
    Error *error = pg_run(pg,
                          arena_format(fitting->arena, "savepoint trial; %s%s",
                                       buffer_text(fitting->ddl->statements),
                                       retyping(fitting, slot, SQL_CONVERTS_BACK, type, via)),
                          &result);
    if (error && error->class != ERROR_ROW && strcmp(error->code, "42846") != 0) // no such cast
        return error;
    *lossless = !error && pg_boolean(result, 0, 0);
    error_free(error);
    return pg_run(pg, "rollback to trial; release trial", NULL);
}

// A column whose values would not survive stays, under another name, and a new one is filled.
static Error *plan_conversion(Fitting *fitting, Slot *slot, const char *type) {
    static const char *const WAYS[] = {"", "::text"};
    fitting->stale = true;
    for (size_t i = 0; i < COUNT_OF(WAYS); i++) {
        bool lossless = false;
        TRY(converts_back(fitting, slot, type, WAYS[i], &lossless));
        if (lossless) {
            buffer_add_text(fitting->ddl->statements,
                            retyping(fitting, slot, SQL_CONVERT, type, WAYS[i]));
            return NULL;
        }
    }
    move_aside(fitting, slot);
    slot->place = -1;
    return NULL;
}

// A type that the target's owner chose is at most widened, and only if it was wide enough before.
static Error *plan_retype(Fitting *fitting, Slot *slot, const Wire__Type *then,
                          const Wire__Type *now) {
    const Column *column = slot->column;
    Capacity held = column->base ? (Capacity){.builtin = ""} : column->capacity;
    const char *old_type = NULL;
    const char *type = NULL;
    TRY(ddl_name_type(fitting->ddl, then, &old_type));
    TRY(ddl_name_type(fitting->ddl, now, &type));
    if (same(type, old_type) || same(type, column->type) || capacity_covers(held, capacity_of(now)))
        return NULL;
    bool mirrors = same(old_type, column->type) || fitting->created;
    if (capacity_covers(capacity_of(now), held) &&
        (mirrors || capacity_covers(held, capacity_of(then)))) {
        buffer_add_text(fitting->ddl->statements, retyping(fitting, slot, SQL_WIDEN, type, ""));
        return NULL;
    }
    if (!mirrors || fitting->mapping->source_column)
        return NULL;
    TRY(ddl_need_type(fitting->ddl, now, &type));
    return plan_conversion(fitting, slot, type);
}

static Error *plan_retypes(Fitting *fitting) {
    for (size_t place = 0; place < fitting->mapping->shape->n_columns; place++) {
        Slot *slot = slot_for(fitting, place);
        int earlier = earlier_place(fitting, place);
        if (slot && earlier >= 0)
            TRY(plan_retype(fitting, slot, fitting->earlier->shape->columns[earlier]->type,
                            fitting->mapping->shape->columns[place]->type));
    }
    return NULL;
}

static Error *check_key_addable(Fitting *fitting, const char *name) {
    bool has_rows = false;
    if (!fitting->written_before)
        TRY(ownership_has_rows(fitting->ddl->destination, &fitting->layout, "true", &has_rows));
    if (!has_rows)
        return NULL;
    return error_hint(error_new(ERROR_OPERATOR, "it has rows, but no key column %s", name),
                      "add and fill the column, name an existing one in the config, or drop the "
                      "table to have it made anew");
}

static Error *plan_additions(Fitting *fitting) {
    const Mapping *mapping = fitting->mapping;
    Buffer *statements = fitting->ddl->statements;
    for (size_t place = 0; place < mapping->shape->n_columns; place++) {
        if (!mapping->columns[place] || slot_for(fitting, place))
            continue;
        if (place < mapping->shape->key_columns)
            TRY(check_key_addable(fitting, mapping->columns[place]));
        const char *type = NULL;
        TRY(ddl_need_type(fitting->ddl, mapping->shape->columns[place]->type, &type));
        sql_add(statements, SQL_ADD_COLUMN, "table", fitting->table, "column",
                mapping->columns[place], "type", type, NULL);
    }
    OwnColumns own = fitting_own_columns(fitting->arena, mapping);
    for (size_t i = 0; i < own.count; i++) {
        bool is_source = own.items[i].name == mapping->source_column;
        if (slot_named(fitting, own.items[i].name))
            continue;
        if (is_source)
            TRY(check_key_addable(fitting, mapping->source_column));
        sql_add(statements, is_source ? SQL_ADD_SOURCE_COLUMN : SQL_ADD_COLUMN, "table",
                fitting->table, "column", own.items[i].name, "type", own.items[i].definition,
                "source", mapping->source, NULL);
    }
    return NULL;
}

static bool is_key(const Fitting *fitting, const Slot *slot) {
    return same(slot->name, fitting->mapping->source_column) ||
           (slot->place >= 0 && slot->place < (int)fitting->mapping->shape->key_columns);
}

// The rows in place may not be unique by a new key until they are shaken, so it gets a plain
// index unless it only adds the source's name.
static Error *plan_key(Fitting *fitting) {
    const Mapping *mapping = fitting->mapping;
    SCOPED_RESULT(key);
    TRY(pg_query(fitting->ddl->destination->pg, SQL_PRIMARY_KEY,
                 PG_PARAMS(fitting->layout.relation.oid), &key));
    size_t old_count = (size_t)PQntuples(key);
    size_t kept = 0;
    for (size_t i = 0; i < fitting->layout.columns.count; i++) {
        for (int row = 0; row < PQntuples(key); row++)
            kept += fitting->slots[i].column->number == pg_integer(key, row, 1) &&
                    is_key(fitting, &fitting->slots[i]);
    }
    size_t count = mapping->shape->key_columns + (mapping->source_column ? 1 : 0);
    if (old_count == 0 || (kept == old_count && kept == count))
        return NULL;
    bool extends = kept == old_count && kept == mapping->shape->key_columns &&
                   !slot_named(fitting, mapping->source_column);
    sql_add(fitting->ddl->statements, extends ? SQL_EXTEND_KEY : SQL_INDEX_KEY, "table",
            fitting->table, "constraint", PQgetvalue(key, 0, 0), "key",
            fitting_key(fitting->arena, mapping), NULL);
    fitting->stale = true;
    return NULL;
}

// Other sources may still write the columns of a shared table.
static Error *plan_leftovers(Fitting *fitting) {
    if (!fitting->earlier || fitting->mapping->source_column)
        return NULL;
    SCOPED_BUFFER(numbers);
    for (size_t i = 0; i < fitting->layout.columns.count; i++) {
        const Slot *slot = &fitting->slots[i];
        if (slot->place < 0 && is_mapped(fitting->earlier, slot->written_as))
            sql_array_add(&numbers, span_of(NUMBER((uint64_t)slot->column->number)));
    }
    return numbers.size == 0 ? NULL
                             : leftovers_free_columns(fitting->ddl, fitting->layout.relation.oid,
                                                      fitting->table, numbers.data);
}

static bool must_allow_null(const Fitting *fitting, const Slot *slot) {
    if (!slot->column->not_null || is_key(fitting, slot))
        return false;
    if (slot->place < 0)
        return slot->written_as && !slot->column->has_default;
    if (fitting->created && fitting->mapping->delete_mode == DELETE_RIGID)
        return true;
    int earlier = earlier_place(fitting, (size_t)slot->place);
    return earlier >= 0 && fitting->earlier->shape->columns[earlier]->not_null &&
           !fitting->mapping->shape->columns[slot->place]->not_null;
}

static Error *read_slots(Fitting *fitting, const Table *table, const char *oid) {
    Destination *destination = fitting->ddl->destination;
    const char **written = NULL;
    TRY(layout_read(destination, oid, fitting->arena, &fitting->layout));
    TRY(ownership_written_names(destination, table, &fitting->layout, fitting->arena, &written));
    fitting->slots = ARENA_NEW(fitting->arena, Slot, fitting->layout.columns.count);
    for (size_t i = 0; i < fitting->layout.columns.count; i++) {
        const Column *column = fitting->layout.columns.items[i];
        fitting->slots[i] = (Slot){column, column->name, written[i], -1};
        fitting->written_before |= written[i] != NULL;
    }
    fitting->created = fitting->written_before && table->state.created;
    return NULL;
}

Error *fitting_plan(Ddl *ddl, const Table *table, const Mapping *earlier, const char *oid,
                    bool *stale) {
    const Mapping *mapping = table->mapping;
    Fitting fitting = {ddl, &ddl->arena, mapping, earlier,
                       .table = sql_qualified(&ddl->arena, mapping->schema, mapping->table)};
    TRY(read_slots(&fitting, table, oid));
    assign_slots(&fitting);
    plan_renames(&fitting);
    TRY(plan_retypes(&fitting));
    TRY(plan_additions(&fitting));
    TRY(plan_leftovers(&fitting));
    if (fitting.created && mapping->shape->key_columns > 0)
        TRY(plan_key(&fitting));
    for (size_t i = 0; i < fitting.layout.columns.count; i++) {
        if (must_allow_null(&fitting, &fitting.slots[i]))
            sql_add(ddl->statements, SQL_ALLOW_NULL, "table", fitting.table, "column",
                    fitting.slots[i].name, NULL);
    }
    *stale = fitting.stale;
    return NULL;
}
