#include "agent-target/sqlserver/statements.h"

#include "agent-target/sqlserver/statements.sql.h"
#include "agent-target/sqlserver/transaction.h"

const char *ms_statement_apart(Arena *arena, const char *sql) {
    return tsql_fill(arena, SQL_APART, "sql", sql, NULL);
}

const char *ms_statement_with_identity(Arena *arena, const char *table, const char *insert) {
    return ms_statement_apart(
        arena, tsql_fill(arena, SQL_WITH_IDENTITY, "table", table, "insert", insert, NULL));
}

static const char *among(Arena *arena, const Binding *binding, const char *keys,
                         const char *alias) {
    return tsql_fill(arena, SQL_AMONG, "keys", keys, "match",
                     ms_columns_match(arena, binding->key, alias, "d"), NULL);
}

const char *ms_statement_among(Arena *arena, const Binding *binding, const char *keys) {
    return among(arena, binding, keys, "t");
}

static const char *matched_by(Draft draft, const char *match, const char *condition) {
    return tsql_fill(draft.arena, SQL_MATCHED, "table", draft.binding->layout.name, "s", draft.s,
                     "match", match, "condition", condition, NULL);
}

static const char *matched(Draft draft, const char *condition) {
    return matched_by(draft, draft.binding->match, condition);
}

static const char *equal_keys(Draft draft) {
    return ms_columns_equal(draft.arena, draft.binding->key, "t", draft.binding->key, "s");
}

static const char *any(Draft draft, const char *rows) {
    return tsql_fill(draft.arena, SQL_ANY, "rows", rows, NULL);
}

// A trigger fires even for a statement that touches no row.
static const char *if_any(Draft draft, const char *rows, const char *statement) {
    return draft.binding->layout.has_triggers
               ? arena_format(draft.arena, "if %s%s", any(draft, rows), statement)
               : statement;
}

static const char *update(Draft draft, const char *assignments, const char *rows) {
    return if_any(
        draft, rows,
        tsql_fill(draft.arena, SQL_UPDATE, "assignments", assignments, "rows", rows, NULL));
}

const char *ms_statement_referred(Arena *arena, const Reference *reference, const char *besides) {
    return tsql_fill(arena, SQL_REFERRED, "child", reference->child.name, "refers",
                     ms_reference_holds(arena, reference, "t", "c"), "besides", besides, NULL);
}

static const char *guard_reference(Draft draft, const Reference *reference, const char *condition,
                                   const char *besides) {
    Arena *arena = draft.arena;
    const char *reached = arena_format(arena, "%s and %s", condition,
                                       ms_statement_referred(arena, reference, besides));
    return ms_guard(arena, any(draft, matched(draft, reached)), MS_THROWN_REFERENCE,
                    ms_reference_complaint(arena, reference));
}

static const char *guard_identity(Draft draft) {
    const Binding *binding = draft.binding;
    if (!binding->identity || ms_columns_have(binding->key, binding->identity))
        return "";
    const char *differs =
        tsql_fill(draft.arena, "t.{{name|name}} <> s.{{name|name}} or s.{{name|name}} is null",
                  "name", binding->identity->name, NULL);
    return ms_guard(draft.arena, any(draft, matched(draft, differs)), MS_THROWN_IDENTITY,
                    arena_format(draft.arena, "the IDENTITY column %s has another value",
                                 binding->identity->name));
}

static const char *guarded_update(Draft draft, Columns columns, const char *condition) {
    Arena *arena = draft.arena;
    const Binding *binding = draft.binding;
    SCOPED_BUFFER(sql);
    buffer_add_text(&sql, guard_identity(draft));
    for (size_t i = 0; i < binding->layout.children.count; i++) {
        const Reference *reference = binding->layout.children.items[i];
        Columns changing = ms_columns_shared(arena, reference->parent.columns, binding->compared);
        if (reference->protected && reference->acts_on_update && changing.count > 0)
            buffer_add_text(&sql,
                            guard_reference(draft, reference,
                                            ms_columns_differ(arena, changing, "t", "s"), ""));
    }
    if (columns.count > 0)
        buffer_add_text(&sql,
                        update(draft, ms_columns_each(arena, columns, "{{name}} = s.{{name}}"),
                               matched(draft, condition)));
    return arena_text(arena, buffer_text(&sql));
}

const char *ms_statement_update(Draft draft) {
    Columns compared = draft.binding->compared;
    return guarded_update(draft, compared.count > 0 ? draft.binding->updated : (Columns){0},
                          ms_columns_differ(draft.arena, compared, "t", "s"));
}

// In a table that is all key, a part of the key is set to the value that it has.
const char *ms_statement_rewrite(Draft draft) {
    const Binding *binding = draft.binding;
    Columns columns = binding->updated;
    for (size_t i = 0; columns.count == 0 && i < binding->source_key.count; i++) {
        const MsColumn *column = binding->source_key.items[i];
        if (ms_column_is_stored(column) && !column->identity)
            VECTOR_ADD(draft.arena, columns, column);
    }
    return guarded_update(draft, columns, "1 = 1");
}

static const char *insert(Draft draft, Columns columns, const char *values, const char *match) {
    Arena *arena = draft.arena;
    const char *table = draft.binding->layout.name;
    const char *rows =
        tsql_fill(arena, SQL_UNMATCHED, "s", draft.s, "table", table, "match", match, NULL);
    const char *sql = tsql_fill(arena, SQL_INSERT, "table", table, "columns",
                                ms_columns_each(arena, columns, "{{name}}"), "values", values,
                                "rows", rows, NULL);
    if (ms_columns_have(columns, draft.binding->identity))
        sql = ms_statement_with_identity(arena, table, sql);
    return if_any(draft, rows, sql);
}

static void add_value(Buffer *values, const MsColumn *column, const char *instead) {
    buffer_separate(values, ", ");
    if (instead)
        buffer_add_text(values, instead);
    else
        tsql_add(values, "s.{{name|name}}", "name", column->name, NULL);
}

// A key that is only equal to one in place is inserted, for the unique index to refuse it.
const char *ms_statement_insert(Draft draft, Columns withheld) {
    const Binding *binding = draft.binding;
    SCOPED_BUFFER(values);
    for (size_t i = 0; i < binding->inserted.count; i++) {
        const MsColumn *column = binding->inserted.items[i];
        add_value(&values, column, ms_columns_have(withheld, column) ? "null" : NULL);
    }
    return insert(draft, binding->inserted, buffer_text(&values),
                  binding->source_key.count > 0 ? binding->match : "1 = 0");
}

const char *ms_statement_respell(Draft draft, const char *condition) {
    Arena *arena = draft.arena;
    const Binding *binding = draft.binding;
    Columns spelt = {0};
    for (size_t i = 0; binding->unique && i < binding->source_key.count; i++) {
        const MsColumn *column = binding->source_key.items[i];
        if (column->collation && ms_column_is_stored(column))
            VECTOR_ADD(arena, spelt, column);
    }
    if (spelt.count == 0)
        return "";
    const char *differs =
        arena_format(arena, "%s and %s", ms_columns_differ(arena, spelt, "t", "s"), condition);
    return update(draft, ms_columns_each(arena, spelt, "{{name}} = s.{{name}}"),
                  matched_by(draft, equal_keys(draft), differs));
}

// The server itself refuses a delete by a foreign key that has no action.
static const char *hard_delete(Draft draft, bool if_free) {
    Arena *arena = draft.arena;
    const Binding *binding = draft.binding;
    SCOPED_BUFFER(sql);
    SCOPED_BUFFER(condition);
    buffer_add_text(&condition, binding->deletable);
    for (size_t i = 0; i < binding->layout.children.count; i++) {
        const Reference *reference = binding->layout.children.items[i];
        if (reference->protected && if_free) {
            buffer_format(&condition, " and not %s", ms_statement_referred(arena, reference, ""));
        } else if (reference->protected && reference->acts_on_delete) {
            bool may_go_along =
                reference->child.table == reference->parent.table && !binding->mapping->age_column;
            const char *besides = may_go_along ? arena_format(arena, " and not %s",
                                                              among(arena, binding, draft.s, "c"))
                                               : "";
            buffer_add_text(&sql, guard_reference(draft, reference, binding->deletable, besides));
        }
    }
    const char *rows = matched(draft, condition.data);
    return arena_format(arena, "%s%s", buffer_text(&sql),
                        if_any(draft, rows, tsql_fill(arena, SQL_DELETE, "rows", rows, NULL)));
}

static const char *flag(Draft draft) {
    const Binding *binding = draft.binding;
    SCOPED_BUFFER(assignments);
    tsql_add(&assignments, "{{name|name}} = {{value}}", "name", binding->flag->name, "value",
             ms_binding_flag(draft.arena, binding, true), NULL);
    if (binding->changed_at)
        tsql_add(&assignments, ", {{name|name}} = s.{{name|name}}", "name",
                 binding->changed_at->name, NULL);
    return update(draft, assignments.data, matched(draft, binding->deletable));
}

static const char *add_flagged(Draft draft) {
    const Binding *binding = draft.binding;
    Columns columns = ms_columns_shared(draft.arena, binding->source_key, binding->inserted);
    for (size_t i = 0; i < binding->constants.count; i++)
        VECTOR_ADD(draft.arena, columns, binding->constants.items[i].column);
    SCOPED_BUFFER(values);
    for (size_t i = 0; i < columns.count; i++)
        add_value(&values, columns.items[i],
                  columns.items[i] == binding->flag ? ms_binding_flag(draft.arena, binding, true)
                                                    : NULL);
    return insert(draft, columns, buffer_text(&values),
                  binding->unique ? equal_keys(draft) : binding->match);
}

const char *ms_statement_delete(Draft draft, bool if_free) {
    switch (draft.binding->mapping->delete_mode) {
    case DELETE_SOFT:
        return flag(draft);
    case DELETE_RIGID:
        return arena_format(draft.arena, "%s%s", flag(draft), add_flagged(draft));
    case DELETE_IGNORE:
        return "";
    default:
        return hard_delete(draft, if_free);
    }
}
