#include "agent-target/postgres/sequences.h"

#include "agent-target/postgres/sequences.sql.h"

Error *sequences_advance(Destination *destination, const Table *table, size_t column,
                         int64_t value) {
    const Mapping *mapping = table->mapping;
    Pg *pg = destination->pg;
    SCOPED_ARENA(arena);
    SCOPED_RESULT(found);
    const char *name = sql_qualified(&arena, mapping->schema, mapping->table);
    PgParams which = PG_PARAMS(name, mapping->columns[column]);
    TRY(pg_query(pg, SQL_FIND_SEQUENCE, which, &found));
    if (PQntuples(found) == 0)
        return NULL;
    if (PQgetisnull(found, 0, 0) && table->state.created && pg_boolean(found, 0, 1)) {
        TRY(pg_run(pg,
                   sql_fill(&arena, SQL_ADD_IDENTITY, "table", name, "column",
                            mapping->columns[column], NULL),
                   NULL));
        TRY(pg_query(pg, SQL_FIND_SEQUENCE, which, &found));
    }
    if (PQgetisnull(found, 0, 0))
        return NULL;
    return pg_query(pg, SQL_ADVANCE, PG_PARAMS(PQgetvalue(found, 0, 0), NUMBER((uint64_t)value)),
                    NULL);
}
