#include "agent-source/cut.h"

#include "agent-source/batch.h"
#include "agent-source/derived/fanout.h"
#include "agent-source/trail.h"
#include "common/clock.h"
#include "common/fault.h"
#include "common/keyset.h"

#define SLICE_SIZE (4 * MIB)
// Live changes wait at a target for the slices before them, so those are smaller while there are
// any.
#define SLICE_SIZE_UNDER_WRITES MIB
#define SCAN_OVERHEAD (16 * KIB) // of the slice's room, so that it takes only so many small tables
// A truncated partition leaves no keys. Up to this size the rest of its table goes into the cut.
#define LARGEST_RESENT (256 * MIB)

// A table that the cut has something to say about.
typedef struct {
    Wire__Event event;
    bool part_truncated;
    bool audited_stale; // so it is stale again if this cut is lost
    VECTOR(uint64_t) pins;
} Touched;

typedef struct {
    const Cutter *cutter;
    const CutOrder *order;
    bool part_truncated; // any table
    Arena *arena;
    Cut *cut;
    KeySet ids;
    VECTOR(Touched *) touched;
    Fanout *fanout; // NULL until an audit needs it
    int64_t began;  // on the steady clock
} Draft;

static Touched *touch(Draft *draft, uint64_t id) {
    size_t number = keyset_keep(&draft->ids, draft->arena, (Span){(const char *)&id, sizeof id});
    if (number == draft->touched.count) {
        Touched *touched = ARENA_NEW(draft->arena, Touched, 1);
        wire__event__init(&touched->event);
        touched->event.table = id;
        VECTOR_ADD(draft->arena, draft->touched, touched);
    }
    return draft->touched.items[number];
}

static void add_sequences(Wire__Event *event, const Published *table) {
    event->sequences = table->sequences;
    event->n_sequences = table->sequence_count;
}

static void add_news(Draft *draft) {
    size_t count = 0;
    const News *news = announced_news(draft->cutter->announced, &count);
    for (size_t i = 0; i < count; i++) {
        Wire__Event *event = &touch(draft, news[i].table)->event;
        event->shape = (Wire__Table *)news[i].shape;
        if (news[i].sequences)
            add_sequences(event, news[i].sequences);
    }
}

static void note_routed(Draft *draft, const Published *table) {
    PublishedList *routed = &draft->cut->routed;
    bool wanted = holdings_are_kept(table);
    for (size_t i = 0; wanted && i < routed->count; i++)
        wanted = routed->items[i] != table;
    if (wanted)
        VECTOR_ADD(draft->arena, *routed, table);
}

static protobuf_c_boolean *stale_flag(void *context, const Published *table) {
    return &touch(context, table->id)->event.stale;
}

// Only keys say which rows of a result a change bears on.
static Error *read_derived_audit(Draft *draft, const Published *result, const Audit *audit) {
    const Cutter *cutter = draft->cutter;
    note_routed(draft, result);
    if (audit->action != AUDIT_INSERT && audit->action != AUDIT_UPDATE &&
        audit->action != AUDIT_DELETE) {
        Touched *touched = touch(draft, result->id);
        touched->event.stale = touched->audited_stale = true;
        return NULL;
    }
    if (!draft->fanout)
        draft->fanout = fanout_new(cutter->driver->derived, cutter->capture, cutter->spool,
                                   (Staleness){stale_flag, draft});
    return fanout_add(draft->fanout, audit);
}

static Error *read_audit(void *context, const Audit *audit) {
    Draft *draft = context;
    draft->cut->has_audits = true;
    const Published *table =
        audit->table && audit->table->watch ? audit->table->feeds : audit->table;
    if (!table)
        return NULL;
    draft->cut->oldest_change = MIN(draft->cut->oldest_change, draft->began - audit->age);
    if (table->derived)
        return read_derived_audit(draft, table, audit);
    Touched *touched = touch(draft, table->id);
    switch (audit->action) {
    case AUDIT_STALE:
        touched->event.stale = true;
        return NULL;
    case AUDIT_TRUNCATE_PART:
        touched->part_truncated = draft->part_truncated = true;
        return NULL;
    default:
        touched->event.truncated |= audit->action == AUDIT_TRUNCATE;
        return trail_add(draft->cutter->packer, audit);
    }
}

// The audits are in the spool by now, which keeps memory bounded however many there are.
static Error *add_audited_rows(Draft *draft, Batch *batch) {
    const Cutter *cutter = draft->cutter;
    TRY(packer_flush(cutter->packer));
    size_t count = packer_count(cutter->packer);
    for (size_t i = 0; i < count; i++) {
        SCOPED_ARENA(arena);
        Wire__Chunk *chunk = NULL;
        Span lines = {0};
        TRY(packer_chunk(cutter->packer, i, &arena, &chunk));
        TRY(packer_open(cutter->packer, chunk, &arena, &lines));
        TRY(batch_add(batch, announced_find(cutter->announced, chunk->table),
                      touch(draft, chunk->table)->event.truncated, lines));
    }
    if (draft->fanout)
        TRY(fanout_feed(draft->fanout, batch));
    return batch_read(batch, draft->order->scan_count == 0 && !draft->part_truncated);
}

typedef struct {
    Packer *packer;
    uint64_t scan;
    uint64_t rows;
} Scanned;

static Error *take_scanned(void *context, const Row *row) {
    Scanned *scanned = context;
    scanned->rows += !row->deleted;
    return batch_pack_row(scanned->packer, row, scanned->scan);
}

static Error *follow_part_truncate(Draft *draft, Wire__Event *event) {
    const Cutter *cutter = draft->cutter;
    Slice slice = {.table = announced_find(cutter->announced, event->table), .room = SIZE_MAX};
    TableSize size = {0};
    TRY(cutter->driver->estimate(cutter->capture, slice.table, &size));
    if (size.bytes > LARGEST_RESENT) {
        event->stale = true;
        return NULL;
    }
    event->truncated = true;
    Scanned scanned = {.packer = cutter->packer};
    Error *error = cutter->driver->scan(cutter->capture, &slice, (RowSink){take_scanned, &scanned});
    buffer_free(&slice.cursor);
    return error;
}

static Error *advance_scan(Draft *draft, Slice *slice, Wire__Scan *scan) {
    const Cutter *cutter = draft->cutter;
    Scanned scanned = {.packer = cutter->packer, .scan = scan->id};
    TableSize size = {0};
    scan->began = slice->cursor.size == 0;
    note_routed(draft, slice->table);
    TRY(cutter->driver->estimate(cutter->capture, slice->table, &size));
    TRY(cutter->driver->scan(cutter->capture, slice, (RowSink){take_scanned, &scanned}));
    const char *cursor = arena_copy(draft->arena, slice->cursor.data, slice->cursor.size);
    scan->cursor = wire_bytes((Span){cursor, slice->cursor.size});
    scan->ended = slice->ended;
    scan->rows = scanned.rows;
    scan->estimated_rows = size.rows;
    if (scan->began) {
        Wire__Event *event = &touch(draft, scan->table)->event;
        event->shape = (Wire__Table *)slice->table->shape;
        add_sequences(event, slice->table);
    }
    return NULL;
}

// Whether the scan at `place` is of a table that need not wait for those of the scans before it.
static bool may_overlap(const Draft *draft, Wire__Scan *const *orders, size_t count, size_t place) {
    const Published *table =
        place < count ? announced_find(draft->cutter->announced, orders[place]->table) : NULL;
    for (size_t i = 0; table && i < place; i++) {
        bool awaited = orders[i]->table == table->id;
        for (size_t j = 0; j < table->shape->n_parents; j++)
            awaited |= table->shape->parents[j] == orders[i]->table;
        if (awaited)
            return false;
    }
    return table != NULL;
}

// Where it can, a slice has two halves of different tables, which a target can write side by side.
static Error *add_slice(Draft *draft, Wire__Scan *const *orders, size_t count) {
    Wire__Cut *message = draft->cut->message;
    message->slice = ARENA_NEW(draft->arena, Wire__Scan *, count);
    size_t room =
        draft->order->writes_flow || draft->cut->has_audits ? SLICE_SIZE_UNDER_WRITES : SLICE_SIZE;
    size_t second_half = room / 2;
    bool overlapping = false;
    for (size_t i = 0; i < count && room > SCAN_OVERHEAD; i++) {
        if (overlapping && !may_overlap(draft, orders, count, i))
            break;
        size_t reserved =
            room > second_half + SCAN_OVERHEAD && may_overlap(draft, orders, count, i + 1)
                ? second_half
                : 0;
        Slice slice = {.table = announced_find(draft->cutter->announced, orders[i]->table),
                       .room = room - reserved - SCAN_OVERHEAD};
        if (!slice.table)
            continue;
        Wire__Scan *scan = wire_new(draft->arena, &wire__scan__descriptor);
        scan->id = orders[i]->id;
        scan->table = orders[i]->table;
        message->slice[message->n_slice++] = scan;
        buffer_add_span(&slice.cursor, wire_span(orders[i]->cursor));
        Error *error = advance_scan(draft, &slice, scan);
        buffer_free(&slice.cursor);
        TRY(error);
        room = reserved + (slice.ended ? slice.room : 0);
        overlapping |= !slice.ended;
    }
    return NULL;
}

static const Published *find_unspoilt(void *context, uint64_t table) {
    Draft *draft = context;
    return touch(draft, table)->event.stale ? NULL
                                            : announced_find(draft->cutter->announced, table);
}

static void note_pin(void *context, uint64_t table, uint64_t inquiry) {
    Draft *draft = context;
    Touched *touched = touch(draft, table);
    VECTOR_ADD(draft->arena, touched->pins, inquiry);
}

static void add_pins(Draft *draft) {
    PinOffer offer = {draft->cutter->capture, find_unspoilt, note_pin, draft};
    if (draft->order->pins && draft->cut->bulk.left == 0)
        draft->cut->pin_missed = !pins_offer(draft->order->pins, &offer);
}

static void add_events(Draft *draft) {
    Wire__Cut *message = draft->cut->message;
    message->events = ARENA_NEW(draft->arena, Wire__Event *, draft->touched.count);
    for (size_t i = 0; i < draft->touched.count; i++) {
        Wire__Event *event = &draft->touched.items[i]->event;
        event->pins = draft->touched.items[i]->pins.items;
        event->n_pins = draft->touched.items[i]->pins.count;
        if (event->shape || event->stale || event->truncated || event->n_sequences || event->n_pins)
            message->events[message->n_events++] = event;
    }
}

static Error *fan_out(Draft *draft) {
    uint64_t put_off = 0;
    if (draft->fanout)
        TRY(fanout_expand(draft->fanout, draft->order->bulk.limit, &put_off));
    draft->cut->put_off = put_off > 0;
    draft->cut->bulk.left += put_off;
    return NULL;
}

// What later cuts need to know of derived tables is committed before the hub has this one. The
// shake of a stale table leaves targets with only the rows that come from here on.
static Error *write_notes(Draft *draft) {
    const DerivedDriver *driver = draft->cutter->driver->derived;
    Capture *capture = draft->cutter->capture;
    const Cut *cut = draft->cut;
    if (!cut->put_off && cut->routed.count == 0)
        return NULL;
    TRY(driver->begin_notes(capture));
    if (cut->put_off)
        TRY(fanout_put_off(draft->fanout));
    for (size_t i = 0; i < cut->routed.count; i++) {
        if (touch(draft, cut->routed.items[i]->id)->audited_stale)
            TRY(driver->clear_holdings(capture, cut->routed.items[i]->id));
    }
    TRY(holdings_add(driver, capture, cut->chunks, cut->routed));
    return FAULT_AROUND("source", "notes", driver->commit_notes(capture));
}

static Error *fill(Draft *draft) {
    const Cutter *cutter = draft->cutter;
    add_news(draft);
    TRY(cutter->driver->begin(cutter->capture, draft->order->bulk, read_audit, draft,
                              &draft->cut->bulk));
    TRY(fan_out(draft));
    add_pins(draft);
    Batch *batch = batch_new(cutter->driver, cutter->capture, cutter->packer);
    Error *error = add_audited_rows(draft, batch);
    batch_free(batch);
    TRY(error);
    for (size_t i = 0; i < draft->touched.count; i++) {
        Touched *touched = draft->touched.items[i];
        if (touched->part_truncated && !touched->event.truncated)
            TRY(follow_part_truncate(draft, &touched->event));
    }
    TRY(add_slice(draft, draft->order->scans, draft->order->scan_count));
    SCOPED_BUFFER(bookmark);
    TRY(cutter->driver->finish(cutter->capture, &bookmark));
    TRY(packer_flush(cutter->packer));
    TRY(write_notes(draft));
    Wire__Cut *message = draft->cut->message;
    message->bookmark =
        wire_bytes((Span){arena_copy(draft->arena, bookmark.data, bookmark.size), bookmark.size});
    message->chunks = (uint32_t)packer_count(cutter->packer);
    add_events(draft);
    return NULL;
}

Error *cut_make(const Cutter *cutter, Arena *arena, const CutOrder *order, Cut *cut) {
    packer_clear(cutter->packer);
    *cut = (Cut){.message = wire_new(arena, &wire__cut__descriptor),
                 .chunks = cutter->packer,
                 .oldest_change = clock_steady()};
    cut->message->position = wire_new(arena, &wire__position__descriptor);
    Draft draft = {.cutter = cutter, .order = order, .arena = arena, .cut = cut};
    draft.began = cut->oldest_change;
    Error *error = fill(&draft);
    if (error)
        cutter->driver->abandon(cutter->capture);
    keyset_free(&draft.ids);
    fanout_free(draft.fanout);
    return error;
}

static Error *drop_holdings(const Cutter *cutter, const Cut *cut) {
    const DerivedDriver *driver = cutter->driver->derived;
    TRY(driver->begin_notes(cutter->capture));
    TRY(holdings_drop(driver, cutter->capture, cut->chunks, cut->routed));
    return FAULT_AROUND("source", "dropping-routes", driver->commit_notes(cutter->capture));
}

Error *cut_acknowledge(const Cutter *cutter, const Cut *cut) {
    cutter->driver->acknowledge(cutter->capture);
    return holdings_shrink(cut->chunks, cut->routed) ? drop_holdings(cutter, cut) : NULL;
}
