// One table of a stream, as this target knows it.
#pragma once

#include "agent-target/mapping.h"
#include "agent-target/tuning.h"

typedef enum {
    PHASE_DETACHED, // not written; its rows stay
    PHASE_WAITING,  // taken, and its changes mean nothing until a scan begins
    PHASE_LOADING,  // between a scan's beginning and its end
    PHASE_LIVE,
} Phase;

// Stands for a scan that has ended, while its table is searched for the rows that did not come.
#define SCAN_SWEEPING UINT64_MAX

// What the target's database keeps, in the transactions that write the rows.
typedef struct {
    Phase phase;
    bool stale;           // it needs another scan, and follows changes meanwhile
    bool requested;       // the next or running shake is an operator's
    bool forced;          // ... with --force
    bool rewrite;         // ... with --rewrite
    bool loaded;          // a scan has run to its end
    bool created;         // by Rowcast
    bool keyless;         // created without its key, which is faster to build after the load
    bool recording;       // the keys received since the scan began
    uint64_t scan;        // the one that is running
    uint64_t held;        // the deletes that the last shake left undone, for max_delete
    uint64_t routes;      // Offer.routes
    uint64_t destination; // mapping_destination_digest()
    uint64_t rules;       // mapping_rules_digest()
} TableState;

typedef struct {
    uint64_t id;
    Mapping *mapping;
    TableState state;
    Tuning tuning;
    uint64_t parked;     // rows
    uint64_t swept_rows; // those that a delete would touch, when the last sweep began
    Error *refusal;      // why a detached table is not taken, or NULL
    bool filling;        // the running scan began on an empty table
    bool rewriting;      // rows are written even if they have the right values
    bool renaming;       // a new name for it is among the shapes in hand

    // Set by the driver's inspect().
    bool inspected;
    struct Binding *binding; // the driver's own
    int rank;                // higher than that of each table it refers to, outside a cycle
    bool referred;           // a foreign key leads to it
    bool guarded;            // rows of replicated tables may refer to its rows
    bool solitary;           // no foreign key leads to it or from it
    bool key_indexed;        // without an index only the LARGE plan is used
    uint64_t scaled_key;     // table_key_bit() for each column in which 1.0 and 1.00 are one key
} Table;

typedef VECTOR(Table *) TableList;

// For a KeySet of tables.
static inline Span table_id_bytes(const uint64_t *id) {
    return (Span){(const char *)id, sizeof *id};
}

static inline uint64_t table_key_bit(size_t place) {
    return place < 64 ? (uint64_t)1 << place : 0;
}

static inline bool table_is_written(const Table *table) {
    return table->state.phase >= PHASE_LOADING;
}

static inline bool table_is_sweeping(const Table *table) {
    return table->state.phase == PHASE_LOADING && table->state.scan == SCAN_SWEEPING;
}

static inline bool table_is_scanned(const Table *table) {
    return table->state.phase == PHASE_LOADING && !table_is_sweeping(table);
}

RETURNS_ERROR Error *table_missing(const Table *table);
// Names the table in an error, unless that is NULL.
MUST_CHECK Error *table_blame(const Table *table, Error *error);
