// One stream at this target: its connection, position and tables. After any error other than a
// row's, it no longer mirrors the database, and is closed and opened again.
#pragma once

#include "agent-target/agent.h"
#include "common/keyset.h"

typedef struct {
    const Agent *agent;
    const ApplyDriver *driver;
    Destination *destination;
    struct Sweep *sweep;     // or NULL
    bool may_sweep;          // a table may be waiting for one
    struct Lane *lane;       // during a first load, or NULL
    struct Listing *listing; // or NULL
    const Wire__StreamName *name;
    Wire__Position position;
    uint64_t large_batches;
    bool worn;    // its connection is due to be replaced
    bool put_off; // rows were parked untried, and the retries have yet to hear of it

    Arena arena;
    TableList tables;
    KeySet ids; // numbers the tables

    // What the hub has yet to hear about.
    bool takings_changed;
    bool parked_changed;
} Stream;

// A stream that is new here starts at `head`. Close the stream even if this fails.
MUST_CHECK Error *stream_open(Stream *stream, const Agent *agent, const Wire__StreamName *name,
                              const Wire__Position *head);
void stream_close(Stream *stream);
// Fails if the database is gone or no longer at the position, which no write may come to show.
MUST_CHECK Error *stream_confirm(Stream *stream);

Table *stream_find(const Stream *stream, uint64_t id);
// Adds a table that is detached and not stored.
Table *stream_add(Stream *stream, const Wire__Table *shape);
MUST_CHECK Error *stream_save(Stream *stream, Table *table);
// Stops writing a table, and takes over the refusal if there is one.
MUST_CHECK Error *stream_detach(Stream *stream, Table *table, Error *refusal);
// Asks for a new scan, and gives up the running one.
MUST_CHECK Error *stream_want(Stream *stream, Table *table);
MUST_CHECK Error *stream_unpark_all(Stream *stream, Table *table);
MUST_CHECK Error *stream_alter(Stream *stream, Table *table, const Alterations *alterations);
// Follows new labels of enum types, outside a transaction.
MUST_CHECK Error *stream_extend_types(Stream *stream, const Table *table, const Wire__Table *shape);

// Does nothing if the table has its key.
MUST_CHECK Error *stream_add_key(Stream *stream, Table *table);

// Readies a table for writing. It is detached instead if another has been put in its place.
MUST_CHECK Error *stream_inspect(Stream *stream, Table *table);
// Inspects the tables, drops those that are not written, and puts parents first.
MUST_CHECK Error *stream_arrange(Stream *stream, TableList *tables);

// The calls of TryDriver, for any engine.
void stream_begin_try(Stream *stream);
MUST_CHECK Error *stream_end_try(Stream *stream, Error *outcome);
void stream_defer_constraints(Stream *stream, bool deferred);

uint64_t stream_parked(const Stream *stream);
// Whether a table waits for a scan or is in one.
bool stream_is_shaking(const Stream *stream);
