#include "agent-hub/model/stream.h"

#include "agent-hub/model/follower.h"
#include "common/log.h"

#include <inttypes.h>
#include <stdlib.h>

Stream *stream_new(uint64_t id, Agent *source, const char *group) {
    Stream *stream = memory_new(sizeof *stream);
    stream->id = id;
    stream->source = source;
    stream->group = arena_text(&stream->arena, group);
    saved__mark__init(&stream->base);
    saved__mark__init(&stream->head);
    saved__upload__init(&stream->upload);
    return stream;
}

static void scan_free(Scan *scan) {
    buffer_free(&scan->cursor);
    free(scan);
}

void stream_free(Stream *stream) {
    FOR_EACH (follower, stream->followers)
        follower_free(follower);
    FOR_EACH (scan, stream->scans)
        scan_free(scan);
    catalog_free(&stream->catalog);
    problems_free(&stream->problems);
    problems_free(&stream->waits);
    buffer_free(&stream->bookmark);
    arena_free(&stream->arena);
    free(stream);
}

void stream_load(Stream *stream, const Saved__Stream *saved) {
    stream->base = *saved->base_mark;
    stream->head = *saved->head;
    stream->upload = *saved->upload;
    buffer_add_span(&stream->bookmark, wire_span(saved->bookmark));
    stream->last_cut_at = saved->last_cut_at;
    stream->audit_bytes = saved->audit_bytes;
    stream->audit_measured_at = saved->audit_measured_at;
    stream->retired = saved->retired;
    stream->rewind_accepted = saved->rewind_accepted;
    stream->vouched = saved->vouched;
    stream->expects_tables = saved->expects_tables;
    for (size_t i = 0; i < saved->n_scans; i++) {
        Table *table = catalog_find(&stream->catalog, saved->scans[i]->table);
        if (table)
            stream_advance_scan(stream, table, saved->scans[i]);
    }
}

static bool is_awaited(const Stream *stream, const Scan *scan) {
    FOR_EACH (follower, stream->followers) {
        const Claim *claim = follower_claim(follower, scan->table);
        if (claim->scan == scan->id && !claim->ended_in)
            return true;
    }
    return false;
}

static void prune_scans(Stream *stream) {
    for (size_t i = stream->scans.count; i-- > 0;) {
        if (is_awaited(stream, stream->scans.items[i]))
            continue;
        scan_free(stream->scans.items[i]);
        VECTOR_REMOVE(stream->scans, i);
    }
}

void stream_save(Stream *stream, Store *store) {
    prune_scans(stream);
    SCOPED_ARENA(arena);
    Saved__Stream saved = SAVED__STREAM__INIT;
    saved.id = stream->id;
    saved.source = stream->source->id;
    saved.group = stream->group;
    saved.base_mark = &stream->base;
    saved.head = &stream->head;
    saved.upload = &stream->upload;
    saved.bookmark = wire_bytes(buffer_span(&stream->bookmark));
    saved.last_cut_at = stream->last_cut_at;
    saved.audit_bytes = stream->audit_bytes;
    saved.audit_measured_at = stream->audit_measured_at;
    saved.retired = stream->retired;
    saved.rewind_accepted = stream->rewind_accepted;
    saved.vouched = stream->vouched;
    saved.expects_tables = stream->expects_tables;
    saved.scans = ARENA_NEW(&arena, Wire__Scan *, stream->scans.count);
    FOR_EACH (scan, stream->scans) {
        Wire__Scan *progress = wire_new(&arena, &wire__scan__descriptor);
        progress->id = scan->id;
        progress->table = scan->table->id;
        progress->cursor = wire_bytes(buffer_span(&scan->cursor));
        progress->rows = scan->rows;
        progress->estimated_rows = scan->estimated_rows;
        saved.scans[saved.n_scans++] = progress;
    }
    store_put_record(store, (RecordKey){RECORD_STREAM, stream->id, 0}, &saved.base);
    FOR_EACH (follower, stream->followers) {
        if (follower->urgent)
            follower_save(follower, store);
    }
    stream->unsaved = false;
}

void stream_save_table(const Stream *stream, const Table *table, Store *store) {
    Saved__Table saved = SAVED__TABLE__INIT;
    saved.stream = stream->id;
    saved.shape = table->shape;
    saved.changed_in = table->changed_in;
    saved.routed_in = table->routed_in;
    store_put_record(store, (RecordKey){RECORD_TABLE, stream->id, table->id}, &saved.base);
}

bool stream_is_active(const Stream *stream) {
    return !stream->retired && !stream->source->revoked;
}

bool stream_find_goal(const Stream *stream, uint64_t barrier, uint64_t *goal) {
    *goal = stream->head.number;
    for (size_t i = 0; i < ANSWERS_KEPT && stream->answers[i].barrier >= barrier; i++)
        *goal = stream->answers[i].head;
    return !stream_is_active(stream) || stream->answers[0].barrier >= barrier;
}

bool stream_publishes(const Stream *stream, const Table *table) {
    return !stream->retired && !table->shape->removed;
}

TableName stream_table_name(const Stream *stream, const Table *table) {
    return (TableName){stream->source->name, table->shape->schema, table->shape->name};
}

Follower *stream_follower(const Stream *stream, uint64_t target) {
    FOR_EACH (follower, stream->followers) {
        if (follower->target->id == target)
            return follower;
    }
    return NULL;
}

Error *stream_read_mark(const Stream *stream, Store *store, uint64_t number, Saved__Mark *mark) {
    if (number == stream->head.number || number == stream->base.number) {
        *mark = number == stream->head.number ? stream->head : stream->base;
        return NULL;
    }
    SCOPED_ARENA(arena);
    Saved__Cut *cut = NULL;
    TRY(store_read_cut(store, stream->id, number, &arena, &cut));
    *mark = *cut->mark;
    return NULL;
}

void stream_drop_upload(Stream *stream, Store *store) {
    if (stream->upload.chunks > 0) {
        store_drop_chunks(store, stream->id, stream->head.number + 1);
        stream->unsaved = true;
    }
    saved__upload__init(&stream->upload);
}

void stream_void_upload(Stream *stream, Store *store) {
    Saved__Upload *upload = &stream->upload;
    log_warning("cut %" PRIu64
                " of %s/%s does not fit within max_disk; its targets get a shake instead",
                stream->head.number + 1, stream->source->name, stream->group);
    store_drop_chunks(store, stream->id, stream->head.number + 1);
    upload->too_large = stream->unsaved = true;
    upload->rows = upload->bytes = 0;
}

Scan *stream_find_scan(const Stream *stream, uint64_t id) {
    FOR_EACH (scan, stream->scans) {
        if (scan->id == id)
            return scan;
    }
    return NULL;
}

void stream_advance_scan(Stream *stream, Table *table, const Wire__Scan *slice) {
    Scan *scan = stream_find_scan(stream, slice->id);
    if (!scan) {
        scan = memory_new(sizeof *scan);
        scan->id = slice->id;
        scan->table = table;
        VECTOR_ADD(&stream->arena, stream->scans, scan);
    }
    buffer_free(&scan->cursor);
    buffer_add_span(&scan->cursor, wire_span(slice->cursor));
    scan->rows += slice->rows;
    if (slice->estimated_rows)
        scan->estimated_rows = slice->estimated_rows;
}

Wire__Position *mark_position(Arena *arena, const Saved__Mark *mark) {
    Wire__Position *position = wire_new(arena, &wire__position__descriptor);
    position->number = mark->number;
    position->id = mark->id;
    return position;
}
