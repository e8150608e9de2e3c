#include "agent-target/sqlserver/knot/needs.h"

#include "agent-target/needs.h"
#include "agent-target/sqlserver/knot/members.h"
#include "agent-target/sqlserver/knot/needs.sql.h"
#include "agent-target/sqlserver/transaction.h"

#include <string.h>

#define TRUTH(value) ((value) ? "1 = 1" : "1 = 0")

static Error *read_pair(void *graph, const MsRow *row) {
    needs_add(graph, (uint32_t)ms_integer(row, 0),
              row->values[1].data ? (uint32_t)ms_integer(row, 1) : KNOT_NOTHING);
    return NULL;
}

static Error *run(Knot *knot, Cause cause, const char *sql, const char *reason) {
    needs_explain(knot->graph, (Reason){reason, cause});
    return ms_read_each(knot->destination, sql, read_pair, knot->graph);
}

static const char *none_null(Arena *arena, Columns columns) {
    SCOPED_BUFFER(condition);
    for (size_t i = 0; i < columns.count; i++) {
        buffer_separate(&condition, " and ");
        tsql_add(&condition, "c.{{name|name}} is not null", "name", columns.items[i]->name, NULL);
    }
    return arena_text(arena, buffer_text(&condition));
}

static const char *unequal(Arena *arena, Columns columns, const char *alias, const char *other) {
    return arena_format(arena, "case when %s then 0 else 1 end = 1",
                        ms_columns_equal(arena, columns, alias, columns, other));
}

static Error *find_orphans(Knot *knot, const Member *member, const Reference *reference) {
    Arena *arena = &knot->arena;
    const Member *parent = ms_knot_member(knot, reference->parent.table);
    if (!member->has_upserts || !ms_member_has(member, reference->child.columns) ||
        (parent && !ms_member_has(parent, reference->parent.columns)))
        return NULL;
    const char *join =
        parent ? tsql_fill(arena, SQL_JOIN_SUPPLIER, "upserts", parent->upserts, "supplies",
                           ms_reference_holds(arena, reference, "u", "c"), NULL)
               : "";
    const char *stays = parent
                            ? tsql_fill(arena, SQL_STAYS, "rows", parent->rows, "m_is_p",
                                        ms_member_same(arena, parent, "m", "p"), "m_differs",
                                        unequal(arena, reference->parent.columns, "m", "p"), NULL)
                            : TRUTH(true);
    const MsTable *table = reference->parent.table;
    return run(
        knot, CAUSE_REFERENCE,
        tsql_fill(arena, SQL_ORPHANS, "needed", parent ? "u.rowcast_number" : SQL_NOBODY, "upserts",
                  member->upserts, "join", join, "refers",
                  none_null(arena, reference->child.columns), "parent", reference->parent.name,
                  "p_for_c", ms_reference_holds(arena, reference, "p", "c"), "stays", stays, NULL),
        arena_format(arena, "the row of %s.%s that it refers to, by the foreign key %s, is missing",
                     table->schema, table->name, reference->name));
}

static Error *find_deserters(Knot *knot, const Member *member, const Reference *reference) {
    Arena *arena = &knot->arena;
    Columns referred = reference->parent.columns;
    const Member *child = ms_knot_member(knot, reference->child.table);
    if (!ms_member_has(member, referred) ||
        (child && !ms_member_has(child, reference->child.columns)))
        return NULL;
    const char *join = child ? tsql_fill(arena, SQL_JOIN_LEAVER, "rows", child->rows, "m_is_c",
                                         ms_member_same(arena, child, "m", "c"), "m_differs",
                                         unequal(arena, reference->child.columns, "m", "c"), NULL)
                             : "";
    return run(knot, CAUSE_REFERENCE,
               tsql_fill(arena, SQL_DESERTERS, "needed", child ? "m.rowcast_number" : SQL_NOBODY,
                         "rows", member->rows, "upserts", member->upserts, "parent",
                         reference->parent.name, "child", reference->child.name, "k_is_p",
                         ms_member_same(arena, member, "k", "p"), "p_for_c",
                         ms_reference_holds(arena, reference, "p", "c"), "u_like_p",
                         ms_columns_equal(arena, referred, "u", referred, "p"), "join", join,
                         "minds_delete", TRUTH(reference->protected || !reference->acts_on_delete),
                         "minds_update", TRUTH(reference->protected || !reference->acts_on_update),
                         "k_differs", unequal(arena, referred, "k", "p"), NULL),
               ms_reference_complaint(arena, reference));
}

// The catalog gives a filter with each name in brackets.
static bool can_filter(Arena *arena, const Member *member, const MsIndex *index) {
    const MsTable *table = member->binding->layout.table;
    for (size_t i = 0; index->filter && i < table->columns.count; i++) {
        const MsColumn *column = &table->columns.items[i];
        if (!ms_columns_have(member->binding->inserted, column) &&
            strstr(index->filter, tsql_name(arena, column->name)))
            return false;
    }
    return !index->filtered || index->filter;
}

static Error *find_collisions(Knot *knot, const Member *member, const MsIndex *index) {
    Arena *arena = &knot->arena;
    const Binding *binding = member->binding;
    Columns columns = ms_index_columns(arena, binding->layout.table, index);
    if (!index->unique || !member->has_upserts || !ms_member_has(member, columns) ||
        !can_filter(arena, member, index))
        return NULL;
    return run(
        knot, CAUSE_CONFLICT,
        tsql_fill(arena, SQL_COLLISIONS, "upserts", member->upserts, "rows", member->rows, "table",
                  binding->layout.name, "filter", index->filtered ? index->filter : TRUTH(true),
                  "collide", ms_columns_equal(arena, columns, "a", columns, "b"), "keys_differ",
                  ms_columns_differ(arena, binding->key, "a", "b"), "m_is_b",
                  ms_member_same(arena, member, "m", "b"), NULL),
        arena_format(arena,
                     "another row has a value that the unique index %s takes for a duplicate",
                     index->name));
}

static Error *search_member(Knot *knot, const Member *member) {
    const Layout *layout = &member->binding->layout;
    for (size_t i = 0; i < layout->parents.count; i++)
        TRY(find_orphans(knot, member, layout->parents.items[i]));
    for (size_t i = 0; i < layout->children.count; i++)
        TRY(find_deserters(knot, member, layout->children.items[i]));
    for (size_t i = 0; i < layout->table->indexes.count; i++)
        TRY(find_collisions(knot, member, &layout->table->indexes.items[i]));
    return NULL;
}

// A constraint on columns that the rows do not bring is passed over, and shows when they are
// written.
Error *ms_knot_find_needs(Destination *destination, NeedGraph *graph) {
    Knot *knot = destination->knot;
    knot->graph = graph;
    for (size_t i = 0; i < knot->members.count; i++)
        TRY(search_member(knot, knot->members.items[i]));
    return NULL;
}
