// A target's place in one stream: what it may take, what it does take, and how far it has come.
#pragma once

#include "agent-hub/model/stream.h"

#define SLICES_AHEAD 3

// A follower's relation to one table.
typedef struct {
    bool granted;
    bool restricted; // to certain routes
    uint64_t routes; // Offer.routes

    // From the target's takings.
    bool taken;
    bool wanted;
    bool loading;
    bool sweeping;
    bool failed;

    // The scan that is addressed to the target, until the target has passed its end.
    uint64_t scan;
    uint64_t began_in;
    uint64_t ended_in;
} Claim;

// The target had processed every cut up to `cut` at `time`.
typedef struct {
    uint64_t cut;
    int64_t time;
} Progress;

// See rounds.h. The times are by the target's clock.
typedef struct {
    int64_t began_at; // 0 for real time
    int64_t next_at;
    uint64_t goal; // the cut with which the last round ends
    char schedule[64];
    uint64_t summons; // the barrier of a `wait` whose goal is not known yet; not stored
} Rounds;

struct Follower {
    Agent *target;
    Stream *stream;
    Claim *claims; // by Table.index
    size_t claim_count;
    size_t granted;      // tables
    uint64_t version;    // Catalog.version
    uint64_t changed_in; // Catalog.changed_in

    bool placed; // it has reported a position on the chain
    Wire__Position position;
    uint64_t joined_at; // it gets the changes up to this cut by loading
    uint64_t parked;
    uint64_t unlisted_from; // as in Pull
    Rounds rounds;
    bool paused;  // by an operator
    bool unsaved; // it may wait for a later commit
    bool urgent;  // it goes into the next one

    // The rest is not stored, and comes from the last pull.
    uint64_t pulls; // counts them, so that an older one can be told from the last
    uint64_t takings_id;
    uint64_t catalog;
    bool settled;
    bool stalled;
    bool lost;
    uint64_t ahead; // its position, while it is halted for a cut that nobody else has; else 0
    size_t pending; // granted tables that are wanted or loading
    size_t failed;  // granted tables
    size_t bound;   // tables with a scan
    Problems problems;
    uint64_t barrier;       // the hub's, when that pull came
    uint64_t clear_through; // the cuts after the position up to this one hold nothing for it
    uint64_t position_rows; // Mark.rows
    int64_t behind_since;   // a bulk, by the steady clock; or 0
    int64_t wanting_since;
    uint64_t slices[SLICES_AHEAD]; // the newest cuts with a slice for it, newest first

    bool plans_wanted;
    int64_t plans_due; // `rowcast plans` waits for them until then, by the steady clock
    Buffer plans;      // the last report, packed

    Arena log_arena;
    VECTOR(Progress) log;
    int64_t log_opened_at; // of the last entry
};

// Adds a follower to the stream, which owns it.
Follower *follower_new(Stream *stream, Agent *target);
void follower_free(Follower *follower);

void follower_load(Follower *follower, const Saved__Follower *saved);
void follower_save(Follower *follower, Store *store);
FollowerKey follower_key(const Follower *follower);

// Must follow every change of the stream's catalog or the target's grant.
void follower_refresh(Follower *follower);
// Returns whether they have a table that the last ones lacked.
bool follower_set_takings(Follower *follower, const Wire__Takings *takings, uint64_t id);
// Takes a position that is on the chain.
void follower_move(Follower *follower, const Wire__Position *position);

Claim *follower_claim(const Follower *follower, const Table *table);
// The claim on a table that is both granted and taken, else NULL.
Claim *follower_taken(const Follower *follower, uint64_t table);
bool claim_is_pending(const Claim *claim);
// Whether the target may see rows that were labelled with this route in that cut.
bool follower_has_route(const Follower *follower, const Table *table, uint64_t cut, Span route);
// A shape that names no table outside the grant, and no target. It borrows from `shape`.
Wire__Table *follower_shape(const Follower *follower, const Wire__Table *shape, Arena *arena);

void follower_bind(Follower *follower, Claim *claim, uint64_t scan, uint64_t cut);
void follower_unbind(Follower *follower, Claim *claim);
void follower_save_soon(Follower *follower); // with the next commit

// Whether its last pull had a position on the chain, and takings for the current catalog.
bool follower_is_settled(const Follower *follower);
// Whether it reports a problem that stops the whole stream.
bool follower_is_stalled(const Follower *follower);
// Whether it has said that it does not want the table.
bool follower_declines(const Follower *follower, const Table *table);
// Whether the table is published, granted, and not declined.
bool follower_may_take(const Follower *follower, const Table *table);
// Whether the store has the rows that were parked up to that cut.
bool follower_has_listed(const Follower *follower, uint64_t cut);
// Whether the cuts that it needs next are gone.
bool follower_is_lost(const Follower *follower);
// Whether the cuts after its position are kept for it.
bool follower_is_owed(const Follower *follower);
// Whether the target is told of the stream. A retired one stays until the target has all of it.
bool follower_is_offered(const Follower *follower);
