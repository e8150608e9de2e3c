#include "agent-target/parked.h"

#include "agent-target/parked_rows.h"
#include "common/fault.h"
#include "common/log.h"
#include "common/rows.h"

#include <inttypes.h>

void parked_walk_free(ParkedWalk *walk) {
    arena_free(&walk->arena);
    arena_free(&walk->page_arena);
    buffer_free(&walk->cursor);
    *walk = (ParkedWalk){0};
}

Error *parked_walk_start(ParkedWalk *walk, Stream *stream, ParkedFilter filter) {
    parked_walk_free(walk);
    walk->filter = filter;
    for (size_t i = 0; i < stream->tables.count; i++) {
        if (stream->tables.items[i]->parked > 0)
            VECTOR_ADD(&walk->arena, walk->tables, stream->tables.items[i]);
    }
    TRY(stream_arrange(stream, &walk->tables));
    return parked_walk_next(walk, stream);
}

static Error *read_page(ParkedWalk *walk, Stream *stream) {
    size_t count = walk->tables.count;
    bool upserts = walk->step < count;
    walk->table = walk->tables.items[upserts ? walk->step : 2 * count - 1 - walk->step];
    walk->action = upserts ? ACTION_UPSERT : ACTION_DELETE;
    walk->filter.kind = upserts ? PARKED_UPSERTS : PARKED_DELETES;
    // The table may have changed since the walk began.
    TRY(stream_inspect(stream, walk->table));
    if (!table_is_written(walk->table))
        return NULL;
    TRY(stream->driver->read_parked(stream->destination, walk->table, walk->filter, &walk->cursor,
                                    &walk->page_arena, &walk->entries));
    Span *rows = ARENA_NEW(&walk->page_arena, Span, walk->entries.count);
    for (size_t i = 0; i < walk->entries.count; i++)
        rows[i] = upserts ? walk->entries.items[i].row : walk->entries.items[i].key;
    walk->rows = (Rows){rows, walk->entries.count, false};
    return NULL;
}

Error *parked_walk_next(ParkedWalk *walk, Stream *stream) {
    arena_free(&walk->page_arena);
    walk->entries = (ParkedRows){0};
    for (; walk->step < 2 * walk->tables.count; walk->step++) {
        TRY(read_page(walk, stream));
        if (walk->entries.count > 0)
            return NULL;
        buffer_cut(&walk->cursor, 0);
    }
    walk->table = NULL;
    return NULL;
}

Error *parked_rewrite(Writer *writer, const ParkedWalk *walk) {
    // A key that did not fit the table when it arrived has not been recorded.
    if (walk->action == ACTION_UPSERT)
        TRY(writer_record(writer, walk->table, walk->rows));
    return writer_write(writer, walk->table, walk->action, walk->rows);
}

typedef struct {
    const Table *table;
    bool shaking;
} Halting;

static Error *halt_at(void *context, const ParkedRow *row) {
    const Halting *halting = context;
    const Table *table = halting->table;
    if (halting->shaking && row->entangled)
        return NULL;
    return error_hint(
        error_with_values(error_new(ERROR_OPERATOR, "table %s refuses the row %.*s: %s",
                                    table->mapping->destination, (int)MIN(row->key.size, 200),
                                    row->key.data, row->error)),
        "remove the cause at the target, or set on_error = park to go on");
}

static Error *check_table(Writer *writer, const Table *table) {
    Stream *stream = writer->stream;
    // While tables are shaken, a row may well arrive before those it needs.
    bool shaking = stream_is_shaking(stream);
    ParkedFilter filter = {PARKED_LISTING, shaking ? writer->round : 0, false};
    return parked_rows_each(stream->driver->read_parked, stream->destination, table, filter,
                            halt_at, &(Halting){table, shaking});
}

Error *parked_check_halt(Writer *writer) {
    for (size_t i = 0; i < writer->stream->tables.count; i++) {
        const Table *table = writer->stream->tables.items[i];
        if (table->parked > 0 && table->mapping->halt_on_error)
            TRY(check_table(writer, table));
    }
    return NULL;
}

Error *parked_discard(Stream *stream, Table *table, Span keys) {
    uint64_t before = table->parked;
    if (before == 0)
        return NULL;
    SCOPED_KEYSET(chosen);
    for (Span key; rows_next(&keys, &key);)
        keyset_add(&chosen, key);
    stream->driver->begin(stream->destination);
    TRY(chosen.count > 0 ? writer_unpark(&(Writer){.stream = stream}, table,
                                         (Rows){chosen.keys, chosen.count, false})
                         : stream_unpark_all(stream, table));
    TRY(FAULT_AROUND("target", "discard", stream->driver->commit(stream->destination, NULL)));
    log_warning("discarded parked rows of %s: %" PRIu64, table->mapping->name,
                before - table->parked);
    return NULL;
}
