#include "agent-target/writer.h"

#include "agent-target/flood.h"
#include "agent-target/narrowing.h"
#include "agent-target/needs.h"
#include "agent-target/planner.h"
#include "agent-target/scales.h"
#include "common/random.h"
#include "common/rows.h"

// From this many rows on, one query finds those that need other rows faster than narrowing.
#define FEWEST_SIFTED 32
#define MOST_PARKED_AT_ONCE 1000
// Once this many rows of a batch are refused, and one in SPARSEST, each is better tried by itself.
#define FEWEST_REFUSALS 8
#define SPARSEST 32
#define STRETCH_ROWS 1000
#define STRETCH_SIZE MIB

// One call of writer_write().
typedef struct {
    Writer *writer;
    Table *table;
    Action action;
    bool parks;
    bool unparks;
    Arena arena;
    VECTOR(Span) written; // keys
    Arena refused_arena;
    ParkedRows refused;
    size_t refusals;
    bool must_narrow; // upsert_singly() has failed
    bool may_put_off;
    bool untried; // the rest of the rows
} Batch;

static Error *try_rows(Stream *stream, Table *table, Action action, Rows rows) {
    stream_begin_try(stream);
    return stream_end_try(stream, planner_write(stream, table, action, rows));
}

static Cause cause_of(const Stream *stream, const Error *error) {
    return stream->driver->knots ? stream->driver->knots->cause(error) : CAUSE_OWN;
}

static Span key_of(const Table *table, Span row) {
    return row_prefix(row, table->mapping->shape->key_columns);
}

static void note_written(Batch *batch, Rows rows) {
    for (size_t i = 0; batch->unparks && i < rows.count; i++)
        VECTOR_ADD(&batch->arena, batch->written, key_of(batch->table, rows.items[i]));
}

static Error *store_refused(Batch *batch) {
    if (batch->refused.count == 0)
        return NULL;
    Writer *writer = batch->writer;
    Stream *stream = writer->stream;
    if (writer->amendment)
        amendment_add_parked(writer->amendment, batch->table, writer->round, batch->refused.items,
                             batch->refused.count);
    stream->parked_changed |= !writer->amendment;
    stream->put_off |= batch->untried;
    TRY(stream->driver->park(stream->destination, batch->table,
                             batch->untried ? ROUND_UNTRIED : writer->round, batch->refused.items,
                             batch->refused.count));
    arena_free(&batch->refused_arena);
    batch->refused = (ParkedRows){0};
    return NULL;
}

static Error *add_refused(Batch *batch, ParkedRow row) {
    row.error = arena_text(&batch->refused_arena, row.error);
    row.since_cut = batch->writer->cut;
    VECTOR_ADD(&batch->refused_arena, batch->refused, row);
    return batch->refused.count < MOST_PARKED_AT_ONCE ? NULL : store_refused(batch);
}

static Error *refuse(Batch *batch, Span row, Cause cause, const char *reason) {
    if (!batch->parks)
        return NULL;
    bool is_delete = batch->action == ACTION_DELETE;
    bool removes = batch->table->mapping->delete_mode == DELETE_HARD;
    // A repair may write more than the stream's fields.
    const Table *stored = stream_find(batch->writer->stream, batch->table->id);
    row = row_prefix(row, stored->mapping->shape->n_columns);
    bool entangled = cause != CAUSE_OWN && (!is_delete || removes);
    // An orphan that is nobody's parent only has to come after its own.
    batch->writer->entangled |= entangled && (cause != CAUSE_REFERENCE || batch->table->referred);
    return add_refused(batch, (ParkedRow){.key = key_of(batch->table, row),
                                          .row = is_delete ? (Span){0} : row,
                                          .is_delete = is_delete,
                                          .entangled = entangled,
                                          .error = reason});
}

static Error *refuse_one(Batch *batch, Rows one, const Error *error) {
    Stream *stream = batch->writer->stream;
    Cause cause = cause_of(stream, error);
    batch->refusals++;
    batch->writer->refusals++;
    if (batch->action == ACTION_DELETE && cause == CAUSE_OWN) {
        // A key that the table cannot hold is not in it, so its delete is done.
        Error *unfit = try_rows(stream, batch->table, ACTION_PROBE, one);
        if (unfit && unfit->class != ERROR_ROW)
            return unfit;
        if (unfit) {
            error_free(unfit);
            note_written(batch, one);
            return NULL;
        }
    }
    return refuse(batch, one.items[0], cause, error->message);
}

static bool has_dense_refusals(const Batch *batch, size_t done) {
    const TryDriver *tries = batch->writer->stream->driver->tries;
    return tries && tries->upsert_singly && batch->action == ACTION_UPSERT && !batch->must_narrow &&
           batch->table->key_indexed && !batch->table->state.keyless &&
           batch->refusals >= MAX(FEWEST_REFUSALS, done / SPARSEST);
}

// Tries a stretch of rows from *done on, each by itself.
static Error *write_stretch(Batch *batch, Rows rows, uint64_t *done) {
    Stream *stream = batch->writer->stream;
    Rows part = {.items = rows.items + *done};
    for (size_t size = 0;
         part.count < MIN(rows.count - *done, STRETCH_ROWS) && size < STRETCH_SIZE;)
        size += part.items[part.count++].size;
    Error *refusals[STRETCH_ROWS] = {0};
    stream_begin_try(stream);
    Error *error = stream_end_try(stream, stream->driver->tries->upsert_singly(
                                              stream->destination, batch->table, part, refusals));
    batch->must_narrow = error && error->class == ERROR_ROW;
    for (size_t i = 0; i < part.count; i++) {
        Rows one = {part.items + i, .count = 1};
        if (!error && refusals[i])
            error = refuse_one(batch, one, refusals[i]);
        else if (!error)
            note_written(batch, one);
        error_free(refusals[i]);
    }
    if (!batch->must_narrow) {
        *done += part.count;
        return error;
    }
    error_free(error);
    return NULL;
}

typedef struct {
    Batch *batch;
    Rows rows;
} Narrowed;

// Until a table has its key, each part that is not taken for a slice reads all of it.
static Rows part_of(const Narrowed *narrowed, uint64_t first, uint64_t count) {
    return (Rows){narrowed->rows.items + first, count,
                  narrowed->rows.sliced && narrowed->batch->table->state.keyless};
}

static Error *write_part(void *context, uint64_t first, uint64_t count) {
    Batch *batch = ((Narrowed *)context)->batch;
    Rows part = part_of(context, first, count);
    TRY(try_rows(batch->writer->stream, batch->table, batch->action, part));
    note_written(batch, part);
    return NULL;
}

static Error *refuse_part(void *context, uint64_t number, const Error *error) {
    return refuse_one(((Narrowed *)context)->batch, part_of(context, number, 1), error);
}

static bool is_flooded(const Batch *batch) {
    return batch->may_put_off && batch->writer->refusals >= FLOOD &&
           batch->refusals >= FEWEST_REFUSALS;
}

static Error *put_off(Batch *batch, Rows rows, uint64_t *done) {
    TRY(store_refused(batch));
    batch->untried = true;
    for (; *done < rows.count; ++*done)
        TRY(refuse(batch, rows.items[*done], CAUSE_OWN,
                   "not tried yet, after a flood of refusals"));
    return NULL;
}

static Error *take_over(void *context, uint64_t *done) {
    Batch *batch = ((Narrowed *)context)->batch;
    Rows rows = ((Narrowed *)context)->rows;
    while (*done < rows.count) {
        if (is_flooded(batch))
            TRY(flood_allows(batch->writer->stream, batch->table, batch->action,
                             &batch->may_put_off));
        if (is_flooded(batch))
            return put_off(batch, rows, done);
        if (!has_dense_refusals(batch, *done))
            break;
        TRY(write_stretch(batch, rows, done));
    }
    return NULL;
}

static Error *narrow(Batch *batch, Rows rows, size_t window) {
    return narrowing_run(rows.count, (Narrowing){write_part, refuse_part, &(Narrowed){batch, rows},
                                                 take_over, window});
}

static Error *find_hopeless(Batch *batch, Rows rows, Needs *needs) {
    Stream *stream = batch->writer->stream;
    const KnotDriver *knots = stream->driver->knots;
    stream_begin_try(stream);
    Error *error = knots->add(stream->destination, batch->table, batch->action, rows);
    if (!error)
        error = needs_find(stream, rows.count, &batch->arena, needs);
    knots->end(stream->destination);
    return stream_end_try(stream, error);
}

// Parks the rows that a reference or a conflict holds back, and leaves the others in `rows`. One
// statement can satisfy references among its own rows, but not free a value for one of them.
static Error *sift(Batch *batch, Cause cause, Rows *rows) {
    Needs needs = {0};
    Error *error = find_hopeless(batch, *rows, &needs);
    if (error && error->class != ERROR_ROW)
        return error;
    if (error || !needs.hopeless) {
        error_free(error);
        return NULL;
    }
    Span *others = ARENA_NEW(&batch->arena, Span, rows->count);
    size_t count = 0;
    for (size_t i = 0; i < rows->count; i++) {
        Reason reason = needs_reason(&needs, i);
        if (needs.hopeless[i] || (cause == CAUSE_CONFLICT && reason.text))
            TRY(refuse(batch, rows->items[i], reason.cause, reason.text));
        else
            others[count++] = rows->items[i];
    }
    *rows = (Rows){others, count, false};
    return NULL;
}

static Error *write_carefully(Batch *batch, Rows rows) {
    Stream *stream = batch->writer->stream;
    bool may_sift =
        batch->parks && !batch->writer->singly &&
        (batch->action == ACTION_UPSERT || batch->table->mapping->delete_mode == DELETE_HARD);
    for (size_t tried = SIZE_MAX; rows.count >= FEWEST_SIFTED;) {
        if (rows.count == tried)
            return narrow(batch, rows, rows.count / 2);
        tried = rows.count;
        Error *error = try_rows(stream, batch->table, batch->action, rows);
        if (!error)
            note_written(batch, rows);
        if (!error || error->class != ERROR_ROW)
            return error;
        Cause cause = cause_of(stream, error);
        error_free(error);
        if (may_sift && cause != CAUSE_OWN)
            TRY(sift(batch, cause, &rows));
    }
    return narrow(batch, rows, rows.count);
}

static void batch_free(Batch *batch) {
    arena_free(&batch->arena);
    arena_free(&batch->refused_arena);
}

Error *writer_unpark(Writer *writer, Table *table, Rows keys) {
    uint64_t before = table->parked;
    if (keys.count > 0 && before > 0)
        TRY(writer->stream->driver->unpark(writer->stream->destination, table, keys));
    if (table->parked == before)
        return NULL;
    writer->released = true;
    if (writer->amendment)
        amendment_add_released(writer->amendment, table, keys);
    writer->stream->parked_changed |= !writer->amendment;
    return NULL;
}

Error *writer_write(Writer *writer, Table *table, Action action, Rows rows) {
    if (!writer->careful)
        return table_blame(table, planner_write(writer->stream, table, action, rows));
    bool final = action == ACTION_UPSERT || action == ACTION_DELETE;
    SCOPED(batch_free)
    Batch batch = {writer,
                   table,
                   action,
                   .parks = final,
                   .unparks = final && table->parked > 0,
                   .may_put_off = writer->may_put_off && !rows.sliced};
    if (final)
        TRY(writer_unpark(writer, table, scales_unify(&batch.arena, table, action, &rows)));
    TRY(table_blame(table, write_carefully(&batch, rows)));
    TRY(store_refused(&batch));
    return writer_unpark(writer, table, (Rows){batch.written.items, batch.written.count, false});
}

Error *writer_record(Writer *writer, Table *table, Rows rows) {
    if (!table->state.recording)
        return NULL;
    SCOPED_ARENA(arena);
    Span *keys = ARENA_NEW(&arena, Span, rows.count);
    for (size_t i = 0; i < rows.count; i++)
        keys[i] = key_of(table, rows.items[i]);
    return writer_write(writer, table, ACTION_RECORD, (Rows){keys, rows.count, false});
}

Error *writer_park_unreadable(Writer *writer, Table *table, Rows rows) {
    SCOPED(batch_free) Batch batch = {.writer = writer, .table = table};
    TRY(writer_unpark(writer, table, scales_unify(&batch.arena, table, ACTION_UPSERT, &rows)));
    for (size_t i = 0; i < rows.count; i++) {
        Span row = rows.items[i];
        // A row of a table without a key is named by its first field.
        Span key = row_prefix(row, MAX(table->mapping->shape->key_columns, 1));
        SCOPED_BUFFER(reason);
        field_decode(&reason, (Span){row.data + key.size + 1, row.size - key.size - 1});
        TRY(add_refused(&batch, (ParkedRow){.key = key, .error = buffer_text(&reason)}));
    }
    return store_refused(&batch);
}

static Error *run_once(Stream *stream, bool strict, WriterWork *work, void *context) {
    Writer writer = {stream, true, strict, .round = random_id(),
                     .cut = stream->position.number + 1};
    stream_begin_try(stream);
    stream_defer_constraints(stream, !strict);
    Error *error = work(&writer, context);
    if (!error)
        stream_defer_constraints(stream, false);
    return stream_end_try(stream, error);
}

Error *writer_run(Stream *stream, WriterWork *work, void *context) {
    SCOPED_ARENA(arena);
    uint64_t *parked = ARENA_NEW(&arena, uint64_t, stream->tables.count);
    for (size_t i = 0; i < stream->tables.count; i++)
        parked[i] = stream->tables.items[i]->parked;
    Error *error = run_once(stream, false, work, context);
    if (!error || error->class != ERROR_ROW)
        return error;
    error_free(error);
    for (size_t i = 0; i < stream->tables.count; i++)
        stream->tables.items[i]->parked = parked[i];
    return run_once(stream, true, work, context);
}
