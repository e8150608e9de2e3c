// Sending a batch, and reading its results.
#include "common/sqlserver/session.h"

#include "common/names.h"
#include "common/rows.h"
#include "common/sqlserver/connection.sql.h"
#include "common/sqlserver/decode.h"
#include "common/sqlserver/sql.h"
#include "common/stop.h"
#include "common/utf8.h"

#include <fcntl.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define TYPE_XML 241 // sybdb.h has no name for it
#define WATCH_MS 100
#define ROWS_A_WATCH 256
#define LONGEST_SHORT_TEXT 4000

int64_t ms_integer(const MsRow *row, size_t column) {
    return row->values[column].data ? strtoll(row->values[column].data, NULL, 10) : 0;
}

bool ms_boolean(const MsRow *row, size_t column) {
    return span_equal(row->values[column], span_of("t")) || ms_integer(row, column) != 0;
}

void ms_add_row_text(Buffer *out, const MsRow *row, size_t first, size_t count) {
    for (size_t i = first; i < first + count; i++) {
        if (i > first)
            buffer_add_char(out, '\t');
        if (row->values[i].data)
            field_encode(out, row->values[i]);
        else
            buffer_add_text(out, "\\N");
    }
}

// DB-Library sends a short SYBVARCHAR as an nvarchar, and an SYBNTEXT as an nvarchar(max).
static bool add_argument(Ms *ms, Span text) {
    int type = text.size <= LONGEST_SHORT_TEXT ? SYBVARCHAR : SYBNTEXT;
    return dbrpcparam(ms->handle, NULL, 0, type, -1, (DBINT)text.size, (BYTE *)text.data);
}

static bool send_with_params(Ms *ms, const char *sql, MsParams params) {
    SCOPED_ARENA(arena);
    SCOPED_BUFFER(batch);
    SCOPED_BUFFER(declarations);
    for (size_t i = 0; i < params.count; i++) {
        Span value = params.values[i];
        buffer_separate(&declarations, ", ");
        buffer_format(&declarations, "@p%zu nvarchar(%s)", i + 1,
                      value.size <= LONGEST_SHORT_TEXT ? "4000" : "max");
        if (value.data && value.size == 0)
            tsql_add(&batch, SQL_EMPTY_PARAMETER, "number", arena_format(&arena, "%zu", i + 1),
                     NULL);
    }
    buffer_add_text(&batch, sql);
    (void)dbrpcinit(ms->handle, "", DBRPCRESET); // a call that failed is still queued
    bool sound = dbrpcinit(ms->handle, "sp_executesql", 0) &&
                 add_argument(ms, buffer_span(&batch)) &&
                 add_argument(ms, buffer_span(&declarations));
    for (size_t i = 0; sound && i < params.count; i++)
        sound = add_argument(ms, params.values[i]);
    return sound && dbrpcsend(ms->handle);
}

// FreeTDS would find out halfway through the request.
static Error *check_request(const char *sql, MsParams params) {
    if (params.count > MS_MOST_PARAMS)
        return error_new(ERROR_BUG, "a statement has %zu parameters", params.count);
    bool sound = utf8_is_valid(span_of(sql));
    for (size_t i = 0; sound && i < params.count; i++)
        sound = utf8_is_valid(params.values[i]);
    return sound ? NULL : error_new(ERROR_ROW, "a text is not UTF-8");
}

// FreeTDS looks up only once a second, so the usual wait, for the first reply, is done here.
static void await_reply(Ms *ms) {
    struct pollfd watched[] = {{.fd = dbiordesc(ms->handle), .events = POLLIN},
                               {.fd = stop_descriptor(), .events = POLLIN}};
    do
        poll(watched, COUNT_OF(watched), WATCH_MS);
    while (!watched[0].revents && !ms_is_interrupted(ms));
}

typedef struct {
    MsRowReader *reader;
    void *context;
    Error *refusal; // the reader's
    MsRow row;
    Span *values;
    Buffer text;
    Arena *arena;
    MsFields *fields; // or NULL
} Reading;

// FreeTDS has no declaration for xml, nor for the CLR types.
static MsType type_of(Ms *ms, Arena *arena, int column) {
    DBCOL2 about = {.SizeOfStruct = sizeof about};
    if (dbtablecolinfo(ms->handle, column, (DBCOL *)&about) == FAIL)
        return (MsType){.kind = about.ServerType == TYPE_XML ? MS_XML : MS_UNSUPPORTED};
    const char *declared = about.ServerTypeDeclaration;
    const char *name = name_fold(arena, arena_copy(arena, declared, strcspn(declared, "(")), false);
    const DBTYPEINFO *digits = dbcoltypeinfo(ms->handle, column);
    return ms_type_of(name, strstr(declared, "(MAX)") ? -1 : about.ServerMaxLength,
                      digits->precision, digits->scale, MS_UTF8);
}

static void describe_columns(Ms *ms, Arena *arena, MsFields *fields) {
    *fields = (MsFields){0};
    for (int i = 1; i <= dbnumcols(ms->handle); i++)
        VECTOR_ADD(arena, *fields,
                   (MsField){arena_text(arena, dbcolname(ms->handle, i)), type_of(ms, arena, i)});
}

static void decode_row(Ms *ms, Reading *reading) {
    buffer_cut(&reading->text, 0);
    reading->row.flaw = ms->flaw;
    for (size_t i = 0; i < reading->row.count; i++) {
        int column = (int)i + 1;
        const char *data = (const char *)dbdata(ms->handle, column);
        size_t start = reading->text.size;
        const char *flaw = !data ? NULL
                                 : ms_decode(&reading->text, dbcoltype(ms->handle, column),
                                             (Span){data, (size_t)dbdatlen(ms->handle, column)});
        reading->row.flaw = flaw ? flaw : reading->row.flaw;
        reading->values[i] = (Span){data, reading->text.size - start};
        buffer_add_char(&reading->text, '\0');
    }
    // Only now has the buffer stopped moving.
    const char *text = reading->text.data;
    for (size_t i = 0; i < reading->row.count; text += reading->values[i++].size + 1)
        reading->values[i].data = reading->values[i].data ? text : NULL;
}

static bool read_rows(Ms *ms, Reading *reading) {
    if (reading->fields)
        describe_columns(ms, reading->arena, reading->fields);
    reading->row.count = (size_t)dbnumcols(ms->handle);
    reading->row.values = reading->values =
        memory_resize(reading->values, reading->row.count * sizeof(Span));
    for (size_t number = 1; !reading->refusal && !ms->interruption; number++) {
        STATUS status = dbnextrow(ms->handle);
        if (status != REG_ROW)
            return status == NO_MORE_ROWS;
        if (reading->reader && !ms->error) {
            decode_row(ms, reading);
            reading->refusal = reading->reader(reading->context, &reading->row);
        }
        ms->flaw = NULL;
        if (number % ROWS_A_WATCH == 0)
            ms_is_interrupted(ms);
    }
    return true;
}

// Reads to the end even after an error, so that the connection stays usable.
static bool read_results(Ms *ms, Reading *reading) {
    await_reply(ms);
    bool succeeded = !ms->interruption && dbsqlok(ms->handle);
    while (!reading->refusal && !ms_is_broken(ms)) {
        RETCODE status = dbresults(ms->handle);
        if (status == NO_MORE_RESULTS)
            return succeeded;
        succeeded &= status == SUCCEED;
        if (status == SUCCEED && dbnumcols(ms->handle) > 0) {
            succeeded &= read_rows(ms, reading);
            reading->row.set++;
        }
    }
    // Otherwise a statement that waits for a lock would keep its place in the queue.
    ms->cancelled = ms->interruption;
    if (!dbdead(ms->handle))
        dbcancel(ms->handle);
    return succeeded;
}

// In a test build, appends the batch to the file that ROWCAST_TSQL_RECORD names, for a parser.
static void record(const char *sql) {
#ifdef ROWCAST_FAULT_POINTS
    const char *path = getenv("ROWCAST_TSQL_RECORD");
    int file = path ? open(path, O_WRONLY | O_APPEND | O_CLOEXEC) : -1;
    if (file >= 0 && (write(file, sql, strlen(sql) + 1) < 0 || close(file) < 0))
        abort();
#else
    (void)sql;
#endif
}

static Error *run(Ms *ms, const char *sql, MsParams params, Reading reading) {
    TRY(check_request(sql, params));
    TRY(ms_begin_call(ms));
    bool sent = params.count > 0 ? send_with_params(ms, sql, params)
                                 : dbcmd(ms->handle, sql) && dbsqlsend(ms->handle);
    dbfreebuf(ms->handle);
    bool succeeded = sent && read_results(ms, &reading);
    if (succeeded && !ms->error && !ms->interruption)
        record(sql);
    free(reading.values);
    buffer_free(&reading.text);
    return error_first(reading.refusal, ms_end_call(ms, succeeded));
}

Error *ms_stream(Ms *ms, const char *sql, MsParams params, MsRowReader *reader, void *context) {
    return run(ms, sql, params, (Reading){.reader = reader, .context = context});
}

Error *ms_describe(Ms *ms, Arena *arena, const char *sql, MsFields *fields) {
    *fields = (MsFields){0};
    return run(ms, sql, MS_NO_PARAMS, (Reading){.arena = arena, .fields = fields});
}

Error *ms_run(Ms *ms, const char *sql, MsParams params) {
    return ms_stream(ms, sql, params, NULL, NULL);
}

typedef struct {
    Arena *arena;
    MsRows *rows;
} Keeper;

static Error *keep_row(void *context, const MsRow *row) {
    Keeper *keeper = context;
    Span *values = ARENA_NEW(keeper->arena, Span, row->count);
    for (size_t i = 0; i < row->count; i++) {
        Span value = row->values[i];
        if (value.data)
            values[i] = (Span){arena_copy(keeper->arena, value.data, value.size), value.size};
    }
    VECTOR_ADD(keeper->arena, *keeper->rows, (MsRow){values, row->count, row->set, row->flaw});
    return NULL;
}

Error *ms_query(Ms *ms, Arena *arena, const char *sql, MsParams params, MsRows *rows) {
    *rows = (MsRows){0};
    return ms_stream(ms, sql, params, keep_row, &(Keeper){arena, rows});
}

static Error *keep_integer(void *context, const MsRow *row) {
    *(int64_t *)context = ms_integer(row, 0);
    return NULL;
}

Error *ms_query_integer(Ms *ms, const char *sql, MsParams params, int64_t *value) {
    *value = 0;
    return ms_stream(ms, sql, params, keep_integer, value);
}
