#include "agent-target/postgres/record.h"

#include "agent-target/postgres/binding.h"
#include "agent-target/postgres/ownership.h"
#include "agent-target/postgres/record.sql.h"
#include "agent-target/postgres/values.h"
#include "agent-target/relational.h"

#include <string.h>

Error *record_drop(Destination *destination, const char *stream, uint64_t table) {
    SCOPED_ARENA(arena);
    return pg_run(destination->pg,
                  sql_fill(&arena, SQL_DROP_RECORD, "record",
                           relational_record_name(&arena, stream, table), NULL),
                  NULL);
}

// Statements about a table's rest.
typedef struct {
    Destination *destination;
    const Table *table;
    bool aside; // by the keys that were set aside
} Search;

static const char *sent_key(Arena *arena, const Binding *binding) {
    SCOPED_BUFFER(list);
    for (size_t i = 0; i < binding->source_key.count; i++) {
        const Column *column = binding->source_key.items[i];
        buffer_separate(&list, ", ");
        buffer_add_text(&list,
                        value_as_key(arena, column, binding->mapping->shape->columns[i]->type,
                                     column_operand(arena, column, "t")));
    }
    return arena_text(arena, buffer_text(&list));
}

static const char *fill_with(Arena *arena, Search search, const char *template, const char *rest) {
    const Binding *binding = search.table->binding;
    const char *stream = search.destination->stream;
    const char *record = relational_record_name(arena, stream, search.table->id);
    const char *aside = arena_format(arena, "%s_aside", record);
    return sql_fill(arena, template, "rows", binding->layout.relation.rows, "own", binding->own,
                    "deletable", binding->deletable, "key",
                    columns_list(arena, binding->source_key, "t"), "sent_key",
                    sent_key(arena, binding), "record", search.aside ? aside : record, "aside",
                    strchr(aside, '.') + 1, "gathered", arena_format(arena, "%s_rest", record),
                    "stream", stream, "table", NUMBER(search.table->id), "rest", rest, NULL);
}

static const char *fill(Arena *arena, Search search, const char *template) {
    bool gathered = table_is_sweeping(search.table) && !search.aside;
    return fill_with(arena, search, template,
                     fill_with(arena, search, gathered ? SQL_GATHERED_REST : SQL_REST, ""));
}

static Error *run(Destination *destination, const Table *table, const char *template,
                  PGresult **result) {
    SCOPED_ARENA(arena);
    return pg_run(destination->pg, fill(&arena, (Search){destination, table, false}, template),
                  result);
}

static Error *sweep(Search search, const char *template, PGresult **result) {
    SCOPED_ARENA(arena);
    Pg *pg = search.destination->pg;
    TRY(pg_run(pg, fill(&arena, search, SQL_PREPARE_SWEEP), NULL));
    TRY(pg_run(pg, fill(&arena, search, template), result));
    return pg_run(pg, SQL_END_SWEEP, NULL);
}

Error *record_reset(Destination *destination, const Table *table, bool *needed) {
    TRY(record_drop(destination, destination->stream, table->id));
    if (!needed)
        return NULL;
    TRY(ownership_has_rows(destination, &table->binding->layout, table->binding->own, needed));
    return *needed ? run(destination, table, SQL_CREATE_RECORD, NULL) : NULL;
}

Error *record_count_rest(Destination *destination, const Table *table, uint64_t *rest,
                         uint64_t *all) {
    SCOPED_RESULT(counts);
    bool gathered = table_is_sweeping(table);
    TRY(sweep((Search){destination, table, false}, gathered ? SQL_COUNT_GATHERED : SQL_COUNT_REST,
              &counts));
    *rest = (uint64_t)pg_integer(counts, 0, 0);
    if (!gathered)
        *all = (uint64_t)pg_integer(counts, 0, 1);
    return NULL;
}

static bool must_delete_keyless(const Table *table) {
    Columns key = table->binding->source_key;
    bool nullable = false;
    for (size_t i = 0; i < key.count; i++)
        nullable |= !key.items[i]->not_null;
    return nullable && relational_may_delete_keyless(table);
}

Error *record_read_rest(Destination *destination, const Table *table, KeyReader *reader,
                        void *context) {
    SCOPED_ARENA(arena);
    TRY(run(destination, table, SQL_PREPARE_SWEEP, NULL));
    if (must_delete_keyless(table) && !table_is_sweeping(table))
        TRY(run(destination, table, SQL_DELETE_KEYLESS, NULL));
    TRY(pg_copy_out(destination->pg,
                    fill(&arena, (Search){destination, table, false}, SQL_READ_REST), reader,
                    context));
    return run(destination, table, SQL_END_SWEEP, NULL);
}

Error *record_keep_rest(Destination *destination, const Table *table) {
    return sweep((Search){destination, table, false}, SQL_KEEP_REST, NULL);
}

Error *record_set_aside(Destination *destination, const Table *table, bool *large) {
    SCOPED_RESULT(result);
    TRY(run(destination, table, SQL_IS_LARGE, &result));
    *large = pg_boolean(result, 0, 0) && !must_delete_keyless(table);
    return *large ? run(destination, table, SQL_SET_ASIDE, NULL) : NULL;
}

Error *record_gather_rest(Destination *destination, const Table *table, uint64_t *all) {
    SCOPED_RESULT(count);
    TRY(sweep((Search){destination, table, true}, SQL_GATHER_REST, &count));
    *all = (uint64_t)pg_integer(count, 0, 0);
    return NULL;
}

Error *record_forget_kept(Destination *destination, const Table *table) {
    return pg_query(destination->pg, SQL_FORGET_KEPT,
                    PG_PARAMS(destination->stream, NUMBER(table->id)), NULL);
}
