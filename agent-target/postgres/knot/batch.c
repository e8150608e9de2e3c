#include "agent-target/postgres/knot/batch.h"

#include "agent-target/postgres/knot/batch.sql.h"

void knot_batch_free(KnotBatch *batch) {
    buffer_free(&batch->parts);
    buffer_free(&batch->checks);
}

// A part runs when its rows are counted.
static void add(KnotBatch *batch, const Member *member, const char *template, Columns columns,
                const char *which) {
    Arena *arena = &batch->knot->arena;
    const char *part = arena_format(arena, "part%d", batch->count++);
    buffer_separate(&batch->parts, ",\n");
    buffer_format(&batch->parts, "%s as (", part);
    sql_add(&batch->parts, template, "table", member->layout->relation.name, "rows",
            member->layout->relation.rows, "knot", member->knot, "k_at_t",
            knot_stored_at(batch->knot, "k", "t"), "which", which, "assignments",
            columns_each(arena, columns, "{{name}} = k.{{name}}"), "columns",
            columns_each(arena, columns, "{{name}}"), "values", columns_list(arena, columns, "k"),
            NULL);
    buffer_add_text(&batch->parts, "returning 1)");
    buffer_separate(&batch->checks, " and ");
    sql_add(&batch->checks, SQL_ALL_WRITTEN, "part", part, "knot", member->knot, "which", which,
            NULL);
}

void knot_batch_delete(KnotBatch *batch, const Member *member, const char *which) {
    add(batch, member, SQL_DELETE, (Columns){0}, which);
}

void knot_batch_update(KnotBatch *batch, const Member *member, Columns columns, const char *which) {
    if (columns.count > 0)
        add(batch, member, SQL_UPDATE, columns, which);
}

void knot_batch_insert(KnotBatch *batch, const Member *member, Columns columns, const char *which) {
    add(batch, member, SQL_INSERT, columns, which);
}

Error *knot_batch_run(KnotBatch *batch) {
    SCOPED_RESULT(written);
    TRY(pg_run(batch->knot->destination->pg,
               arena_format(&batch->knot->arena, "with %s select %s", buffer_text(&batch->parts),
                            buffer_text(&batch->checks)),
               &written));
    return pg_boolean(written, 0, 0) ? NULL : error_new(ERROR_ROW, "a row was passed over");
}
