// What a database must do to serve as the hub's store. Only store.c and drivers include this.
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
    NOTE_UNPARKED,    // stream, target, listing to keep, until cut, time
    DROP_PARKED,      // stream, target, listing to keep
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
typedef struct {
    const char *schema; // the SQL that `open` installs in an empty store
    Error *(*open)(const char *folder, StoreEngine **engine);
    void (*close)(StoreEngine *engine);
    Error *(*destroy)(const char *folder);
    // Sees the open transaction's changes.
    Error *(*read)(StoreEngine *engine, Query query, Arena *arena, Rows *rows);
    // Begins a transaction unless one is open.
    Error *(*write)(StoreEngine *engine, Query query);
    Error *(*commit)(StoreEngine *engine); // durably
    void (*roll_back)(StoreEngine *engine);
    Error *(*measure)(StoreEngine *engine, StoreSize *size);
    // Gives a bounded amount of free space back to the system, as a write.
    Error *(*shrink)(StoreEngine *engine);
} StoreDriver;

extern const StoreDriver SQLITE_STORE;
