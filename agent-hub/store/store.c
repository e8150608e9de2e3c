#include "agent-hub/store/driver.h"
#include "common/chunk.h"
#include "common/fault.h"
#include "common/log.h"

#include <endian.h>
#include <stdlib.h>
#include <string.h>
#include <xxhash.h>

#define TRIM_ROWS 2000
#define UNPARK_ROWS 10000
#define TRIM_BYTES ((int64_t)(16 * MIB))

#define NUMBER(value) ((Value){.number = (int64_t)(value)})
#define BYTES(span) ((Value){.bytes = (span)})
#define FOLLOWER(key) NUMBER((key).stream), NUMBER((key).target)
#define CHUNK(key) NUMBER((key).stream), NUMBER((key).cut), NUMBER((key).ordinal)
#define QUERY(statement, ...)                                                                      \
    ((Query){statement, (Value[]){__VA_ARGS__}, COUNT_OF(((Value[]){__VA_ARGS__}))})

struct Store {
    const StoreDriver *driver;
    StoreEngine *engine;
    bool has_writes;
    Error *failure; // of the first write that failed since the last commit
};

// Leaves the first transaction open.
static Error *connect_store(const StorePlace *place, StoreWaiter waiter, HubKeys *keys,
                            Store **store) {
    StoreEngine *engine = NULL;
    const StoreDriver *driver = store_driver(place);
    TRY(driver->open(place, waiter, keys, &engine));
    *store = memory_new(sizeof **store);
    **store = (Store){driver, engine, .has_writes = true};
    return NULL;
}

static Error *open_forerunner(const StorePlace *place, HubKeys *keys, Store **forerunner) {
    bool has = false;
    TRY(store_has_forerunner(place, &has));
    StorePlace embedded = {.folder = place->folder};
    return has ? connect_store(&embedded, STORE_NO_WAIT, keys, forerunner) : NULL;
}

static Error *take_over(void *context, Query query) {
    Store *store = context;
    return store->driver->write(store->engine, query);
}

// Another hub may have made the store meanwhile, which then has its records.
static Error *inherit(Store *store, Store *forerunner) {
    SCOPED_ARENA(arena);
    Rows agents = {0};
    TRY(store->driver->read(store->engine, QUERY(LIST_RECORDS, NUMBER(RECORD_AGENT)), &arena,
                            &agents));
    if (agents.count > 0)
        return NULL;
    log_info("copying the embedded store into the shared one");
    return forerunner->driver->dump(forerunner->engine, take_over, store);
}

Error *store_open(const StorePlace *place, StoreWaiter waiter, HubKeys *keys, Store **store) {
    keys->hub = hub_keys_new(NULL);
    keys->admin = hub_keys_new(&keys->hub);
    Store *forerunner = NULL;
    TRY(open_forerunner(place, keys, &forerunner));
    Error *error = connect_store(place, waiter, keys, store);
    if (!error && forerunner)
        error = inherit(*store, forerunner);
    store_close(forerunner);
    return error ? error : store_commit(*store);
}

void store_close(Store *store) {
    if (!store)
        return;
    store->driver->close(store->engine);
    error_free(store->failure);
    free(store);
}

static void change(Store *store, Query query) {
    store->has_writes = true;
    if (!store->failure)
        store->failure = store->driver->write(store->engine, query);
}

// A read that fails for the disk may have rolled the open transaction back.
static Error *fetch(Store *store, Query query, Arena *arena, Rows *rows) {
    Error *error = store->driver->read(store->engine, query, arena, rows);
    if (error && error->class != ERROR_ROW && store->has_writes && !store->failure)
        store->failure = error_copy(error);
    return error;
}

bool store_has_writes(const Store *store) {
    return store->has_writes;
}

Error *store_commit(Store *store) {
    if (!store->has_writes)
        return store->driver->confirm ? store->driver->confirm(store->engine) : NULL;
    Error *error = store->failure
                       ? store->failure
                       : FAULT_AROUND("hub", "store", store->driver->commit(store->engine));
    if (error)
        store->driver->roll_back(store->engine);
    store->failure = NULL;
    store->has_writes = false;
    return error;
}

Error *store_measure(Store *store, StoreSize *size) {
    return store->driver->measure(store->engine, size);
}

Error *store_check_room(Store *store, size_t bytes) {
    return store->driver->check_room ? store->driver->check_room(store->engine, bytes) : NULL;
}

void store_shrink(Store *store) {
    store->has_writes = true;
    if (!store->failure)
        store->failure = store->driver->shrink(store->engine);
}

Error *store_back_up(Store *store, uint64_t id, BackupProgress *progress) {
    if (store->driver->back_up)
        return store->driver->back_up(store->engine, id, progress);
    return error_hint(error_new(ERROR_USAGE, "backup is for the embedded store"),
                      "back up the schema rowcast of the database in `store`, which has the keys "
                      "too, with that server's own tools");
}

// A message is stored with a checksum after it: a damaged label must not hide a chunk.
static Span seal(Buffer *out, const ProtobufCMessage *message) {
    wire_pack(out, message);
    uint64_t checksum = htole64(XXH3_64bits(out->data, out->size));
    buffer_add(out, &checksum, sizeof checksum);
    return buffer_span(out);
}

static Error *damaged(const char *what) {
    return error_new(ERROR_ROW, "a %s in the hub's store is damaged or missing", what);
}

static void *unseal(Arena *arena, const ProtobufCMessageDescriptor *type, Span bytes) {
    uint64_t checksum = 0;
    if (bytes.size < sizeof checksum)
        return NULL;
    bytes.size -= sizeof checksum;
    memcpy(&checksum, bytes.data + bytes.size, sizeof checksum);
    bool sound = le64toh(checksum) == XXH3_64bits(bytes.data, bytes.size);
    return sound ? wire_unpack(arena, type, bytes) : NULL;
}

static Error *fetch_messages(Store *store, Query query, const ProtobufCMessageDescriptor *type,
                             Arena *arena, Messages *messages) {
    SCOPED_ARENA(scratch);
    Rows rows = {0};
    TRY(fetch(store, query, &scratch, &rows));
    for (size_t i = 0; i < rows.count; i++) {
        void *message = unseal(arena, type, rows.items[i][0].bytes);
        if (!message)
            return damaged("record");
        VECTOR_ADD(arena, *messages, message);
    }
    return NULL;
}

void store_put_record(Store *store, RecordKey key, const ProtobufCMessage *record) {
    SCOPED_BUFFER(body);
    Span sealed = seal(&body, record);
    change(store,
           QUERY(PUT_RECORD, NUMBER(key.kind), NUMBER(key.owner), NUMBER(key.id), BYTES(sealed)));
}

void store_drop_record(Store *store, RecordKey key) {
    change(store, QUERY(DROP_RECORD, NUMBER(key.kind), NUMBER(key.owner), NUMBER(key.id)));
}

void store_drop_records(Store *store, uint64_t owner) {
    change(store, QUERY(DROP_RECORDS, NUMBER(owner)));
}

Error *store_list_records(Store *store, RecordKind kind, const ProtobufCMessageDescriptor *type,
                          Arena *arena, Messages *records) {
    return fetch_messages(store, QUERY(LIST_RECORDS, NUMBER(kind)), type, arena, records);
}

void store_put_cut(Store *store, uint64_t stream, const Saved__Cut *cut) {
    SCOPED_BUFFER(body);
    Span sealed = seal(&body, &cut->base);
    change(store, QUERY(PUT_CUT, NUMBER(stream), NUMBER(cut->mark->number), BYTES(sealed)));
}

Error *store_read_cut(Store *store, uint64_t stream, uint64_t number, Arena *arena,
                      Saved__Cut **cut) {
    Messages found = {0};
    TRY(fetch_messages(store, QUERY(READ_CUT, NUMBER(stream), NUMBER(number)),
                       &saved__cut__descriptor, arena, &found));
    if (found.count == 0)
        return damaged("cut");
    *cut = found.items[0];
    return NULL;
}

Error *store_trim_cuts(Store *store, uint64_t stream, uint64_t last, bool *more) {
    SCOPED_ARENA(arena);
    Rows chunks = {0};
    TRY(fetch(store, QUERY(SIZE_CHUNKS, NUMBER(stream), NUMBER(last), NUMBER(TRIM_ROWS)), &arena,
              &chunks));
    size_t count = 0;
    for (int64_t bytes = 0; count < chunks.count && bytes < TRIM_BYTES; count++)
        bytes += chunks.items[count][2].number;
    if (count > 0) {
        const Value *end = chunks.items[count - 1];
        change(store, QUERY(TRIM_CHUNKS, NUMBER(stream), end[0], end[1]));
    }
    Rows cuts = {0};
    TRY(fetch(store, QUERY(LIST_CUTS, NUMBER(stream), NUMBER(last), NUMBER(TRIM_ROWS)), &arena,
              &cuts));
    if (cuts.count > 0)
        change(store, QUERY(TRIM_CUTS, NUMBER(stream), cuts.items[cuts.count - 1][0]));
    *more = count < chunks.count || count == TRIM_ROWS || cuts.count == TRIM_ROWS;
    return NULL;
}

void store_put_chunk(Store *store, ChunkKey key, const Wire__Chunk *chunk) {
    Wire__Chunk label = *chunk;
    label.payload = (ProtobufCBinaryData){0};
    SCOPED_BUFFER(body);
    Span sealed = seal(&body, &label.base);
    change(store, QUERY(PUT_CHUNK, CHUNK(key), BYTES(sealed), BYTES(wire_span(chunk->payload))));
}

void store_drop_chunks(Store *store, uint64_t stream, uint64_t cut) {
    change(store, QUERY(DROP_CHUNKS, NUMBER(stream), NUMBER(cut)));
}

Error *store_list_chunks(Store *store, ChunkKey first, uint64_t last_cut, size_t limit,
                         Arena *arena, Labels *labels) {
    Rows rows = {0};
    TRY(fetch(store, QUERY(LIST_CHUNKS, CHUNK(first), NUMBER(last_cut), NUMBER(limit)), arena,
              &rows));
    for (size_t i = 0; i < rows.count; i++) {
        const Value *row = rows.items[i];
        Label label = {{first.stream, (uint64_t)row[0].number, (uint32_t)row[1].number},
                       unseal(arena, &wire__chunk__descriptor, row[2].bytes),
                       (size_t)row[3].number};
        if (!label.chunk)
            return damaged("chunk");
        VECTOR_ADD(arena, *labels, label);
    }
    return NULL;
}

Error *store_read_payload(Store *store, Label label, Arena *arena) {
    Rows rows = {0};
    TRY(fetch(store, QUERY(READ_PAYLOAD, CHUNK(label.key)), arena, &rows));
    if (rows.count == 0)
        return damaged("chunk");
    label.chunk->payload = wire_bytes(rows.items[0][0].bytes);
    Error *error = chunk_check(label.chunk);
    if (error)
        error->class = ERROR_ROW;
    return error;
}

void store_put_progress(Store *store, FollowerKey follower, uint64_t cut, int64_t time) {
    change(store, QUERY(PUT_PROGRESS, FOLLOWER(follower), NUMBER(cut), NUMBER(time)));
}

Error *store_read_flag(Store *store, FollowerKey follower, RowKey row, uint64_t cut, bool *parked,
                       int64_t *time) {
    SCOPED_ARENA(arena);
    Rows rows = {0};
    Query query =
        QUERY(READ_PARKED, FOLLOWER(follower), NUMBER(row.table), BYTES(row.key), NUMBER(cut));
    TRY(fetch(store, query, &arena, &rows));
    *parked = rows.count > 0;
    *time = 0;
    if (*parked)
        return NULL;
    query.statement = READ_UNPARKED;
    TRY(fetch(store, query, &arena, &rows));
    if (rows.count == 0)
        TRY(fetch(store, QUERY(READ_PROGRESS, FOLLOWER(follower), NUMBER(cut)), &arena, &rows));
    if (rows.count > 0)
        *time = rows.items[0][0].number;
    return NULL;
}

void store_trim_flags(Store *store, FollowerKey follower, uint64_t last) {
    change(store, QUERY(TRIM_PROGRESS, FOLLOWER(follower), NUMBER(last)));
    change(store, QUERY(TRIM_UNPARKED, FOLLOWER(follower), NUMBER(last)));
}

void store_drop_follower(Store *store, FollowerKey follower) {
    store_drop_record(store, (RecordKey){RECORD_FOLLOWER, follower.stream, follower.target});
    store_trim_flags(store, follower, INT64_MAX);
    // No listing has the id 0.
    change(store, QUERY(DROP_PARKED, FOLLOWER(follower), NUMBER(0), NUMBER(INT64_MAX)));
}

void store_put_parked(Store *store, FollowerKey follower, uint64_t listing,
                      const Wire__ParkedRow *row) {
    SCOPED_BUFFER(body);
    Span sealed = seal(&body, &row->base);
    change(store,
           QUERY(PUT_PARKED, FOLLOWER(follower), NUMBER(row->table), BYTES(wire_span(row->key)),
                 NUMBER(listing), NUMBER(row->since_cut), BYTES(sealed)));
}

void store_release_parked(Store *store, FollowerKey follower, RowKey row, uint64_t until,
                          int64_t time) {
    change(store, QUERY(NOTE_RELEASED, FOLLOWER(follower), NUMBER(row.table), BYTES(row.key),
                        NUMBER(until), NUMBER(time)));
    change(store, QUERY(DROP_RELEASED, FOLLOWER(follower), NUMBER(row.table), BYTES(row.key)));
}

Error *store_end_listing(Store *store, FollowerKey follower, uint64_t listing, uint64_t until,
                         int64_t time, bool *more) {
    SCOPED_ARENA(arena);
    Rows found = {0};
    TRY(fetch(store,
              QUERY(COUNT_UNLISTED, FOLLOWER(follower), NUMBER(listing), NUMBER(UNPARK_ROWS)),
              &arena, &found));
    Value count = found.items[0][0];
    *more = count.number == UNPARK_ROWS;
    if (count.number == 0)
        return NULL;
    change(store, QUERY(NOTE_UNPARKED, FOLLOWER(follower), NUMBER(listing), count, NUMBER(until),
                        NUMBER(time)));
    change(store, QUERY(DROP_PARKED, FOLLOWER(follower), NUMBER(listing), count));
    return NULL;
}

Error *store_list_parked(Store *store, FollowerKey follower, RowKey first, size_t limit,
                         Arena *arena, Messages *rows) {
    return fetch_messages(store,
                          QUERY(LIST_PARKED, FOLLOWER(follower), NUMBER(first.table),
                                BYTES(first.key), NUMBER(limit)),
                          &wire__parked_row__descriptor, arena, rows);
}

void store_put_differences(Store *store, const Saved__Outcome *of, const Saved__Differences *page) {
    SCOPED_BUFFER(body);
    Span sealed = seal(&body, &page->base);
    change(store, QUERY(PUT_DIFFERENCES, NUMBER(of->task), NUMBER(of->item), NUMBER(page->first),
                        BYTES(sealed)));
}

Error *store_read_differences(Store *store, const Saved__Outcome *of, uint64_t first, Arena *arena,
                              Saved__Differences **page) {
    Messages found = {0};
    TRY(fetch_messages(store,
                       QUERY(READ_DIFFERENCES, NUMBER(of->task), NUMBER(of->item), NUMBER(first)),
                       &saved__differences__descriptor, arena, &found));
    if (found.count == 0)
        return damaged("list of differences");
    *page = found.items[0];
    return NULL;
}

void store_drop_differences(Store *store, const Saved__Outcome *of) {
    change(store, QUERY(DROP_DIFFERENCES, NUMBER(of->task), NUMBER(of->item), NUMBER(of->item)));
}

void store_drop_task(Store *store, uint64_t task) {
    store_drop_records(store, task);
    change(store, QUERY(DROP_DIFFERENCES, NUMBER(task), NUMBER(0), NUMBER(UINT32_MAX)));
}

void store_put_evidence(Store *store, const Saved__Evidence *evidence) {
    SCOPED_BUFFER(body);
    Span sealed = seal(&body, &evidence->base);
    change(store, QUERY(PUT_EVIDENCE, NUMBER(evidence->id), BYTES(sealed)));
}

static Saved__Evidence *damaged_evidence(Arena *arena, int64_t id) {
    Saved__Evidence *evidence = wire_new(arena, &saved__evidence__descriptor);
    Error *error = damaged("result");
    evidence->id = id;
    evidence->problem = wire_problem(arena, error, NULL);
    error_free(error);
    return evidence;
}

Error *store_list_evidence(Store *store, int64_t first, size_t limit, Arena *arena,
                           Messages *evidence) {
    SCOPED_ARENA(scratch);
    Rows rows = {0};
    TRY(fetch(store, QUERY(LIST_EVIDENCE, NUMBER(first), NUMBER(limit)), &scratch, &rows));
    for (size_t i = 0; i < rows.count; i++) {
        const Value *row = rows.items[i];
        void *record = unseal(arena, &saved__evidence__descriptor, row[1].bytes);
        VECTOR_ADD(arena, *evidence, record ? record : damaged_evidence(arena, row[0].number));
    }
    return NULL;
}

Error *store_trim_evidence(Store *store, int64_t last) {
    SCOPED_ARENA(arena);
    Rows ids = {0};
    TRY(fetch(store, QUERY(DATE_EVIDENCE, NUMBER(last), NUMBER(TRIM_ROWS)), &arena, &ids));
    if (ids.count > 0)
        change(store, QUERY(TRIM_EVIDENCE, ids.items[ids.count - 1][0]));
    return NULL;
}
