#include "agent-target/postgres/referrers.h"

#include "agent-target/postgres/referrers.sql.h"
#include "common/log.h"

#include <inttypes.h>
#include <string.h>
#include <xxhash.h>

#define FEWEST_DELETES 100

static Error *index_if_costly(Destination *destination, const End *child, size_t deletes) {
    SCOPED_ARENA(arena);
    SCOPED_BUFFER(names);
    SCOPED_RESULT(costly);
    for (size_t i = 0; i < child->columns.count; i++)
        sql_array_add(&names, span_of(child->columns.items[i]->name));
    TRY(pg_query(destination->pg, SQL_IS_COSTLY,
                 PG_PARAMS(child->relation.oid, names.data, NUMBER(deletes)), &costly));
    if (!pg_boolean(costly, 0, 0))
        return NULL;
    const char *name = arena_format(&arena, "rowcast_referring_%s_%" PRIx64, child->relation.oid,
                                    XXH3_64bits(names.data, names.size));
    const char *sql =
        sql_fill(&arena, SQL_CREATE_INDEX, "name", name, "table", child->relation.name, "columns",
                 columns_each(&arena, child->columns, "{{name}}"), NULL);
    log_info("for deletes in bulk: %.*s", (int)strlen(sql) - 1, sql);
    destination_begin_try(destination);
    Error *error = pg_run(destination->pg, sql, NULL);
    // Without the index the deletes are only slow.
    if (error && error->class == ERROR_OPERATOR)
        error->class = ERROR_ROW;
    error = destination_end_try(destination, error);
    if (!error || error->class != ERROR_ROW)
        return error;
    log_warning("cannot create that index: %s", error->message);
    error_free(error);
    return NULL;
}

Error *referrers_index(Destination *destination, const Binding *binding, size_t deletes) {
    if (deletes < FEWEST_DELETES || !binding->mapping->follow_schema)
        return NULL;
    for (size_t i = 0; i < binding->layout.children.count; i++)
        TRY(index_if_costly(destination, &binding->layout.children.items[i]->child, deletes));
    return NULL;
}
