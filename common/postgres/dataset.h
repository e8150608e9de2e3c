// Runs a dataset's query: read-only, under the role's own search path, and with the session's
// canonical forms. A fault of the query or of its columns has the class ERROR_USAGE.
#pragma once

#include "common/names.h"
#include "common/postgres/types.h"

typedef struct {
    const Wire__Dataset *dataset;
    const char *query;
    // The table that the rows are for, or NULL to take the query's own columns. Its key counts, or
    // the dataset's if it has none.
    const Wire__Table *wanted;
    const Wire__Range *range; // or NULL

    // What a source holds back of that table.
    TextList withheld;  // columns that the query may have, and that are left out
    const char *route;  // a column that the query must have, or NULL. It follows each row.
    bool restricted;    // only some of its values will be sent
    const char *filter; // as SQL, or NULL. It counts if the query has all of `filtered`,
    TextList filtered;  // and is no change log.
} PgDatasetOrder;

typedef struct {
    const Wire__Dataset *dataset;
    // The key comes first, then the table's other columns as far as the query has them, then a
    // change log's columns unless they are among those. The types are the query's, and the rest is
    // as in `wanted`; a column that is not from there has an id above all that are. Without
    // `wanted` there are no names and no id, and without any key `key_columns` is 0.
    Wire__Table *shape;
    bool filtered; // by the order's filter
    const char *copy;
} PgDataset;

// Outside a transaction. Begins one, and works out the shape without running the query. After an
// error no transaction is open.
MUST_CHECK Error *pg_dataset_open(Pg *pg, Arena *arena, const PgDatasetOrder *order,
                                  PgDataset *opened);
// Hands over each row as row text, and ends the transaction. A reader that wants to give up early
// needs a watcher (watch.h) that fails too.
MUST_CHECK Error *pg_dataset_read(Pg *pg, const PgDataset *opened, PgLineReader *reader,
                                  void *context);
// For --check: opens it, and ends the transaction.
MUST_CHECK Error *pg_dataset_check(Pg *pg, const PgDatasetOrder *order);
