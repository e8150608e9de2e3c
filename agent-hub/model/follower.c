#include "agent-hub/model/follower.h"

#include "common/clock.h"

#include <stdio.h>
#include <stdlib.h>
#include <xxhash.h>

#define LOG_STEP (250 * MILLISECOND)

Follower *follower_new(Stream *stream, Agent *target) {
    Follower *follower = memory_new(sizeof *follower);
    follower->stream = stream;
    follower->target = target;
    follower->paused = target->paused;
    wire__position__init(&follower->position);
    VECTOR_ADD(&stream->arena, stream->followers, follower);
    follower_refresh(follower);
    return follower;
}

void follower_free(Follower *follower) {
    problems_free(&follower->problems);
    buffer_free(&follower->plans);
    arena_free(&follower->log_arena);
    free(follower->claims);
    free(follower);
}

static void set_position(Follower *follower, const Wire__Position *position) {
    follower->placed = true;
    follower->position.number = position->number;
    follower->position.id = position->id;
}

void follower_load(Follower *follower, const Saved__Follower *saved) {
    if (saved->position)
        set_position(follower, saved->position);
    follower->joined_at = saved->joined_at;
    follower->parked = saved->parked;
    follower->unlisted_from = saved->unlisted_from;
    follower->paused = saved->paused;
    Rounds *rounds = &follower->rounds;
    rounds->began_at = saved->round_began_at;
    rounds->next_at = saved->next_round_at;
    rounds->goal = saved->round_goal;
    (void)snprintf(rounds->schedule, sizeof rounds->schedule, "%s", saved->schedule);
    for (size_t i = 0; i < saved->n_bindings; i++) {
        const Saved__Binding *binding = saved->bindings[i];
        const Table *table = catalog_find(&follower->stream->catalog, binding->table);
        if (!table || (!binding->ended_in && !stream_find_scan(follower->stream, binding->scan)))
            continue;
        Claim *claim = follower_claim(follower, table);
        claim->scan = binding->scan;
        claim->began_in = binding->began_in;
        claim->ended_in = binding->ended_in;
        follower->bound++;
    }
}

static void list_bindings(const Follower *follower, Arena *arena, Saved__Follower *saved) {
    saved->bindings = ARENA_NEW(arena, Saved__Binding *, follower->bound);
    for (size_t i = 0; saved->n_bindings < follower->bound; i++) {
        const Claim *claim = &follower->claims[i];
        if (!claim->scan)
            continue;
        Saved__Binding *binding = wire_new(arena, &saved__binding__descriptor);
        binding->table = follower->stream->catalog.tables.items[i]->id;
        binding->scan = claim->scan;
        binding->began_in = claim->began_in;
        binding->ended_in = claim->ended_in;
        saved->bindings[saved->n_bindings++] = binding;
    }
}

void follower_save(Follower *follower, Store *store) {
    SCOPED_ARENA(arena);
    FollowerKey key = follower_key(follower);
    Saved__Follower saved = SAVED__FOLLOWER__INIT;
    saved.stream = key.stream;
    saved.target = key.target;
    saved.position = follower->placed ? &follower->position : NULL;
    saved.joined_at = follower->joined_at;
    saved.parked = follower->parked;
    saved.unlisted_from = follower->unlisted_from;
    saved.paused = follower->paused;
    saved.round_began_at = follower->rounds.began_at;
    saved.next_round_at = follower->rounds.next_at;
    saved.round_goal = follower->rounds.goal;
    saved.schedule = follower->rounds.schedule;
    list_bindings(follower, &arena, &saved);
    store_put_record(store, (RecordKey){RECORD_FOLLOWER, key.stream, key.target}, &saved.base);
    for (size_t i = 0; i < follower->log.count; i++)
        store_put_progress(store, key, follower->log.items[i].cut, follower->log.items[i].time);
    follower->log.count = 0;
    follower->unsaved = follower->urgent = false;
}

FollowerKey follower_key(const Follower *follower) {
    return (FollowerKey){follower->stream->id, follower->target->id};
}

bool claim_is_pending(const Claim *claim) {
    return claim->granted && claim->taken && (claim->wanted || (claim->loading && !claim->failed));
}

static void count_claims(Follower *follower) {
    bool was_pending = follower->pending > 0;
    follower->pending = follower->failed = 0;
    for (size_t i = 0; i < follower->claim_count; i++) {
        const Claim *claim = &follower->claims[i];
        follower->pending += claim_is_pending(claim);
        follower->failed += claim->granted && claim->failed;
    }
    if (!was_pending)
        follower->wanting_since = clock_steady();
}

static void refresh_claim(Follower *follower, const Table *table) {
    const Grant *grant = follower->target->grant;
    const char *column = table->shape->route_column;
    uint64_t routes = column[0] ? grant_digest_routes(grant, column, table->routed_in) : 0;
    Claim *claim = follower_claim(follower, table);
    claim->granted = grant_has_table(grant, stream_table_name(follower->stream, table));
    claim->restricted = column[0] && !grant_has_all_routes(grant, column);
    // A scan that was filtered in two ways is no whole picture of either.
    if (!claim->granted || claim->routes != routes || (table->shape->removed && !claim->ended_in))
        follower_unbind(follower, claim);
    claim->routes = routes;
}

void follower_refresh(Follower *follower) {
    const Catalog *catalog = &follower->stream->catalog;
    follower->claims = memory_resize(follower->claims, catalog->tables.count * sizeof(Claim));
    while (follower->claim_count < catalog->tables.count)
        follower->claims[follower->claim_count++] = (Claim){0};

    uint64_t version = 0;
    follower->granted = follower->changed_in = 0;
    FOR_EACH (table, catalog->tables) {
        refresh_claim(follower, table);
        const Claim *claim = follower_claim(follower, table);
        uint64_t offer[] = {table->digest, table->changed_in, claim->routes};
        version += claim->granted ? XXH3_64bits(offer, sizeof offer) : 0;
        follower->granted += claim->granted;
        if (claim->granted)
            follower->changed_in = MAX(follower->changed_in, table->changed_in);
    }
    version |= 1;
    if (version != follower->version)
        follower->takings_id = 0; // they may name tables that were unknown when they came
    follower->version = version;
    count_claims(follower);
}

// The claim on a table, or `spare` if the stream has no such table.
static Claim *claim_or(const Follower *follower, uint64_t id, Claim *spare) {
    const Table *table = catalog_find(&follower->stream->catalog, id);
    return table ? follower_claim(follower, table) : spare;
}

bool follower_set_takings(Follower *follower, const Wire__Takings *takings, uint64_t id) {
    bool grew = false;
    for (size_t i = 0; i < takings->n_tables; i++)
        grew |= !claim_or(follower, takings->tables[i], &(Claim){.taken = true})->taken;
    for (size_t i = 0; i < follower->claim_count; i++) {
        Claim *claim = &follower->claims[i];
        claim->taken = claim->wanted = claim->loading = claim->sweeping = claim->failed = false;
    }
    Claim spare = {0};
    for (size_t i = 0; i < takings->n_tables; i++)
        claim_or(follower, takings->tables[i], &spare)->taken = true;
    for (size_t i = 0; i < takings->n_wanted; i++)
        claim_or(follower, takings->wanted[i], &spare)->wanted = true;
    for (size_t i = 0; i < takings->n_loading; i++)
        claim_or(follower, takings->loading[i], &spare)->loading = true;
    for (size_t i = 0; i < takings->n_sweeping; i++)
        claim_or(follower, takings->sweeping[i], &spare)->sweeping = true;
    for (size_t i = 0; i < takings->n_failed; i++)
        claim_or(follower, takings->failed[i], &spare)->failed = true;
    follower->takings_id = id;
    follower->settled = takings->settled;
    count_claims(follower);
    return grew;
}

// One entry stands for all the reports of a short while.
static void log_progress(Follower *follower, uint64_t cut) {
    int64_t now = clock_steady();
    if (follower->log.count > 0 && now - follower->log_opened_at < LOG_STEP)
        follower->log.count--;
    else
        follower->log_opened_at = now;
    VECTOR_ADD(&follower->log_arena, follower->log, (Progress){cut, clock_wall()});
}

void follower_move(Follower *follower, const Wire__Position *position) {
    bool joins = !follower->placed || follower->lost;
    if (joins) {
        follower->joined_at = position->number;
        follower_save_soon(follower);
    } else if (position->number > follower->position.number) {
        log_progress(follower, position->number);
    }
    follower->unsaved |= position->number != follower->position.number;
    follower->lost = false;
    follower->clear_through = position->number;
    set_position(follower, position);
}

Claim *follower_claim(const Follower *follower, const Table *table) {
    return &follower->claims[table->index];
}

Claim *follower_taken(const Follower *follower, uint64_t table) {
    Claim *claim = claim_or(follower, table, NULL);
    return claim && claim->granted && claim->taken ? claim : NULL;
}

// Labels from before a change of the routing column mean something else. The target shakes the
// table for that change, and so misses nothing.
bool follower_has_route(const Follower *follower, const Table *table, uint64_t cut, Span route) {
    return !follower_claim(follower, table)->restricted ||
           (cut >= table->routed_in &&
            grant_has_route(follower->target->grant, table->shape->route_column, route));
}

Wire__Table *follower_shape(const Follower *follower, const Wire__Table *shape, Arena *arena) {
    Wire__Table *visible = ARENA_NEW(arena, Wire__Table, 1);
    *visible = *shape;
    visible->n_feeds = 0;
    visible->parents = ARENA_NEW(arena, uint64_t, shape->n_parents);
    visible->n_parents = 0;
    for (size_t i = 0; i < shape->n_parents; i++) {
        const Claim *claim = claim_or(follower, shape->parents[i], NULL);
        if (claim && claim->granted)
            visible->parents[visible->n_parents++] = shape->parents[i];
    }
    return visible;
}

void follower_save_soon(Follower *follower) {
    follower->urgent = follower->stream->unsaved = true;
}

void follower_bind(Follower *follower, Claim *claim, uint64_t scan, uint64_t cut) {
    follower->bound += !claim->scan;
    claim->scan = scan;
    claim->began_in = cut;
    claim->ended_in = 0;
    follower_save_soon(follower);
}

void follower_unbind(Follower *follower, Claim *claim) {
    if (!claim->scan)
        return;
    // A scan that the target has seen to its end does no harm if a crash brings it back.
    if (claim->ended_in && claim->ended_in <= follower->position.number)
        follower->unsaved = true;
    else
        follower_save_soon(follower);
    follower->bound--;
    claim->scan = claim->began_in = claim->ended_in = 0;
}

bool follower_is_settled(const Follower *follower) {
    return follower->takings_id && follower->settled && follower->catalog == follower->version &&
           follower->placed && !follower->stalled && !follower_is_lost(follower);
}

// A target that tries again pulls as usual, and still reports why the last try failed.
bool follower_is_stalled(const Follower *follower) {
    for (size_t i = 0; i < follower->problems.count; i++) {
        if (!follower->problems.items[i]->table[0])
            return true;
    }
    return follower->stalled;
}

bool follower_declines(const Follower *follower, const Table *table) {
    const Claim *claim = follower_claim(follower, table);
    return follower_is_settled(follower) && !claim->taken && !claim->failed;
}

bool follower_may_take(const Follower *follower, const Table *table) {
    return !table->shape->removed && follower_claim(follower, table)->granted &&
           !follower_declines(follower, table);
}

bool follower_has_listed(const Follower *follower, uint64_t cut) {
    return follower->unlisted_from == 0 || cut < follower->unlisted_from;
}

bool follower_is_lost(const Follower *follower) {
    return follower->lost ||
           (follower->placed && follower->position.number < follower->stream->base.number);
}

bool follower_is_owed(const Follower *follower) {
    return follower->granted > 0 && follower->placed && !follower_is_lost(follower);
}

bool follower_is_offered(const Follower *follower) {
    const Stream *stream = follower->stream;
    if (!stream->retired)
        return follower->granted > 0;
    return follower_is_owed(follower) && follower->position.number < stream->head.number;
}
