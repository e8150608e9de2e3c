#include "agent-target/postgres/knot/needs.h"

#include "agent-target/postgres/knot/members.h"
#include "agent-target/postgres/knot/needs.sql.h"

typedef struct {
    Knot *knot;
    Arena *arena;
    NeedReader *reader;
    void *context;
    const char *reason;
} Search;

static Error *read_need(void *context, const PGresult *row) {
    const Search *search = context;
    search->reader(search->context, (uint32_t)pg_integer(row, 0, 0),
                   PQgetisnull(row, 0, 1) ? KNOT_NOTHING : (uint32_t)pg_integer(row, 0, 1),
                   search->reason);
    return NULL;
}

static Error *ask(Search *search, const char *sql, const char *reason) {
    search->reason = reason;
    return pg_stream(search->knot->destination->pg, sql, PG_NO_PARAMS, read_need, search);
}

static const char *alike(const Search *search, Columns columns, const char *a, const char *b) {
    return columns_equal(search->arena, columns, a, columns, b);
}

static Error *merge_respelt(Search *search, const Member *member) {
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
    return ask(search,
               sql_fill(search->arena, SQL_MERGE_RESPELT, "knot", member->knot, "same_key",
                        alike(search, binding->key, "g", "u"), "kept_values", buffer_text(&kept),
                        NULL),
               "it waits for the row whose key is spelt differently");
}

static Error *find_orphans(Search *search, const Member *member, const Reference *reference) {
    Arena *arena = search->arena;
    Columns referring = reference->child.columns;
    const char *sql = sql_fill(arena, SQL_ORPHANS, "knot", member->knot, "parent_knot",
                               knot_rows_of(search->knot, &reference->parent), "parent",
                               reference->parent.relation.rows, "u_for_c",
                               reference_holds(arena, reference, "u", "c"), "p_for_c",
                               reference_holds(arena, reference, "p", "c"), "referring",
                               columns_list(arena, referring, "c"), "nulls_that_excuse",
                               NUMBER(reference->match_full ? referring.count : 1), "m_at_p",
                               knot_stored_at(search->knot, "m", "p"), "m_like_p",
                               alike(search, reference->parent.columns, "m", "p"), NULL);
    return ask(search, sql,
               arena_format(arena, "it violates the foreign key \"%s\": its parent is not in %s",
                            reference->name, reference->parent.relation.name));
}

static Error *find_deserters(Search *search, const Member *member, const Reference *reference) {
    Arena *arena = search->arena;
    Knot *knot = search->knot;
    const char *sql = sql_fill(
        arena, SQL_DESERTERS, "knot", member->knot, "parent", member->layout->relation.rows,
        "child", reference->child.relation.rows, "child_knot",
        knot_rows_of(knot, &reference->child), "k_at_p", knot_stored_at(knot, "k", "p"), "m_at_c",
        knot_stored_at(knot, "m", "c"), "p_for_c", reference_holds(arena, reference, "p", "c"),
        "p_for_m", reference_holds(arena, reference, "p", "m"), "u_like_p",
        alike(search, reference->parent.columns, "u", "p"), "k_like_p",
        alike(search, reference->parent.columns, "k", "p"), "minds_delete",
        TRUTH(reference->protected || !reference->acts_on_delete), "minds_update",
        TRUTH(reference->protected || !reference->acts_on_update), NULL);
    return ask(search, sql, reference_complaint(arena, reference));
}

static Error *find_collisions(Search *search, const Member *member, const Unique *unique) {
    Knot *knot = search->knot;
    const char *sql = sql_fill(
        search->arena, SQL_COLLISIONS, "knot", member->knot, "rows", member->layout->relation.rows,
        "values", unique->values, "predicate", unique->predicate, "collide", unique->collide,
        "a_at_b", knot_stored_at(knot, "a", "b"), "m_at_b", knot_stored_at(knot, "m", "b"), NULL);
    return ask(search, sql,
               arena_format(search->arena, "another row holds its value in the index \"%s\"",
                            unique->name));
}

static Error *search_member(Search *search, const Member *member) {
    const Layout *layout = member->layout;
    for (size_t i = 0; i < layout->parents.count; i++)
        TRY(find_orphans(search, member, layout->parents.items[i]));
    for (size_t i = 0; i < layout->children.count; i++)
        TRY(find_deserters(search, member, layout->children.items[i]));
    for (size_t i = 0; i < member->uniques.count; i++)
        TRY(find_collisions(search, member, &member->uniques.items[i]));
    return NULL;
}

static Error *search_knot(Search *search) {
    Knot *knot = search->knot;
    destination_allow_scans(knot->destination, true);
    for (size_t i = 0; i < knot->members.count; i++) {
        const Member *member = knot->members.items[i];
        TRY(pg_run(knot->destination->pg, arena_format(search->arena, "analyze %s", member->knot),
                   NULL));
        TRY(merge_respelt(search, member));
    }
    for (size_t i = 0; i < knot->members.count; i++)
        TRY(search_member(search, knot->members.items[i]));
    destination_allow_scans(knot->destination, false);
    return NULL;
}

Error *knot_find_needs(Destination *destination, NeedReader *reader, void *context) {
    SCOPED_ARENA(arena);
    return knot_excuse(search_knot(&(Search){destination->knot, &arena, reader, context, NULL}));
}
