#include "agent-source/postgres/locks.h"

#include "agent-source/postgres/locks.sql.h"

#include <string.h>

#define MOST_BLOCKERS 4096

void blockers_free(Blockers *blockers) {
    keyset_free(&blockers->transactions);
    arena_free(&blockers->arena);
}

static Error *find_holders(Pg *pg, Ddl ddl, PGresult **holders) {
    return pg_query(pg, SQL_LOCK_HOLDERS, PG_PARAMS(ddl.tables, ddl.blocks_readers ? "t" : "f"),
                    holders);
}

static Error *blocked(void) {
    return error_hint(error_new(ERROR_RETRY, "another transaction holds a lock on the table"),
                      "the agent goes on when that transaction ends; pg_locks shows it");
}

Error *locks_run_ddl(Pg *pg, Blockers *blockers, Ddl ddl) {
    SCOPED_RESULT(holders);
    if (blockers->transactions.count > MOST_BLOCKERS)
        blockers_free(blockers);
    if (blockers->transactions.count > 0)
        TRY(find_holders(pg, ddl, &holders));
    for (int row = 0; row < PQntuples(holders); row++) {
        Span holder = span_of(PQgetvalue(holders, row, 0));
        if (keyset_find(&blockers->transactions, holder) != KEYSET_ABSENT)
            return blocked();
    }
    Error *error = pg_run(pg, ddl.sql, NULL);
    if (!error || strcmp(error->code, "55P03") != 0)
        return error;
    error_free(error);
    TRY(find_holders(pg, ddl, &holders));
    for (int row = 0; row < PQntuples(holders); row++)
        keyset_keep(&blockers->transactions, &blockers->arena,
                    span_of(PQgetvalue(holders, row, 0)));
    return blocked();
}

Error *locks_in_the_way(Pg *pg, bool *in_the_way) {
    SCOPED_RESULT(result);
    TRY(pg_query(pg, SQL_IN_THE_WAY, PG_NO_PARAMS, &result));
    *in_the_way = pg_boolean(result, 0, 0);
    return NULL;
}
