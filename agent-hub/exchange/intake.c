#include "agent-hub/exchange/intake.h"

#include "agent-hub/exchange/quotas.h"
#include "agent-hub/exchange/scans.h"
#include "common/chunk.h"
#include "common/clock.h"

#include <inttypes.h>

// About what the store needs for a chunk or a cut besides its payload.
#define RECORD_OVERHEAD 100
#define LONGEST_BOOKMARK MIB // and cursor

static Error *malformed(const char *how) {
    return error_new(ERROR_BUG, "the hub refuses a malformed cut: %s", how);
}

static Error *check_shape(const Wire__Table *shape) {
    TRY(wire_check_table(shape));
    SCOPED_KEYSET(names);
    for (size_t i = 0; i < shape->n_columns; i++) {
        if (keyset_add(&names, span_of(shape->columns[i]->name)) != i)
            return malformed("two columns of a table have one name");
    }
    return NULL;
}

static Error *check_tables(const Stream *stream, const Wire__Cut *cut) {
    SCOPED_KEYSET(named);
    for (size_t i = 0; i < cut->n_events; i++) {
        const Wire__Event *event = cut->events[i];
        if (keyset_add(&named, id_bytes(&event->table)) != i)
            return malformed("a table has two events");
        if (event->shape)
            TRY(check_shape(event->shape));
        if (event->shape ? event->shape->id != event->table
                         : !catalog_find(&stream->catalog, event->table))
            return malformed("an event is for an unknown table");
    }
    for (size_t i = 0; i < cut->n_slice; i++) {
        const Wire__Scan *slice = cut->slice[i];
        const Scan *scan = stream_find_scan(stream, slice->id);
        bool known = catalog_find(&stream->catalog, slice->table) ||
                     keyset_find(&named, id_bytes(&slice->table)) != KEYSET_ABSENT;
        if (!slice->id || !known || (scan && scan->table->id != slice->table))
            return malformed("a slice is of an unknown scan or table");
        if (slice->cursor.len > LONGEST_BOOKMARK)
            return malformed("a scan's cursor is larger than 1 MB");
    }
    return NULL;
}

static Error *check_cut(const Stream *stream, const Wire__Push *push, uint32_t held) {
    const Wire__Cut *cut = push->cut;
    if (!cut->position || cut->position->id != push->cut_id)
        return malformed("it has another id than its request");
    if (cut->parent != stream->head.id || cut->position->number != stream->head.number + 1)
        return error_new(ERROR_RETRY, "cut %" PRIu64 " does not follow the hub's cut %" PRIu64,
                         cut->position->number, stream->head.number);
    if (cut->chunks != push->first_chunk + push->n_chunks || cut->chunks < held)
        return malformed("it has another number of chunks than it says");
    if (cut->bookmark.len > LONGEST_BOOKMARK)
        return malformed("its bookmark is larger than 1 MB");
    if (cut->n_slice > LONGEST_ORDER)
        return malformed("its slice has more scans than an order");
    return check_tables(stream, cut);
}

static Error *check_push(const Stream *stream, const Wire__Push *push) {
    if (push->n_chunks > UINT32_MAX - push->first_chunk)
        return malformed("it has too many chunks");
    for (size_t i = 0; i < push->n_chunks; i++)
        TRY(chunk_check(push->chunks[i]));
    uint32_t held = stream->upload.cut_id == push->cut_id ? stream->upload.chunks : 0;
    return push->cut ? check_cut(stream, push, held) : NULL;
}

static Error *check_room(Hub *hub, const Saved__Upload *upload, const Wire__Push *push) {
    size_t bytes = 0;
    for (size_t i = 0; i < push->n_chunks; i++)
        bytes += push->chunks[i]->payload.len;
    if (upload->too_large || upload->bytes + bytes > (uint64_t)hub->settings.max_disk)
        return NULL; // it will be dropped
    Error *error = store_check_room(hub->store, bytes);
    if (error)
        hub_note_failure(hub, error_copy(error));
    return error;
}

static void add_chunk(Hub *hub, Stream *stream, const Wire__Chunk *chunk) {
    Saved__Upload *upload = &stream->upload;
    ChunkKey key = {stream->id, stream->head.number + 1, upload->chunks++};
    if (upload->too_large)
        return;
    if (chunk->kind != WIRE__CHUNK__KIND__AUDITS && !chunk->scan)
        upload->rows += chunk->rows;
    upload->bytes += chunk->payload.len + chunk->route.len + chunk->moved_to.len + RECORD_OVERHEAD;
    if (upload->bytes <= (uint64_t)hub->settings.max_disk)
        store_put_chunk(hub->store, key, chunk);
    else
        stream_void_upload(stream, hub->store);
}

static void take_shapes(Hub *hub, Stream *stream, Saved__Cut *saved, Arena *arena) {
    saved->reshaped = ARENA_NEW(arena, uint64_t, saved->n_events);
    for (size_t i = 0; i < saved->n_events; i++) {
        const Wire__Table *shape = saved->events[i]->shape;
        Table *table = shape ? catalog_put(&stream->catalog, shape, saved->mark->number) : NULL;
        if (!table)
            continue;
        stream_save_table(stream, table, hub->store);
        saved->reshaped[saved->n_reshaped++] = table->id;
    }
    if (saved->n_reshaped == 0)
        return;
    catalog_sort(&stream->catalog);
    FOR_EACH (follower, stream->followers)
        follower_refresh(follower);
    hub->edition++;
}

// `saved` must have room for one more.
static Wire__Event *event_for(Saved__Cut *saved, uint64_t table, Arena *arena) {
    for (size_t i = 0; i < saved->n_events; i++) {
        if (saved->events[i]->table == table)
            return saved->events[i];
    }
    Wire__Event *event = wire_new(arena, &wire__event__descriptor);
    event->table = table;
    return saved->events[saved->n_events++] = event;
}

static void take_slice(Stream *stream, const Wire__Cut *cut, Saved__Cut *saved, Arena *arena) {
    for (size_t i = 0; i < cut->n_slice; i++) {
        const Wire__Scan *slice = cut->slice[i];
        Table *table = catalog_find(&stream->catalog, slice->table);
        if (scans_take_slice(stream, table, slice)) {
            Wire__Event *event = event_for(saved, table->id, arena);
            event->scan_begins = slice->id;
            event->shape = table->shape;
        }
        if (slice->ended)
            event_for(saved, table->id, arena)->scan_ends = slice->id;
    }
    stream->turn += cut->n_slice > 0;
}

static void add_cut(Hub *hub, Stream *stream, const Wire__Cut *cut) {
    SCOPED_ARENA(arena);
    const Saved__Upload *upload = &stream->upload;
    stream->head.number++;
    stream->head.id = upload->cut_id;
    stream->head.rows += upload->rows;
    if (upload->rows > 0)
        stream->live_at = clock_steady();
    stream->head.bytes += upload->bytes + wire__cut__get_packed_size(cut) + RECORD_OVERHEAD;

    Saved__Cut saved = SAVED__CUT__INIT;
    saved.mark = &stream->head;
    // Retention searches by this time, so it never goes back.
    saved.stored_at = stream->last_cut_at = MAX(clock_wall(), stream->last_cut_at);
    saved.changed_at = saved.stored_at - (int64_t)MIN(cut->age_us, (uint64_t)saved.stored_at);
    saved.gap = cut->gap || upload->too_large;
    saved.chunks = upload->too_large ? 0 : upload->chunks;
    saved.events = ARENA_NEW(&arena, Wire__Event *, cut->n_events + cut->n_slice);
    for (size_t i = 0; i < cut->n_events; i++) {
        Wire__Event *event = saved.events[saved.n_events++] = cut->events[i];
        event->scan_begins = event->scan_ends = 0;
    }
    take_shapes(hub, stream, &saved, &arena);
    take_slice(stream, cut, &saved, &arena);
    store_put_cut(hub->store, stream->id, &saved);

    buffer_free(&stream->bookmark);
    buffer_add_span(&stream->bookmark, wire_span(cut->bookmark));
    saved__upload__init(&stream->upload);
    stream->rewind_accepted = false;
    hub->has_new_cut = true;
    hub->edition += stream->head.number == 1;
}

Error *intake_push(Hub *hub, Stream *stream, const Wire__Push *push) {
    if (push->cut_id == 0)
        return malformed("it has no id");
    if (push->cut_id == stream->head.id)
        return NULL;
    TRY(check_push(stream, push));
    if (push->cut)
        TRY(quota_check_cut(&hub->model, stream, push->cut));
    Saved__Upload *upload = &stream->upload;
    if (upload->cut_id != push->cut_id)
        stream_drop_upload(stream, hub->store);
    if (push->first_chunk > upload->chunks)
        return NULL;
    TRY(check_room(hub, upload, push));
    upload->cut_id = push->cut_id;
    upload->touched_at = clock_wall();
    for (size_t i = upload->chunks - push->first_chunk; i < push->n_chunks; i++)
        add_chunk(hub, stream, push->chunks[i]);
    if (push->cut)
        add_cut(hub, stream, push->cut);
    stream->unsaved = true;
    return NULL;
}
