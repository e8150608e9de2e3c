// One table of a group, and the record that the database keeps of it from one start to the next.
#pragma once

#include "agent-source/capture.h"
#include "agent-source/tables/selection.h"

typedef enum {
    RECORD_LIVE,
    RECORD_INTERRUPTED, // changes may have been missed
    RECORD_GONE,        // it has left the group
} RecordState;

typedef struct {
    uint64_t id;
    uint64_t incarnation;
    uint32_t oid;
    TableName name;
    RecordState state;
    const char *facts;
} Record;

typedef VECTOR(Record) Records;

// In the name of a watch's record. No table of that schema is published.
#define WATCH_SCHEMA "rowcast"

// As they are stored.
const char *record_state_name(RecordState state);
RecordState record_state_of(const char *name);

// Where a group's records are stored.
typedef struct {
    const char *group;
    void *session;
    // Commits the record together with the statements in `along`, which may be empty.
    Error *(*save)(void *session, const char *group, const Record *record, const char *along);
} Registry;

// It comes first in a driver's own structure for the table, or for a watch.
typedef struct Tracked {
    Published published; // first, so that a driver can find the rest
    size_t size;         // of that structure
    Record record;       // as it is stored
    bool marked; // the record is that of a derived table or a watch, and has a mark for its oid
    Arena record_arena;
    Error *problem;
    bool problem_logged;
    bool passing; // the problem may pass without any change to the table
    // The roster sets these two for each survey.
    Listed listed;
    struct Tracked *const *watches; // of a derived table

    Arena arena;                // of all that follows, which each settling makes anew
    const Outline *outline;     // NULL before the first settling, and while the table is gone
    const Selection *selection; // likewise
    Wire__Table *shape;         // NULL unless the table is being captured
} Tracked;

// Returns a driver's structure of this size.
void *tracked_new(size_t size, const Record *record);
void tracked_free(Tracked *table);
// Clears all from `arena` on, the driver's part too.
void tracked_forget(Tracked *table);
// For a derived table: fails with the problem of a watch that is not being captured, and has the
// table settled again if that may pass.
MUST_CHECK Error *tracked_await_watches(Tracked *table);
// Takes the problem over, which may be NULL. The survey logs it if it is new.
void tracked_set_problem(Tracked *table, Error *problem);

// Records that the table is being captured. `stale_reason` is NULL unless `along` audits that.
MUST_CHECK Error *tracked_record_live(const Registry *registry, Tracked *table, const Facts *before,
                                      const Facts *after, const char *stale_reason,
                                      const char *along);
// `reason` if there is one, or else why a table that is captured now may have missed changes.
const char *tracked_stale_reason(const Tracked *table, const char *reason);
// This must be on disk before any cut leaves the table's audits out.
MUST_CHECK Error *tracked_record_interrupted(const Registry *registry, Tracked *table,
                                             const Facts *before, const Facts *after);
MUST_CHECK Error *tracked_record_gone(const Registry *registry, Tracked *table);
// Gives a table that was recorded as live its shape, which lacks only what its record has.
void tracked_publish(Tracked *table, Wire__Table *shape);
