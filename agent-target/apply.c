#include "agent-target/apply.h"

#include "agent-target/knot.h"
#include "agent-target/lane.h"
#include "agent-target/listing.h"
#include "agent-target/parked.h"
#include "agent-target/scales.h"
#include "agent-target/shake.h"
#include "agent-target/shapes.h"
#include "common/fault.h"

// Up to this size it is cheaper to do a failed transaction again than to guard each batch.
#define LARGEST_QUICK (256 * KIB)

typedef struct {
    Stream *stream;
    const Wire__Delivery *delivery;
    Changes *changes;
    Arena arena;
    TableList tables; // those with changes, parents first
    Amendment amendment;
} Transaction;

typedef struct {
    Writer *writer;
    Action action;
    Changes *changes;
} Writing;

static Error *write_batch(void *context, Table *table, Rows rows) {
    const Writing *writing = context;
    return writer_write(writing->writer, table, writing->action, rows);
}

// For the deletes that come after the upserts.
static Error *delete_batch(void *context, Table *table, Rows keys) {
    const Writing *writing = context;
    SCOPED_ARENA(arena);
    Rows respelt;
    TRY(scales_find_respelt(writing->changes, table, &arena, &keys, &respelt));
    TRY(writer_unpark(writing->writer, table, respelt));
    return keys.count > 0 ? write_batch(context, table, keys) : NULL;
}

static Error *record_batch(void *writer, Table *table, Rows rows) {
    return writer_record(writer, table, rows);
}

static Error *park_batch(void *writer, Table *table, Rows rows) {
    return writer_park_unreadable(writer, table, rows);
}

static Error *write_deletes(Transaction *transaction, Writer *writer, bool last) {
    for (size_t i = transaction->tables.count; i-- > 0;) {
        Table *table = transaction->tables.items[i];
        Writing writing = {writer, table->guarded && !last ? ACTION_DELETE_IF_FREE : ACTION_DELETE,
                           transaction->changes};
        if (table->guarded || !last)
            TRY(changes_read(transaction->changes, table, WIRE__CHUNK__KIND__DELETES,
                             last ? delete_batch : write_batch, &writing));
    }
    return NULL;
}

// Deletes come first, to free their unique values. Those whose row is still referred to come
// again at the end, when the children have moved on.
static Error *write_changes(Transaction *transaction, Writer *writer) {
    TRY(write_deletes(transaction, writer, false));
    Writing writing = {writer, ACTION_UPSERT, transaction->changes};
    for (size_t i = 0; i < transaction->tables.count; i++) {
        Table *table = transaction->tables.items[i];
        if (lane_wrote(transaction->stream, table))
            continue;
        TRY(changes_read(transaction->changes, table, WIRE__CHUNK__KIND__UPSERTS, write_batch,
                         &writing));
        TRY(changes_read(transaction->changes, table, WIRE__CHUNK__KIND__UNREADABLE, park_batch,
                         writer));
    }
    return write_deletes(transaction, writer, true);
}

static Error *record_keys(Transaction *transaction, bool careful) {
    Writer writer = {.stream = transaction->stream, .careful = careful};
    for (size_t i = 0; i < transaction->tables.count; i++) {
        Table *table = transaction->tables.items[i];
        if (!table->state.recording)
            continue;
        TRY(changes_read(transaction->changes, table, WIRE__CHUNK__KIND__UPSERTS, record_batch,
                         &writer));
        TRY(changes_read(transaction->changes, table, WIRE__CHUNK__KIND__UNREADABLE, record_batch,
                         &writer));
    }
    return NULL;
}

static Error *list_tables(Transaction *transaction) {
    transaction->tables.count = 0;
    for (size_t i = 0; i < changes_table_count(transaction->changes); i++) {
        Table *table = stream_find(transaction->stream, changes_table(transaction->changes, i));
        if (table)
            VECTOR_ADD(&transaction->arena, transaction->tables, table);
    }
    return stream_arrange(transaction->stream, &transaction->tables);
}

static Error *add_needed_keys(Transaction *transaction) {
    for (size_t i = 0; i < transaction->tables.count; i++) {
        Table *table = transaction->tables.items[i];
        if (!table->filling || !changes_only_slices(transaction->changes, table->id))
            TRY(stream_add_key(transaction->stream, table));
    }
    return NULL;
}

static Error *commit(Transaction *transaction) {
    Stream *stream = transaction->stream;
    const Wire__Position *through = transaction->delivery->through;
    TRY(FAULT_AROUND("target", "commit", stream->driver->commit(stream->destination, through)));
    stream->position.number = through->number;
    stream->position.id = through->id;
    return NULL;
}

static bool may_be_quick(const Transaction *transaction) {
    bool quick = changes_size(transaction->changes) <= LARGEST_QUICK;
    for (size_t i = 0; quick && i < transaction->tables.count; i++) {
        const Table *table = transaction->tables.items[i];
        quick = table->parked == 0 && !table->state.keyless &&
                !changes_have(transaction->changes, table->id, WIRE__CHUNK__KIND__UNREADABLE);
    }
    return quick;
}

// The whole transaction is one round trip.
static Error *apply_quickly(Transaction *transaction) {
    Stream *stream = transaction->stream;
    Writer writer = {.stream = stream};
    stream->driver->begin(stream->destination);
    TRY(record_keys(transaction, false));
    TRY(write_changes(transaction, &writer));
    return commit(transaction);
}

static Error *write_and_untangle(Writer *writer, void *context) {
    Transaction *transaction = context;
    amendment_free(&transaction->amendment); // of a run that was undone
    writer->amendment = &transaction->amendment;
    bool scan_ends = false;
    for (size_t i = 0; i < transaction->delivery->n_events; i++)
        scan_ends |= transaction->delivery->events[i]->scan_ends != 0;
    writer->may_put_off = !scan_ends; // a shake's job ends with this transaction
    TRY(write_changes(transaction, writer));
    writer->may_put_off = false;
    // Rows parked earlier may have waited for a scan's end, or for a row that is now through.
    bool all = scan_ends || (writer->released && !knot_may_be_large(writer->stream));
    if (all || writer->entangled)
        TRY(knot_untangle(writer, all));
    return parked_check_halt(writer);
}

typedef Error *EventStep(Transaction *transaction, Table *table, const Wire__Event *event);

static Error *for_each_event(Transaction *transaction, EventStep *step) {
    for (size_t i = 0; i < transaction->delivery->n_events; i++) {
        const Wire__Event *event = transaction->delivery->events[i];
        Table *table = stream_find(transaction->stream, event->table);
        if (table && table->state.phase != PHASE_DETACHED)
            TRY(step(transaction, table, event));
    }
    return NULL;
}

static Error *open_markers(Transaction *transaction, Table *table, const Wire__Event *event) {
    return shake_before_rows(transaction->stream, table, event);
}

static Error *close_markers(Transaction *transaction, Table *table, const Wire__Event *event) {
    return shake_infer_deletes(transaction->stream, table, event, transaction->changes);
}

static Error *advance_sequences(Stream *stream, Table *table, const Wire__Event *event) {
    const Mapping *mapping = table->mapping;
    for (size_t i = 0; i < event->n_sequences; i++) {
        for (size_t column = 0; column < mapping->shape->n_columns; column++) {
            if (mapping->columns[column] &&
                mapping->shape->columns[column]->id == event->sequences[i]->column)
                TRY(stream->driver->advance_sequence(stream->destination, table, column,
                                                     event->sequences[i]->value));
        }
    }
    return NULL;
}

static Error *finish_table(Transaction *transaction, Table *table, const Wire__Event *event) {
    Stream *stream = transaction->stream;
    const Mapping *mapping = table->mapping;
    table->rewriting &= table_is_scanned(table);
    if (table->state.phase == PHASE_LIVE) {
        table->filling = false;
        TRY(stream_add_key(stream, table));
    }
    if (mapping->follow_sequences && table_is_written(table))
        TRY(table_blame(table, advance_sequences(stream, table, event)));
    if (mapping->copy_indexes && table->state.created && table->state.loaded &&
        table_is_written(table) && (event->scan_ends || event->shape)) {
        table->inspected = false;
        TRY(table_blame(table, stream->driver->copy_indexes(stream->destination, table)));
    }
    return NULL;
}

static Error *apply_carefully(Transaction *transaction) {
    Stream *stream = transaction->stream;
    ShapeList shapes = {0};
    for (size_t i = 0; i < transaction->delivery->n_events; i++) {
        if (transaction->delivery->events[i]->shape)
            VECTOR_ADD(&transaction->arena, shapes, transaction->delivery->events[i]->shape);
    }
    TRY(shapes_prepare(stream, &shapes));

    stream->driver->begin(stream->destination);
    TRY(shapes_follow(stream, &shapes));
    TRY(for_each_event(transaction, open_markers));
    TRY(list_tables(transaction));
    TRY(record_keys(transaction, true));
    TRY(for_each_event(transaction, close_markers));
    TRY(list_tables(transaction));
    TRY(add_needed_keys(transaction));
    TRY(lane_start(stream, transaction->changes, &transaction->tables));
    TRY(writer_run(stream, write_and_untangle, transaction));
    lane_end(stream);
    TRY(for_each_event(transaction, finish_table));
    return commit(transaction);
}

static Error *apply(Transaction *transaction) {
    if (transaction->delivery->n_events > 0)
        return apply_carefully(transaction);
    TRY(list_tables(transaction));
    if (may_be_quick(transaction)) {
        Error *error = apply_quickly(transaction);
        // Any error but a lost connection comes again below, with its table's name.
        if (!error || error_is_passing(error))
            return error;
        error_free(error);
        transaction->stream->driver->roll_back(transaction->stream->destination);
    }
    return apply_carefully(transaction);
}

Error *apply_delivery(Stream *stream, const Wire__Delivery *delivery, Changes *changes) {
    Transaction transaction = {.stream = stream, .delivery = delivery, .changes = changes};
    uint64_t first = MIN(stream->position.number + 1, delivery->through->number);
    listing_note(stream, 0);
    Error *error = apply(&transaction);
    if (!error)
        error = listing_note_delivery(stream, first, &transaction.amendment);
    amendment_free(&transaction.amendment);
    arena_free(&transaction.arena);
    return error;
}
