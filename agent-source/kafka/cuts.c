#include "agent-source/kafka/cuts.h"

#include "agent-source/kafka/bookmark.h"

Feed *cuts_feed_of(const Published *table) {
    return (Feed *)(void *)((char *)table - offsetof(Feed, published));
}

// After an error the ledgers can only be closed, which takes a failed survey.
static Error *checked(Capture *capture, Error *error) {
    if (error && !capture->broken)
        capture->broken = error_copy(error);
    return error;
}

typedef struct {
    const Feed *feed;
    AuditReader *reader;
    void *context;
    int64_t now;
    Buffer route; // of the key in hand, as it is now
    Buffer line;
} Auditor;

static Error *audit(Auditor *auditor, const LedgerChange *change, AuditAction action, Span route) {
    int64_t time = MIN(MAX(change->stamp.timestamp, 0), INT64_MAX / MILLISECOND) * MILLISECOND;
    buffer_cut(&auditor->line, 0);
    buffer_add_span(&auditor->line, change->key);
    if (route.data) {
        buffer_add_char(&auditor->line, '\t');
        buffer_add_span(&auditor->line, route);
    }
    buffer_add_char(&auditor->line, '\n');
    Audit made = {.table = &auditor->feed->published,
                  .action = action,
                  .statement = (uint64_t)change->stamp.offset,
                  .time = time,
                  .age = time > 0 ? MAX(auditor->now - time, 0) : 0,
                  .keys = buffer_span(&auditor->line)};
    return auditor->reader(auditor->context, &made);
}

static Error *note_route(void *context, const Entry *entry) {
    Auditor *auditor = context;
    buffer_cut(&auditor->route, 0);
    buffer_add_span(&auditor->route, form_route_of(auditor->feed->form, entry->key, entry->route));
    return NULL;
}

static Error *take_change(void *context, const LedgerChange *change) {
    Auditor *auditor = context;
    const Feed *feed = auditor->feed;
    AuditAction action = (AuditAction)change->action;
    if (form_route(feed->form) == LEDGER_NO_ROUTE)
        return audit(auditor, change, action, (Span){0});
    Span old = form_route_of(feed->form, change->key, change->old_route);
    buffer_cut(&auditor->route, 0);
    buffer_add_span(&auditor->route, old);
    if (action != AUDIT_DELETE)
        TRY(ledger_look_up(feed->ledger, change->key, note_route, auditor));
    Span now = {buffer_text(&auditor->route), auditor->route.size};
    if (action == AUDIT_UPDATE && !span_equal(old, now))
        TRY(audit(auditor, change, AUDIT_DELETE, old));
    return audit(auditor, change, action, now);
}

static Error *read_audits(const Feed *feed, AuditReader *reader, void *context) {
    if (bookmark_is_stale(feed))
        TRY(reader(context, &(Audit){.table = &feed->published, .action = AUDIT_STALE}));
    if (bookmark_sent(feed) == feed->mark->change)
        return NULL;
    Auditor auditor = {feed, reader, context, .now = clock_wall()};
    Error *error =
        ledger_read_changes(feed->ledger, bookmark_sent(feed), SIZE_MAX, take_change, &auditor);
    buffer_free(&auditor.route);
    buffer_free(&auditor.line);
    return error;
}

Error *cuts_begin(Capture *capture, BulkOrder order, AuditReader *reader, void *context,
                  BulkProgress *progress) {
    (void)order;
    (void)progress;
    bool busy = false;
    TRY(checked(capture, group_pump(capture, &busy)));
    TRY(checked(capture, group_commit(capture)));
    for (size_t i = 0; i < capture->feeds.count; i++) {
        const Feed *feed = capture->feeds.items[i];
        if (feed->unsurveyed)
            return error_new(ERROR_RETRY, "the columns of topic %s have changed",
                             feed->choice.topic);
    }
    for (size_t i = 0; i < capture->feeds.count; i++) {
        if (capture->feeds.items[i]->published.shape)
            TRY(checked(capture, read_audits(capture->feeds.items[i], reader, context)));
    }
    return NULL;
}

Error *cuts_look_up(Capture *capture, const Lookup *lookups, size_t count, RowSink sink,
                    bool last) {
    (void)last;
    for (const Lookup *lookup = lookups; lookup < lookups + count; lookup++) {
        const Feed *feed = cuts_feed_of(lookup->table);
        Outlet outlet = {feed->form, lookup->table, sink};
        for (size_t i = 0; i < lookup->count; i++)
            TRY(checked(capture,
                        ledger_look_up(feed->ledger, lookup->keys[i], form_give, &outlet)));
    }
    return NULL;
}

// A scan has the topic read again, unless it is the first since the last whole read.
static Kafka__Cursor read_cursor(const Feed *feed, const Slice *slice) {
    SCOPED_ARENA(arena);
    const Kafka__Cursor *given =
        wire_unpack(&arena, &kafka__cursor__descriptor, buffer_span(&slice->cursor));
    Kafka__Cursor cursor = KAFKA__CURSOR__INIT;
    bool goes_on = given && given->edition == feed->mark->edition;
    cursor.edition = feed->mark->edition;
    cursor.rereads = goes_on ? given->rereads : feed->progress->rereads + !feed->progress->fresh;
    cursor.place = goes_on ? given->place : 0;
    return cursor;
}

static Error *give_rows(Feed *feed, Slice *slice, RowSink sink, int64_t *place) {
    LedgerScan scan = {
        .cursor = *place, .room = slice->room, .deletes = slice->table->shape->incomplete};
    TRY(ledger_scan(feed->ledger, &scan, form_give, &(Outlet){feed->form, slice->table, sink}));
    feed_note_scanned(feed, scan.cursor);
    *place = scan.cursor;
    slice->room = scan.room;
    slice->ended = scan.ended && feed_is_whole(feed);
    if (slice->ended) {
        feed->progress->fresh = false;
        feed->unsaved = true;
    }
    return NULL;
}

Error *cuts_scan(Capture *capture, Slice *slice, RowSink sink) {
    Feed *feed = cuts_feed_of(slice->table);
    Kafka__Cursor cursor = read_cursor(feed, slice);
    if (cursor.rereads <= feed->progress->rereads)
        TRY(checked(capture, give_rows(feed, slice, sink, &cursor.place)));
    else if (feed->reread == REREAD_NONE)
        feed->reread = REREAD_WANTED;
    buffer_cut(&slice->cursor, 0);
    wire_pack(&slice->cursor, &cursor.base);
    return NULL;
}

// While the ledger is being filled, the offsets that are still to come count as rows.
Error *cuts_estimate(Capture *capture, const Published *table, TableSize *size) {
    (void)capture;
    const Feed *feed = cuts_feed_of(table);
    ledger_size(feed->ledger, &size->rows, &size->bytes);
    for (size_t i = 0; !feed->progress->filled && i < feed->mark->n_places; i++)
        size->rows += (uint64_t)MAX(feed->ends[i] - feed->mark->places[i]->next, 0);
    return NULL;
}

Error *cuts_finish(Capture *capture, Buffer *bookmark) {
    TRY(checked(capture, group_commit(capture)));
    bookmark_make(capture);
    buffer_add_span(bookmark, buffer_span(&capture->finished));
    return NULL;
}
