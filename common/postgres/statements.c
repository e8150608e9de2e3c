// Running statements: queued in a pipeline, one at a time, and COPY.
#include "common/postgres/session.h"

#include <stdio.h>
#include <string.h>

// A queue that passes either limit is answered before it grows further.
#define MOST_QUEUED 2048
#define MOST_QUEUED_SIZE MIB

#define COPY_PIECE (64 * KIB)

typedef struct {
    char text[24];
} StatementName;

static StatementName statement_name(size_t number) {
    StatementName name;
    (void)snprintf(name.text, sizeof name.text, "s%zu", number);
    return name;
}

static void fail(Pg *pg, Error *error) {
    pg->error = error_first(pg->error, error);
}

static bool sent(Pg *pg, int outcome) {
    if (outcome != 1)
        fail(pg, pg_connection_error(pg));
    return outcome == 1;
}

// Reads one statement's results to their end, and keeps the last one if it is no failure.
// Returns false if the connection is of no further use.
static bool read_results(Pg *pg, PGresult **kept) {
    for (;;) {
        PGresult *result = NULL;
        Error *broken = pg_next_result(pg, &result);
        fail(pg, broken);
        if (!result)
            return !broken;
        fail(pg, pg_result_error(pg, result));
        if (kept)
            pg_result_free(kept);
        if (kept && !pg->error)
            *kept = result;
        else
            PQclear(result);
    }
}

static bool read_rows(Pg *pg, PgRowReader *reader, void *context) {
    PQsetSingleRowMode(pg->handle);
    for (;;) {
        SCOPED_RESULT(row);
        Error *broken = pg_next_result(pg, &row);
        fail(pg, broken);
        if (!row)
            return !broken;
        if (!pg->error)
            pg->error = PQresultStatus(row) == PGRES_SINGLE_TUPLE ? reader(context, row)
                                                                  : pg_result_error(pg, row);
    }
}

// A reader's error stops nothing at the server, so only this reply says whether it worked.
static bool read_preparation(Pg *pg, bool *prepared) {
    SCOPED_RESULT(reply);
    fail(pg, pg_next_result(pg, &reply));
    *prepared = PQresultStatus(reply) == PGRES_COMMAND_OK;
    if (reply)
        fail(pg, pg_result_error(pg, reply));
    return reply && read_results(pg, NULL);
}

// Collects the replies to all that is queued, and leaves pipeline mode.
static void collect(Pg *pg) {
    if (PQpipelineStatus(pg->handle) == PQ_PIPELINE_OFF)
        return;
    bool usable = sent(pg, PQpipelineSync(pg->handle));
    for (size_t i = 0; usable && i < pg->owed.count; i++) {
        PgOwed owed = pg->owed.items[i];
        if (owed.prepares != KEYSET_ABSENT)
            usable = read_preparation(pg, &pg->prepared.items[owed.prepares]);
        else if (owed.reader)
            usable = read_rows(pg, owed.reader, owed.context);
        else
            usable = read_results(pg, owed.result);
    }
    if (usable) {
        SCOPED_RESULT(sync);
        fail(pg, pg_next_result(pg, &sync));
        // An implicit transaction commits at the sync, and may fail there.
        while (sync && PQresultStatus(sync) != PGRES_PIPELINE_SYNC) {
            fail(pg, pg_result_error(pg, sync));
            pg_result_free(&sync);
            if (read_results(pg, NULL))
                fail(pg, pg_next_result(pg, &sync));
        }
        sent(pg, PQexitPipelineMode(pg->handle));
    }
    arena_free(&pg->queue_arena);
    memset(&pg->owed, 0, sizeof pg->owed);
    pg->queued_size = 0;
}

Error *pg_sync(Pg *pg) {
    collect(pg);
    Error *error = pg->error;
    pg->error = NULL;
    return error;
}

static bool enter_pipeline(Pg *pg) {
    return !pg->error && sent(pg, PQenterPipelineMode(pg->handle));
}

// Queues the statement's preparation unless that has been done, and returns its number.
static size_t prepare(Pg *pg, const char *sql) {
    size_t number = keyset_keep(&pg->statements, &pg->statement_arena, span_of(sql));
    if (number == pg->prepared.count)
        VECTOR_ADD(&pg->statement_arena, pg->prepared, false);
    if (!pg->prepared.items[number] && enter_pipeline(pg) &&
        sent(pg, PQsendPrepare(pg->handle, statement_name(number).text, sql, 0, NULL))) {
        pg->prepared.items[number] = true;
        VECTOR_ADD(&pg->queue_arena, pg->owed, (PgOwed){.prepares = number});
    }
    return number;
}

// With `sizes` the parameters are binary, as `formats` then says.
static void queue_as(Pg *pg, const char *sql, PgParams params, const int *sizes, const int *formats,
                     PgOwed owed) {
    if (pg->owed.count >= MOST_QUEUED || pg->queued_size >= MOST_QUEUED_SIZE)
        collect(pg);
    StatementName name = statement_name(prepare(pg, sql));
    if (!enter_pipeline(pg) ||
        !sent(pg, PQsendQueryPrepared(pg->handle, name.text, (int)params.count, params.values,
                                      sizes, formats, owed.binary)))
        return;
    VECTOR_ADD(&pg->queue_arena, pg->owed, owed);
    for (size_t i = 0; i < params.count; i++) {
        if (params.values[i])
            pg->queued_size += sizes ? (size_t)sizes[i] : strlen(params.values[i]);
    }
}

static void queue(Pg *pg, const char *sql, PgParams params, PgOwed owed) {
    queue_as(pg, sql, params, NULL, NULL, owed);
}

void pg_queue(Pg *pg, const char *sql, PgParams params, PGresult **result) {
    queue(pg, sql, params, (PgOwed){.prepares = KEYSET_ABSENT, .result = result});
}

void pg_queue_rows(Pg *pg, const char *sql, PgParams params, PgRowReader *reader, void *context) {
    queue(pg, sql, params,
          (PgOwed){.prepares = KEYSET_ABSENT, .reader = reader, .context = context});
}

void pg_queue_binary_rows(Pg *pg, const char *sql, PgParams params, PgRowReader *reader,
                          void *context) {
    queue(pg, sql, params, (PgOwed){KEYSET_ABSENT, NULL, reader, context, .binary = true});
}

void pg_queue_binary(Pg *pg, const char *sql, const Span *params, size_t count, PgRowReader *reader,
                     void *context) {
    SCOPED_ARENA(arena);
    const char **values = ARENA_NEW(&arena, const char *, count);
    int *sizes = ARENA_NEW(&arena, int, count);
    int *formats = ARENA_NEW(&arena, int, count);
    for (size_t i = 0; i < count; i++) {
        values[i] = params[i].data;
        sizes[i] = (int)params[i].size;
        formats[i] = 1;
    }
    queue_as(pg, sql, (PgParams){values, count}, sizes, formats,
             (PgOwed){KEYSET_ABSENT, NULL, reader, context, .binary = true});
}

Error *pg_query(Pg *pg, const char *sql, PgParams params, PGresult **result) {
    pg_queue(pg, sql, params, result);
    return pg_sync(pg);
}

Error *pg_run(Pg *pg, const char *sql, PGresult **result) {
    TRY(pg_sync(pg));
    if (sent(pg, PQsendQuery(pg->handle, sql)))
        read_results(pg, result);
    return pg_sync(pg);
}

Error *pg_forget_statements(Pg *pg) {
    TRY(pg_run(pg, "deallocate all", NULL));
    keyset_free(&pg->statements);
    arena_free(&pg->statement_arena);
    memset(&pg->prepared, 0, sizeof pg->prepared);
    return NULL;
}

void pg_abandon(Pg *pg) {
    error_free(pg_sync(pg));
    PGTransactionStatusType status = PQtransactionStatus(pg->handle);
    if (status == PQTRANS_INTRANS || status == PQTRANS_INERROR)
        error_free(pg_run(pg, "rollback", NULL));
}

// It goes through a pipeline too. Otherwise libpq would stay in single-row mode for the first
// statement of the next pipeline, whose rows would then be lost.
Error *pg_stream(Pg *pg, const char *sql, PgParams params, PgRowReader *reader, void *context) {
    TRY(pg_sync(pg));
    if (enter_pipeline(pg) && sent(pg, PQsendQueryParams(pg->handle, sql, (int)params.count, NULL,
                                                         params.values, NULL, NULL, 0)))
        VECTOR_ADD(&pg->queue_arena, pg->owed,
                   (PgOwed){.prepares = KEYSET_ABSENT, .reader = reader, .context = context});
    return pg_sync(pg);
}

static Error *start_copy(Pg *pg, const char *sql) {
    TRY(pg_sync(pg));
    SCOPED_RESULT(result);
    if (sent(pg, PQsendQuery(pg->handle, sql)))
        fail(pg, pg_next_result(pg, &result));
    if (result && PQresultStatus(result) != PGRES_COPY_IN &&
        PQresultStatus(result) != PGRES_COPY_OUT) {
        fail(pg, pg_result_error(pg, result));
        fail(pg, error_new(ERROR_BUG, "the statement is not a COPY"));
        read_results(pg, NULL);
    }
    return pg_sync(pg);
}

Error *pg_copy_out(Pg *pg, const char *sql, PgLineReader *reader, void *context) {
    TRY(start_copy(pg, sql));
    Error *error = NULL;
    for (;;) {
        char *row = NULL;
        int size = PQgetCopyData(pg->handle, &row, 1);
        if (size < 0)
            break;
        Error *broken = size == 0 ? pg_wait(pg, false) : NULL;
        if (broken)
            return error_first(error, broken);
        if (size > 0 && !error)
            error = reader(context, (Span){row, (size_t)size - 1});
        PQfreemem(row);
    }
    read_results(pg, NULL);
    return error_first(error, pg_sync(pg));
}

static Error *send_copy_data(Pg *pg, Span data) {
    for (size_t done = 0; done < data.size; done += COPY_PIECE) {
        if (PQputCopyData(pg->handle, data.data + done, (int)MIN(data.size - done, COPY_PIECE)) !=
            1)
            return pg_connection_error(pg);
        TRY(pg_wait(pg, true));
    }
    return NULL;
}

Error *pg_copy_in(Pg *pg, const char *sql, const Span *rows, size_t count) {
    TRY(start_copy(pg, sql));
    SCOPED_BUFFER(piece);
    for (size_t i = 0; i < count; i++) {
        if (piece.size + rows[i].size >= COPY_PIECE) {
            TRY(send_copy_data(pg, buffer_span(&piece)));
            buffer_cut(&piece, 0);
        }
        if (rows[i].size >= COPY_PIECE)
            TRY(send_copy_data(pg, rows[i]));
        else
            buffer_add_span(&piece, rows[i]);
        buffer_add_char(&piece, '\n');
    }
    TRY(send_copy_data(pg, buffer_span(&piece)));
    if (sent(pg, PQputCopyEnd(pg->handle, NULL)))
        read_results(pg, NULL);
    return pg_sync(pg);
}
