// What a database must do to serve as the hub's store. Only this folder includes this.
#pragma once

#include "agent-hub/store/store.h"

// Each driver has its own SQL for these. The comments give parameters -> result columns.
typedef enum {
    PUT_RECORD,       // kind, owner, id, body
    DROP_RECORD,      // kind, owner, id
    DROP_RECORDS,     // owner
    LIST_RECORDS,     // kind -> body
    PUT_CUT,          // stream, cut, body
    READ_CUT,         // stream, cut -> body
    LIST_CUTS,        // stream, last cut, limit -> cut
    TRIM_CUTS,        // stream, last cut
    PUT_CHUNK,        // stream, cut, ordinal, label, payload
    LIST_CHUNKS,      // stream, first cut and ordinal, last cut, limit -> cut, ordinal, label, size
    READ_PAYLOAD,     // stream, cut, ordinal -> payload
    SIZE_CHUNKS,      // stream, last cut, limit -> cut, ordinal, size of the payload
    TRIM_CHUNKS,      // stream, last cut, its last ordinal
    DROP_CHUNKS,      // stream, cut
    PUT_PROGRESS,     // stream, target, cut, time
    READ_PROGRESS,    // stream, target, cut -> time
    TRIM_PROGRESS,    // stream, target, last cut
    PUT_PARKED,       // stream, target, table, key, listing, since cut, body
    LIST_PARKED,      // stream, target, first table, first key, limit -> body
    COUNT_UNLISTED,   // stream, target, listing to keep, limit -> count
    NOTE_UNPARKED,    // stream, target, listing to keep, limit, until cut, time
    PUT_UNPARKED,     // stream, target, table, key, since cut, until cut, time
    DROP_PARKED,      // stream, target, listing to keep, limit
    NOTE_RELEASED,    // stream, target, table, key, until cut, time
    DROP_RELEASED,    // stream, target, table, key
    READ_PARKED,      // stream, target, table, key, cut -> since cut
    READ_UNPARKED,    // stream, target, table, key, cut -> time
    TRIM_UNPARKED,    // stream, target, last cut
    PUT_DIFFERENCES,  // task, item, first, body
    READ_DIFFERENCES, // task, item, first -> body
    DROP_DIFFERENCES, // task, first item, last item
    PUT_EVIDENCE,     // id, body
    LIST_EVIDENCE,    // first id, limit -> id, body
    DATE_EVIDENCE,    // last id, limit -> id
    TRIM_EVIDENCE,    // last id
    STATEMENT_COUNT
} Statement;

#define MOST_PARAMETERS 7

// For a driver's array of texts, from the names in its .sql file.
#define SQL_FOR(statement) [statement] = SQL_##statement
#define STATEMENT_TEXTS                                                                            \
    SQL_FOR(PUT_RECORD), SQL_FOR(DROP_RECORD), SQL_FOR(DROP_RECORDS), SQL_FOR(LIST_RECORDS),       \
        SQL_FOR(PUT_CUT), SQL_FOR(READ_CUT), SQL_FOR(LIST_CUTS), SQL_FOR(TRIM_CUTS),               \
        SQL_FOR(PUT_CHUNK), SQL_FOR(LIST_CHUNKS), SQL_FOR(READ_PAYLOAD), SQL_FOR(SIZE_CHUNKS),     \
        SQL_FOR(TRIM_CHUNKS), SQL_FOR(DROP_CHUNKS), SQL_FOR(PUT_PROGRESS), SQL_FOR(READ_PROGRESS), \
        SQL_FOR(TRIM_PROGRESS), SQL_FOR(PUT_PARKED), SQL_FOR(LIST_PARKED),                         \
        SQL_FOR(COUNT_UNLISTED), SQL_FOR(NOTE_UNPARKED), SQL_FOR(PUT_UNPARKED),                    \
        SQL_FOR(DROP_PARKED), SQL_FOR(NOTE_RELEASED), SQL_FOR(DROP_RELEASED),                      \
        SQL_FOR(READ_PARKED), SQL_FOR(READ_UNPARKED), SQL_FOR(TRIM_UNPARKED),                      \
        SQL_FOR(PUT_DIFFERENCES), SQL_FOR(READ_DIFFERENCES), SQL_FOR(DROP_DIFFERENCES),            \
        SQL_FOR(PUT_EVIDENCE), SQL_FOR(LIST_EVIDENCE), SQL_FOR(DATE_EVIDENCE),                     \
        SQL_FOR(TRIM_EVIDENCE)

// Bytes if bytes.data is set, else a number.
typedef struct {
    int64_t number;
    Span bytes;
} Value;

typedef struct {
    Statement statement;
    const Value *parameters;
    size_t count;
} Query;

typedef VECTOR(Value *) Rows;

typedef struct StoreEngine StoreEngine;

// Stored data that cannot be read back is an error of class ERROR_ROW.
typedef Error *QueryReader(void *context, Query query);

typedef struct {
    Error *(*check_url)(const char *url); // of a shared store
    const char *(*schema)(Arena *arena);  // the SQL that `open` installs
    Error *(*look)(const StorePlace *place, Arena *arena, StoreSight *sight);
    // Makes what is missing. A new store takes the keys; otherwise they are set to its own. A
    // commit must follow.
    Error *(*open)(const StorePlace *place, StoreWaiter waiter, HubKeys *keys,
                   StoreEngine **engine);
    void (*close)(StoreEngine *engine);
    Error *(*destroy)(const StorePlace *place);
    // Sees the open transaction's changes.
    Error *(*read)(StoreEngine *engine, Query query, Arena *arena, Rows *rows);
    // Begins a transaction unless one is open. It may fail only in a later call.
    Error *(*write)(StoreEngine *engine, Query query);
    Error *(*commit)(StoreEngine *engine); // durably
    void (*roll_back)(StoreEngine *engine);
    Error *(*measure)(StoreEngine *engine, StoreSize *size);

    // Of a shared store alone. Outside a transaction, fails if another hub may have taken over.
    Error *(*confirm)(StoreEngine *engine);

    // Of the embedded store alone:
    Error *(*check_room)(StoreEngine *engine, size_t bytes);
    // Gives a bounded amount of free space back to the system, as a write.
    Error *(*shrink)(StoreEngine *engine);
    // Hands over the writes that make an empty store equal to this one.
    Error *(*dump)(StoreEngine *engine, QueryReader *reader, void *context);
    Error *(*back_up)(StoreEngine *engine, uint64_t id, BackupProgress *progress);
    Error *(*collect_backup)(const StorePlace *place, const char *destination);
} StoreDriver;

extern const StoreDriver SQLITE_STORE, POSTGRES_STORE;

const StoreDriver *store_driver(const StorePlace *place);
