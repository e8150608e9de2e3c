// Runs a dataset's query. A fault of the query or of its columns has the class ERROR_USAGE.
#pragma once

#include "common/matching.h"
#include "common/sqlserver/query.h"

typedef struct {
    const Wire__Dataset *dataset;
    Wire__Table *shape; // as in DatasetMatch
    bool filtered;      // by the order's filter
    const char *select;
} MsDataset;

// Both are called outside a transaction, and leave none open. The first works out the shape
// without running the query, which is all that --check needs. The second reads from a snapshot if
// the database allows that, and leaves the session reading committed rows.
MUST_CHECK Error *ms_dataset_open(Ms *ms, Arena *arena, const DatasetOrder *order,
                                  MsDataset *opened);
MUST_CHECK Error *ms_dataset_read(Ms *ms, const MsDataset *opened, MsLineReader *reader,
                                  void *context);

// The statement that reads a matched query whose fields have these types, or with `trial` none of
// its rows. It needs no connection.
MUST_CHECK Error *ms_dataset_select(Arena *arena, const DatasetOrder *order,
                                    const DatasetMatch *match, const MsType *types, bool trial,
                                    const char **select);
