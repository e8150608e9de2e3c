// Keeps the agent out of the application's way: whoever waits for a lock holds up all behind it.
#pragma once

#include "common/keyset.h"
#include "common/memory.h"
#include "common/postgres/connection.h"

// The transactions that have made the agent give up a lock. A zeroed Blockers has none.
typedef struct {
    Arena arena;
    KeySet transactions;
} Blockers;

typedef struct {
    const char *sql;    // run as one transaction
    const char *tables; // the oids of those that it locks, as an array
    bool blocks_readers;
} Ddl;

void blockers_free(Blockers *blockers);

// Fails with ERROR_RETRY if the locks are not had at once. It does not ask again while a
// transaction that was in the way goes on.
MUST_CHECK Error *locks_run_ddl(Pg *pg, Blockers *blockers, Ddl ddl);
// Whether another session waits for a table that this one has read.
MUST_CHECK Error *locks_in_the_way(Pg *pg, bool *in_the_way);
