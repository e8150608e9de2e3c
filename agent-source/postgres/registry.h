// rowcast.source_tables: what a group knows of its tables from one start to the next.
#pragma once

#include "common/names.h"
#include "common/postgres/connection.h"

typedef enum {
    RECORD_LIVE,
    RECORD_INTERRUPTED, // changes may have been missed
    RECORD_GONE,        // it has left the group
} RecordState;

typedef struct {
    uint64_t id;
    uint64_t incarnation;
    Oid oid;
    TableName name;
    RecordState state;
    const char *facts;
} Record;

typedef VECTOR(Record) Records;

MUST_CHECK Error *registry_load(Pg *pg, Arena *arena, const char *group, Records *records);
// Commits the record together with the statements in `along`, which may be empty.
MUST_CHECK Error *registry_save(Pg *pg, const char *group, const Record *record, const char *along);
// The facts that any group has of a table, or an empty text.
MUST_CHECK Error *registry_recall(Pg *pg, Arena *arena, Oid oid, const char **facts);
// Marks all of the group's tables as gone.
MUST_CHECK Error *registry_retire(Pg *pg, const char *group);
