#include "agent-target/postgres/leftovers.h"

#include "agent-target/postgres/leftovers.sql.h"
#include "agent-target/postgres/ownership.h"

static Error *drop_found(Pg *pg, const char *sql, PgParams params, const char *own_name,
                         Buffer *statements) {
    SCOPED_RESULT(found);
    TRY(pg_query(pg, sql, params, &found));
    for (int i = 0; i < PQntuples(found); i++)
        sql_add(statements, SQL_DROP_CONSTRAINT, "table",
                pg_boolean(found, i, 2) ? own_name : PQgetvalue(found, i, 0), "constraint",
                PQgetvalue(found, i, 1), NULL);
    return NULL;
}

Error *leftovers_free_columns(Ddl *ddl, const char *oid, const char *name, const char *numbers) {
    return drop_found(ddl->destination->pg, SQL_ON_COLUMNS, PG_PARAMS(oid, numbers), name,
                      ddl->statements);
}

Error *leftovers_free_table(Destination *destination, const Table *table,
                            Alterations *alterations) {
    SCOPED_ARENA(arena);
    const char *oid = NULL;
    TRY(ownership_stored(destination, table, &arena, &oid));
    return oid ? drop_found(destination->pg, SQL_ON_TABLE, PG_PARAMS(oid, destination->stream), "",
                            &alterations->statements)
               : NULL;
}
