#include "agent-target/postgres/knot/needs.h"

#include "agent-target/needs.h"
#include "agent-target/postgres/knot/members.h"
#include "agent-target/postgres/knot/needs.sql.h"

static Error *read_need(void *graph, const PGresult *row) {
    needs_add(graph, (uint32_t)pg_integer(row, 0, 0),
              PQgetisnull(row, 0, 1) ? KNOT_NOTHING : (uint32_t)pg_integer(row, 0, 1));
    return NULL;
}

static Error *ask(Knot *knot, Cause cause, const char *sql, const char *reason) {
    needs_explain(knot->graph, (Reason){reason, cause});
    return pg_stream(knot->destination->pg, sql, PG_NO_PARAMS, read_need, knot->graph);
}

static const char *alike(Knot *knot, Columns columns, const char *a, const char *b) {
    return columns_equal(&knot->arena, columns, a, columns, b);
}

static Error *merge_respelt(Knot *knot, const Member *member) {
    const Binding *binding = member->binding;
    bool spelled = false;
    for (size_t i = 0; i < binding->key.count; i++)
        spelled |= binding->key.items[i]->spelled;
    if (!spelled)
        return NULL;
    SCOPED_BUFFER(kept);
    for (size_t i = 0; i < member->layout->columns.count; i++) {
        const Column *column = member->layout->columns.items[i];
        if (!columns_find(binding->inserted, column->name))
            buffer_format(&kept, ", %s = g.%s", column->sql, column->sql);
    }
    return ask(knot, CAUSE_CONFLICT,
               sql_fill(&knot->arena, SQL_MERGE_RESPELT, "knot", member->knot, "same_key",
                        alike(knot, binding->key, "g", "u"), "kept_values", buffer_text(&kept),
                        NULL),
               "it waits for the row whose key is spelt differently");
}

static Error *find_orphans(Knot *knot, const Member *member, const Reference *reference) {
    Arena *arena = &knot->arena;
    Columns referring = reference->child.columns;
    const char *sql =
        sql_fill(arena, SQL_ORPHANS, "knot", member->knot, "parent_knot",
                 knot_rows_of(knot, &reference->parent), "parent", reference->parent.relation.rows,
                 "u_for_c", reference_holds(arena, reference, "u", "c"), "p_for_c",
                 reference_holds(arena, reference, "p", "c"), "referring",
                 columns_list(arena, referring, "c"), "nulls_that_excuse",
                 NUMBER(reference->match_full ? referring.count : 1), "m_at_p",
                 knot_stored_at(knot, "m", "p"), "m_like_p",
                 alike(knot, reference->parent.columns, "m", "p"), NULL);
    return ask(knot, CAUSE_REFERENCE, sql,
               arena_format(arena, "it violates the foreign key \"%s\": its parent is not in %s",
                            reference->name, reference->parent.relation.name));
}

static Error *find_deserters(Knot *knot, const Member *member, const Reference *reference) {
    Arena *arena = &knot->arena;
    const char *sql = sql_fill(
        arena, SQL_DESERTERS, "knot", member->knot, "parent", member->layout->relation.rows,
        "child", reference->child.relation.rows, "child_knot",
        knot_rows_of(knot, &reference->child), "k_at_p", knot_stored_at(knot, "k", "p"), "m_at_c",
        knot_stored_at(knot, "m", "c"), "p_for_c", reference_holds(arena, reference, "p", "c"),
        "p_for_m", reference_holds(arena, reference, "p", "m"), "u_like_p",
        alike(knot, reference->parent.columns, "u", "p"), "k_like_p",
        alike(knot, reference->parent.columns, "k", "p"), "minds_delete",
        TRUTH(reference->protected || !reference->acts_on_delete), "minds_update",
        TRUTH(reference->protected || !reference->acts_on_update), NULL);
    return ask(knot, CAUSE_REFERENCE, sql, reference_complaint(arena, reference));
}

static Error *find_collisions(Knot *knot, const Member *member, const Unique *unique) {
    const char *sql = sql_fill(
        &knot->arena, SQL_COLLISIONS, "knot", member->knot, "rows", member->layout->relation.rows,
        "values", unique->values, "predicate", unique->predicate, "collide", unique->collide,
        "a_at_b", knot_stored_at(knot, "a", "b"), "m_at_b", knot_stored_at(knot, "m", "b"), NULL);
    return ask(knot, CAUSE_CONFLICT, sql,
               arena_format(&knot->arena, "another row holds its value in the index \"%s\"",
                            unique->name));
}

static Error *search_member(Knot *knot, const Member *member) {
    const Layout *layout = member->layout;
    for (size_t i = 0; i < layout->parents.count; i++)
        TRY(find_orphans(knot, member, layout->parents.items[i]));
    for (size_t i = 0; i < layout->children.count; i++)
        TRY(find_deserters(knot, member, layout->children.items[i]));
    for (size_t i = 0; i < member->uniques.count; i++)
        TRY(find_collisions(knot, member, &member->uniques.items[i]));
    return NULL;
}

static Error *search_knot(Knot *knot) {
    destination_allow_scans(knot->destination, true);
    for (size_t i = 0; i < knot->members.count; i++) {
        const Member *member = knot->members.items[i];
        TRY(pg_run(knot->destination->pg, arena_format(&knot->arena, "analyze %s", member->knot),
                   NULL));
        TRY(merge_respelt(knot, member));
    }
    for (size_t i = 0; i < knot->members.count; i++)
        TRY(search_member(knot, knot->members.items[i]));
    destination_allow_scans(knot->destination, false);
    return NULL;
}

Error *knot_find_needs(Destination *destination, NeedGraph *graph) {
    destination->knot->graph = graph;
    return knot_excuse(search_knot(destination->knot));
}
