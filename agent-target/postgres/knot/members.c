#include "agent-target/postgres/knot/members.h"

#include "agent-target/postgres/incoming.h"
#include "agent-target/postgres/knot/members.sql.h"

#include <stdlib.h>
#include <string.h>

Error *knot_excuse(Error *error) {
    static const char *const CLASSES[] = {"42", "0A", "54"}; // access, not supported, limits
    for (size_t i = 0; error && i < COUNT_OF(CLASSES); i++) {
        if (strncmp(error->code, CLASSES[i], 2) == 0)
            error->class = ERROR_ROW;
    }
    return error;
}

static Member *find_member(const Knot *knot, const char *oid) {
    for (size_t i = 0; i < knot->members.count; i++) {
        if (strcmp(knot->members.items[i]->layout->relation.oid, oid) == 0)
            return knot->members.items[i];
    }
    return NULL;
}

static const char *no_rows(Knot *knot, const Relation *relation) {
    return sql_fill(&knot->arena, SQL_NO_ROWS, "rows", relation->rows, NULL);
}

const char *knot_rows_of(Knot *knot, const End *end) {
    const Member *member = find_member(knot, end->root);
    return member ? member->knot : no_rows(knot, &end->relation);
}

const char *knot_stored_at(Knot *knot, const char *knot_row, const char *row) {
    return sql_fill(&knot->arena, SQL_STORED_AT, "knot_row", knot_row, "row", row, NULL);
}

static Error *add_member(Knot *knot, const Layout *layout, Member **member) {
    Arena *arena = &knot->arena;
    *member = ARENA_NEW(arena, Member, 1);
    (*member)->layout = layout;
    (*member)->knot = arena_format(arena, "pg_temp.rowcast_knot_%zu", knot->members.count);
    VECTOR_ADD(arena, knot->members, *member);
    return pg_run(knot->destination->pg,
                  sql_fill(arena, SQL_CREATE_MEMBER, "knot", (*member)->knot, "no_rows",
                           no_rows(knot, &layout->relation), NULL),
                  NULL);
}

Error *knot_need_member(Knot *knot, const char *oid, Member **member) {
    *member = find_member(knot, oid);
    if (*member)
        return NULL;
    Layout *layout = ARENA_NEW(&knot->arena, Layout, 1);
    TRY(layout_read(knot->destination, oid, &knot->arena, layout));
    TRY(layout_read_references(knot->destination, &knot->arena, layout));
    return add_member(knot, layout, member);
}

static const char *final_value(Arena *arena, const Binding *binding, const Column *column) {
    for (size_t i = 0; i < binding->fields.count; i++) {
        const Field *field = &binding->fields.items[i];
        if (field->column != column)
            continue;
        const char *incoming = "t.ctid is null";
        if (field->place >= 0 || field->key || column == binding->flag)
            incoming = "true";
        else if (column == binding->changed_at)
            incoming = arena_format(arena, "t.ctid is null or %s or %s",
                                    columns_differ(arena, binding->compared, "t", "s"),
                                    columns_differ(arena, binding->identities, "t", "s"));
        return sql_fill(arena, "case when {{incoming}} then s.{{name}} else t.{{name}} end",
                        "incoming", incoming, "name", column->sql, NULL);
    }
    return arena_format(arena, "t.%s", column->sql);
}

static Error *add_rows(Knot *knot, const Binding *binding, Action action, Rows rows) {
    Member *member = find_member(knot, binding->layout.relation.oid);
    if (!member) {
        TRY(add_member(knot, &binding->layout, &member));
        member->binding = binding;
        TRY(uniques_read(knot->destination, member->layout, &knot->arena, &member->uniques));
    }
    SCOPED_ARENA(arena);
    SCOPED_BUFFER(values);
    for (size_t i = 0; i < binding->layout.columns.count; i++) {
        buffer_separate(&values, ", ");
        buffer_add_text(&values, final_value(&arena, binding, binding->layout.columns.items[i]));
    }
    Incoming incoming = {binding, action != ACTION_UPSERT};
    const char *sql = sql_fill(&arena, incoming.keys ? SQL_ADD_DELETES : SQL_ADD_UPSERTS, "s",
                               incoming_rows(&arena, incoming, PLAN_SMALL, true), "knot",
                               member->knot, "values", buffer_text(&values), "first",
                               NUMBER(knot->count), "rows", binding->layout.relation.rows, "match",
                               incoming.keys ? binding->exact_match : binding->upsert_match,
                               "deletable", binding->deletable, NULL);
    knot->count += rows.count;
    return pg_stream(knot->destination->pg, sql, incoming_arrays(&arena, incoming, rows), NULL,
                     NULL);
}

Error *knot_add(Destination *destination, const Table *table, Action action, Rows rows) {
    if (!destination->knot) {
        destination->knot = memory_new(sizeof(Knot));
        destination->knot->destination = destination;
    }
    return knot_excuse(add_rows(destination->knot, table->binding, action, rows));
}

// After an error these statements fail, and the end of the try drops the tables.
void knot_end(Destination *destination) {
    Knot *knot = destination->knot;
    if (!knot)
        return;
    for (size_t i = 0; i < knot->members.count; i++)
        pg_queue(
            destination->pg,
            arena_format(&knot->arena, "drop table if exists %s", knot->members.items[i]->knot),
            PG_NO_PARAMS, NULL);
    arena_free(&knot->arena);
    free(knot);
    destination->knot = NULL;
}
