// The store as one SQLite file in the data folder.
#include "agent-hub/store/driver.h"
#include "agent-hub/store/sqlite/store.sql.h"

#include <errno.h>
#include <sqlite3.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define FORMAT_VERSION 1
#define FILE_NAME "hub.db"

#define SQL_FOR(statement) [statement] = SQL_##statement

static const char *const TEXTS[STATEMENT_COUNT] = {
    SQL_FOR(PUT_RECORD),      SQL_FOR(DROP_RECORD),      SQL_FOR(DROP_RECORDS),
    SQL_FOR(LIST_RECORDS),    SQL_FOR(PUT_CUT),          SQL_FOR(READ_CUT),
    SQL_FOR(LIST_CUTS),       SQL_FOR(TRIM_CUTS),        SQL_FOR(PUT_CHUNK),
    SQL_FOR(LIST_CHUNKS),     SQL_FOR(READ_PAYLOAD),     SQL_FOR(SIZE_CHUNKS),
    SQL_FOR(TRIM_CHUNKS),     SQL_FOR(DROP_CHUNKS),      SQL_FOR(PUT_PROGRESS),
    SQL_FOR(READ_PROGRESS),   SQL_FOR(TRIM_PROGRESS),    SQL_FOR(PUT_PARKED),
    SQL_FOR(LIST_PARKED),     SQL_FOR(NOTE_UNPARKED),    SQL_FOR(DROP_PARKED),
    SQL_FOR(READ_PARKED),     SQL_FOR(READ_UNPARKED),    SQL_FOR(TRIM_UNPARKED),
    SQL_FOR(PUT_DIFFERENCES), SQL_FOR(READ_DIFFERENCES), SQL_FOR(DROP_DIFFERENCES),
    SQL_FOR(PUT_EVIDENCE),    SQL_FOR(LIST_EVIDENCE),    SQL_FOR(DATE_EVIDENCE),
    SQL_FOR(TRIM_EVIDENCE),
};

struct StoreEngine {
    Buffer path;
    sqlite3 *database;
    sqlite3_stmt *statements[STATEMENT_COUNT];
    sqlite3_stmt *begin;
    sqlite3_stmt *commit;
};

static Error *failure(const StoreEngine *engine) {
    int code = sqlite3_errcode(engine->database);
    bool damaged = code == SQLITE_CORRUPT || code == SQLITE_NOTADB;
    Error *error = error_new(damaged ? ERROR_ROW : ERROR_RETRY, "cannot use the hub's store %s: %s",
                             engine->path.data, sqlite3_errmsg(engine->database));
    if (damaged)
        return error_hint(error, "restore the data folder from a backup, or start with an empty "
                                 "one and enroll the agents again");
    if (code == SQLITE_BUSY)
        return error_hint(error, "close the other program that has this file open");
    return error_hint(error, "check that its disk has free space and can be written");
}

static Error *execute(StoreEngine *engine, const char *sql) {
    return sqlite3_exec(engine->database, sql, NULL, NULL, NULL) == SQLITE_OK ? NULL
                                                                              : failure(engine);
}

static Value *copy_row(sqlite3_stmt *statement, Arena *arena) {
    int width = sqlite3_column_count(statement);
    Value *row = ARENA_NEW(arena, Value, (size_t)width);
    for (int i = 0; i < width; i++) {
        if (sqlite3_column_type(statement, i) == SQLITE_INTEGER) {
            row[i].number = sqlite3_column_int64(statement, i);
            continue;
        }
        const void *data = sqlite3_column_blob(statement, i);
        size_t size = data ? (size_t)sqlite3_column_bytes(statement, i) : 0;
        row[i].bytes = (Span){arena_copy(arena, data, size), size};
    }
    return row;
}

static Error *collect(StoreEngine *engine, sqlite3_stmt *statement, Arena *arena, Rows *rows) {
    int result = SQLITE_OK;
    while ((result = sqlite3_step(statement)) == SQLITE_ROW)
        VECTOR_ADD(arena, *rows, copy_row(statement, arena));
    Error *error = result == SQLITE_DONE ? NULL : failure(engine);
    sqlite3_reset(statement);
    sqlite3_clear_bindings(statement);
    return error;
}

// Runs SQL that returns one row of numbers.
static Error *read_numbers(StoreEngine *engine, const char *sql, int64_t *numbers, int count) {
    sqlite3_stmt *statement = NULL;
    bool found = sqlite3_prepare_v2(engine->database, sql, -1, &statement, NULL) == SQLITE_OK &&
                 sqlite3_step(statement) == SQLITE_ROW;
    for (int i = 0; found && i < count; i++)
        numbers[i] = sqlite3_column_int64(statement, i);
    Error *error = found ? NULL : failure(engine);
    sqlite3_finalize(statement);
    return error;
}

static Error *run_read(StoreEngine *engine, Query query, Arena *arena, Rows *rows) {
    sqlite3_stmt *statement = engine->statements[query.statement];
    for (size_t i = 0; i < query.count; i++) {
        Value value = query.parameters[i];
        int place = (int)i + 1;
        int result = value.bytes.data ? sqlite3_bind_blob64(statement, place, value.bytes.data,
                                                            value.bytes.size, SQLITE_STATIC)
                                      : sqlite3_bind_int64(statement, place, value.number);
        if (result != SQLITE_OK)
            return failure(engine);
    }
    return collect(engine, statement, arena, rows);
}

static Error *run_plain(StoreEngine *engine, sqlite3_stmt *statement) {
    Error *error = sqlite3_step(statement) == SQLITE_DONE ? NULL : failure(engine);
    sqlite3_reset(statement);
    return error;
}

static Error *begin(StoreEngine *engine) {
    return sqlite3_get_autocommit(engine->database) ? run_plain(engine, engine->begin) : NULL;
}

static Error *run_write(StoreEngine *engine, Query query) {
    TRY(begin(engine));
    SCOPED_ARENA(arena);
    Rows none = {0};
    return run_read(engine, query, &arena, &none);
}

static Error *commit(StoreEngine *engine) {
    return run_plain(engine, engine->commit);
}

// SQLite has rolled back by itself after some errors.
static void roll_back(StoreEngine *engine) {
    if (!sqlite3_get_autocommit(engine->database))
        error_free(execute(engine, "ROLLBACK"));
}

static Error *measure(StoreEngine *engine, StoreSize *size) {
    int64_t numbers[2] = {0};
    TRY(read_numbers(engine, SQL_MEASURE, numbers, 2));
    *size = (StoreSize){numbers[0], numbers[1]};
    return NULL;
}

static Error *shrink(StoreEngine *engine) {
    TRY(begin(engine));
    return execute(engine, SQL_SHRINK);
}

static void close_engine(StoreEngine *engine) {
    for (size_t i = 0; i < STATEMENT_COUNT; i++)
        sqlite3_finalize(engine->statements[i]);
    sqlite3_finalize(engine->begin);
    sqlite3_finalize(engine->commit);
    sqlite3_close(engine->database);
    buffer_free(&engine->path);
    free(engine);
}

static Error *compile(StoreEngine *engine, const char *sql, sqlite3_stmt **statement) {
    int result =
        sqlite3_prepare_v3(engine->database, sql, -1, SQLITE_PREPARE_PERSISTENT, statement, NULL);
    return result == SQLITE_OK ? NULL : failure(engine);
}

static Error *prepare(StoreEngine *engine) {
    // Counting its memory takes a lock for each allocation. The call is ignored after the first
    // open.
    sqlite3_config(SQLITE_CONFIG_MEMSTATUS, 0);
    int flags = SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE | SQLITE_OPEN_NOMUTEX;
    if (sqlite3_open_v2(engine->path.data, &engine->database, flags, NULL) != SQLITE_OK)
        return failure(engine);
    TRY(execute(engine, SQL_CONFIGURE));
    int64_t format = 0;
    TRY(read_numbers(engine, SQL_FORMAT, &format, 1));
    if (format > FORMAT_VERSION)
        return error_hint(error_new(ERROR_OPERATOR,
                                    "the hub's store %s has format %lld, and this release reads "
                                    "only format %d",
                                    engine->path.data, (long long)format, FORMAT_VERSION),
                          "run the newer release that wrote it");
    if (format == 0)
        TRY(execute(engine, SQL_SCHEMA));
    for (size_t i = 0; i < STATEMENT_COUNT; i++)
        TRY(compile(engine, TEXTS[i], &engine->statements[i]));
    TRY(compile(engine, "BEGIN", &engine->begin));
    return compile(engine, "COMMIT", &engine->commit);
}

static Error *open_engine(const char *folder, StoreEngine **engine) {
    StoreEngine *opened = memory_new(sizeof *opened);
    buffer_format(&opened->path, "%s/" FILE_NAME, folder);
    Error *error = prepare(opened);
    if (error)
        close_engine(opened);
    *engine = error ? NULL : opened;
    return error;
}

static Error *destroy(const char *folder) {
    static const char *const endings[] = {"-wal", "-shm", ""};
    SCOPED_ARENA(arena);
    for (size_t i = 0; i < COUNT_OF(endings); i++) {
        const char *path = arena_format(&arena, "%s/" FILE_NAME "%s", folder, endings[i]);
        if (unlink(path) != 0 && errno != ENOENT)
            return error_system(ERROR_OPERATOR, "cannot remove %s", path);
    }
    return NULL;
}

const StoreDriver SQLITE_STORE = {
    .schema = SQL_SCHEMA,
    .open = open_engine,
    .close = close_engine,
    .destroy = destroy,
    .read = run_read,
    .write = run_write,
    .commit = commit,
    .roll_back = roll_back,
    .measure = measure,
    .shrink = shrink,
};
