// One group of one source: the ends of its chain of cuts, its tables, scans and followers.
#pragma once

#include "agent-hub/model/agent.h"
#include "agent-hub/model/catalog.h"

#define ANSWERS_KEPT 16

typedef struct Follower Follower;

// A scan that has begun and not ended.
typedef struct {
    uint64_t id;
    Table *table;
    Buffer cursor;
    uint64_t rows;
    uint64_t estimated_rows;
} Scan;

// The head at the moment when the source answered a barrier.
typedef struct {
    uint64_t barrier;
    uint64_t head;
} Answer;

typedef struct {
    Arena arena;
    uint64_t id;
    Agent *source;
    char *group;
    Saved__Mark base; // the place before the oldest kept cut
    Saved__Mark head;
    Buffer bookmark;
    int64_t last_cut_at;
    uint64_t audit_bytes;
    int64_t audit_measured_at; // 0 if the source has never said
    bool retired;              // the source's config no longer has the group
    bool rewind_accepted;
    // The hub may have lost cuts up to this number. The source has their changes, or an operator
    // has given them up.
    uint64_t vouched;
    bool expects_tables; // SourceState.expects_tables
    Saved__Upload upload;
    Catalog catalog;
    VECTOR(Scan *) scans;
    VECTOR(Follower *) followers; // one for every target, whatever its grant

    // Not stored.
    bool unsaved; // it goes into the next commit, with those followers that are urgent
    bool trimmed; // the store has nothing left of the cuts up to the base
    // When the cut of that number was stored. It saves reading the oldest, which may be large.
    uint64_t dated_cut;
    int64_t dated_at;
    bool opened; // by its source, since the hub started
    bool stalled;
    int64_t current_at; // when the source last had nothing more to send, or 0
    int64_t live_at;    // when the last cut with live changes came, by the steady clock; or 0
    uint64_t bulk_rows; // SourceState.bulk_rows
    Problems problems;
    Problems waits;               // SourceState.waits
    Answer answers[ANSWERS_KEPT]; // newest first
    size_t turn;                  // the follower that is served first by the next order
} Stream;

Stream *stream_new(uint64_t id, Agent *source, const char *group);
void stream_free(Stream *stream);

// The catalog must be loaded first.
void stream_load(Stream *stream, const Saved__Stream *saved);
// First drops the scans for which no follower waits.
void stream_save(Stream *stream, Store *store);
void stream_save_table(const Stream *stream, const Table *table, Store *store);

// Whether its source is expected to send more.
bool stream_is_active(const Stream *stream);
// The cut that targets must reach for a `wait`. Returns false while the source has not answered.
bool stream_find_goal(const Stream *stream, uint64_t barrier, uint64_t *goal);
// Whether the source still has the table, and its group.
bool stream_publishes(const Stream *stream, const Table *table);
TableName stream_table_name(const Stream *stream, const Table *table);
Follower *stream_follower(const Stream *stream, uint64_t target);
// The mark of a cut from the base to the head.
MUST_CHECK Error *stream_read_mark(const Stream *stream, Store *store, uint64_t number,
                                   Saved__Mark *mark);
void stream_drop_upload(Stream *stream, Store *store);
// A cut that cannot fit is taken without its rows, as a gap: the shake then comes in slices.
void stream_void_upload(Stream *stream, Store *store);

Scan *stream_find_scan(const Stream *stream, uint64_t id);
// Takes over a slice's cursor and rows, for a scan that is added if it is new.
void stream_advance_scan(Stream *stream, Table *table, const Wire__Scan *slice);

Wire__Position *mark_position(Arena *arena, const Saved__Mark *mark);
