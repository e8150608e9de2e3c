// The hub's durable state. Writes gather in one transaction and report no errors themselves:
// store_commit() does. A read that meets damaged data fails with the class ERROR_ROW.
#pragma once

#include "agent-hub/store/place.h"
#include "common/wire.h"
#include "proto/saved.pb-c.h"

typedef struct Store Store;

// These numbers are stored.
typedef enum {
    RECORD_AGENT = 1,
    RECORD_STREAM = 2,
    RECORD_TABLE = 3,
    RECORD_FOLLOWER = 4,
    RECORD_JOB = 5,
    RECORD_LEFTOVER = 6,
    RECORD_OUTCOME = 7,
    RECORD_VERDICT = 8, // the newest Evidence of a target and table, without values
    RECORD_ALERT = 9,
    RECORD_ACTION = 10,
} RecordKind;

typedef struct {
    RecordKind kind;
    uint64_t owner; // the stream, task or target that it belongs to, or 0
    uint64_t id;
} RecordKey;

typedef struct {
    uint64_t stream;
    uint64_t cut;
    uint32_t ordinal;
} ChunkKey;

typedef struct {
    ChunkKey key;
    Wire__Chunk *chunk; // without its payload
    size_t bytes;       // of the payload
} Label;

typedef struct {
    uint64_t stream;
    uint64_t target;
} FollowerKey;

typedef struct {
    uint64_t table;
    Span key;
} RowKey;

typedef struct {
    int64_t used;
    int64_t free; // allocated, and waiting for reuse
    bool disk_known;
    int64_t disk_free;
    int64_t shortage; // what must go so that the disk does not soon refuse a cut
} StoreSize;

typedef VECTOR(void *) Messages;
typedef VECTOR(Label) Labels;

// Makes the store and the keys if they are missing. Close it after a failure too. A new shared
// store starts with all that an embedded one in the place's folder has.
MUST_CHECK Error *store_open(const StorePlace *place, StoreWaiter waiter, HubKeys *keys,
                             Store **store);
void store_close(Store *store);

bool store_has_writes(const Store *store);
// After a failure, none of the writes since the last commit has happened, or the store is lost.
// Even without writes, it fails if another hub has taken over.
MUST_CHECK Error *store_commit(Store *store);
MUST_CHECK Error *store_measure(Store *store, StoreSize *size);
// Fails if that many bytes of a cut would take the last of the disk. The hub needs that to record
// what the targets have processed, and to drop it.
MUST_CHECK Error *store_check_room(Store *store, size_t bytes);
void store_shrink(Store *store);
// Right after a commit, takes the next bounded step of the backup with this random id.
MUST_CHECK Error *store_back_up(Store *store, uint64_t id, BackupProgress *progress);

void store_put_record(Store *store, RecordKey key, const ProtobufCMessage *record);
void store_drop_record(Store *store, RecordKey key);
void store_drop_records(Store *store, uint64_t owner);
MUST_CHECK Error *store_list_records(Store *store, RecordKind kind,
                                     const ProtobufCMessageDescriptor *type, Arena *arena,
                                     Messages *records);

void store_put_cut(Store *store, uint64_t stream, const Saved__Cut *cut);
MUST_CHECK Error *store_read_cut(Store *store, uint64_t stream, uint64_t number, Arena *arena,
                                 Saved__Cut **cut);
// Deletes a bounded part of the cuts up to `last`. Sets *more unless that was all.
MUST_CHECK Error *store_trim_cuts(Store *store, uint64_t stream, uint64_t last, bool *more);

void store_put_chunk(Store *store, ChunkKey key, const Wire__Chunk *chunk);
void store_drop_chunks(Store *store, uint64_t stream, uint64_t cut);
MUST_CHECK Error *store_list_chunks(Store *store, ChunkKey first, uint64_t last_cut, size_t limit,
                                    Arena *arena, Labels *labels);
// Gives the label's chunk its payload, and checks it.
MUST_CHECK Error *store_read_payload(Store *store, Label label, Arena *arena);

// Records that the target had processed every cut up to `cut` at `time`.
void store_put_progress(Store *store, FollowerKey follower, uint64_t cut, int64_t time);
// For a cut that the target has passed: whether the row's change in it is still parked, and if not,
// when it was processed (0 if that is unknown).
MUST_CHECK Error *store_read_flag(Store *store, FollowerKey follower, RowKey row, uint64_t cut,
                                  bool *parked, int64_t *time);
// Forgets the processed times of the cuts up to `last`.
void store_trim_flags(Store *store, FollowerKey follower, uint64_t last);
// Deletes the follower's record, flags and parked rows.
void store_drop_follower(Store *store, FollowerKey follower);

void store_put_parked(Store *store, FollowerKey follower, uint64_t listing,
                      const Wire__ParkedRow *row);
// Counts the row, if it is listed, as processed at `time` in its changes up to the cut `until`.
void store_release_parked(Store *store, FollowerKey follower, RowKey row, uint64_t until,
                          int64_t time);
// Counts the rows of other listings as processed at `time`, in their changes up to the cut `until`.
// It takes a bounded part of them, and sets *more unless that was all.
MUST_CHECK Error *store_end_listing(Store *store, FollowerKey follower, uint64_t listing,
                                    uint64_t until, int64_t time, bool *more);
MUST_CHECK Error *store_list_parked(Store *store, FollowerKey follower, RowKey first, size_t limit,
                                    Arena *arena, Messages *rows);

void store_put_differences(Store *store, const Saved__Outcome *of, const Saved__Differences *page);
// The page that begins at `first`.
MUST_CHECK Error *store_read_differences(Store *store, const Saved__Outcome *of, uint64_t first,
                                         Arena *arena, Saved__Differences **page);
void store_drop_differences(Store *store, const Saved__Outcome *of);
// Deletes the task's outcomes and differences. Its evidence stays.
void store_drop_task(Store *store, uint64_t task);

void store_put_evidence(Store *store, const Saved__Evidence *evidence);
// From the id `first` on. A damaged record comes with only its id and a problem.
MUST_CHECK Error *store_list_evidence(Store *store, int64_t first, size_t limit, Arena *arena,
                                      Messages *evidence);
// Deletes a bounded part of the evidence up to the id `last`.
MUST_CHECK Error *store_trim_evidence(Store *store, int64_t last);
