#include "agent-source/derived/fanout.h"

#include "common/keyset.h"
#include "common/lines.h"
#include "common/log.h"
#include "common/rows.h"
#include "common/spool.h"

#include <stdlib.h>

#define MOST_GATHERED MIB
#define VALUE_OVERHEAD 48
#define PIECE_SIZE (256 * KIB)

// The distinct values that have come for a watch, or the keys for a derived table.
typedef struct {
    const Published *table;
    KeySet values;
    Audit newest; // without its keys
} Gathering;

// A record in the spool: row text of a gathering's values, or of the keys that those gave.
typedef struct {
    const Gathering *origin;
    bool has_keys;
    bool put_off;
} Piece;

struct Fanout {
    const DerivedDriver *driver;
    Capture *capture;
    Staleness staleness;
    Spool *spool;
    Arena arena;
    VECTOR(Gathering *) gatherings;
    VECTOR(Piece) pieces;
    Arena values; // of the gatherings
    size_t gathered;
};

Fanout *fanout_new(const DerivedDriver *driver, Capture *capture, const char *folder,
                   Staleness staleness) {
    Fanout *fanout = memory_new(sizeof *fanout);
    *fanout = (Fanout){driver, capture, staleness, .spool = spool_new(folder)};
    return fanout;
}

void fanout_free(Fanout *fanout) {
    if (!fanout)
        return;
    for (size_t i = 0; i < fanout->gatherings.count; i++)
        keyset_free(&fanout->gatherings.items[i]->values);
    spool_free(fanout->spool);
    arena_free(&fanout->values);
    arena_free(&fanout->arena);
    free(fanout);
}

static const Published *result_of(const Gathering *gathering) {
    return gathering->table->derived ? gathering->table : gathering->table->feeds;
}

static protobuf_c_boolean *stale(const Fanout *fanout, const Gathering *gathering) {
    return fanout->staleness.stale(fanout->staleness.context, result_of(gathering));
}

// Where batches of lines go.
typedef struct {
    Fanout *fanout;
    Piece piece;
} Filling;

static Error *add_piece(void *context, Span text) {
    Filling *filling = context;
    TRY(spool_add(filling->fanout->spool, text));
    VECTOR_ADD(&filling->fanout->arena, filling->fanout->pieces, filling->piece);
    return NULL;
}

static Error *spool_gatherings(Fanout *fanout) {
    for (size_t i = 0; i < fanout->gatherings.count; i++) {
        Gathering *gathering = fanout->gatherings.items[i];
        Filling filling = {fanout, {gathering, .has_keys = gathering->table->derived}};
        SCOPED(lines_free) Lines values = {SIZE_MAX, add_piece, &filling, {0}};
        for (size_t j = 0; j < gathering->values.count; j++)
            TRY(lines_add(&values, gathering->values.keys[j]));
        keyset_free(&gathering->values);
        TRY(lines_flush(&values));
    }
    arena_free(&fanout->values);
    fanout->gathered = 0;
    return NULL;
}

static Gathering *gathering_for(Fanout *fanout, const Published *table) {
    for (size_t i = 0; i < fanout->gatherings.count; i++) {
        if (fanout->gatherings.items[i]->table == table)
            return fanout->gatherings.items[i];
    }
    Gathering *added = ARENA_NEW(&fanout->arena, Gathering, 1);
    added->table = table;
    VECTOR_ADD(&fanout->arena, fanout->gatherings, added);
    return added;
}

Error *fanout_add(Fanout *fanout, const Audit *audit) {
    Gathering *gathering = gathering_for(fanout, audit->table);
    if (audit->time >= gathering->newest.time)
        gathering->newest = (Audit){
            .table = result_of(gathering), .statement = audit->statement, .time = audit->time};
    for (Span rest = audit->keys, value; rows_next(&rest, &value);) {
        size_t count = gathering->values.count;
        if (keyset_keep(&gathering->values, &fanout->values, value) < count)
            continue;
        fanout->gathered += value.size + VALUE_OVERHEAD;
        if (fanout->gathered >= MOST_GATHERED)
            TRY(spool_gatherings(fanout));
    }
    return NULL;
}

typedef struct {
    Lines keys;
    uint64_t count;
} Expansion;

static Error *take_key(void *context, Span key) {
    Expansion *expansion = context;
    expansion->count++;
    return lines_add(&expansion->keys, key);
}

// Takes the error over. Nothing says which rows the changes bear on, so all of them may be stale.
static void give_up(const Fanout *fanout, const Gathering *origin, Error *error) {
    const Wire__Table *shape = result_of(origin)->shape;
    log_warning("%s.%s needs a shake: %s", shape->schema, shape->name, error->message);
    *stale(fanout, origin) = true;
    error_free(error);
}

static Error *expand_piece(Fanout *fanout, size_t number, uint64_t limit, uint64_t *put_off) {
    SCOPED_ARENA(arena);
    const Gathering *origin = fanout->pieces.items[number].origin;
    Span text = {0};
    VECTOR(Span) values = {0};
    TRY(spool_read(fanout->spool, number, &arena, &text));
    for (Span value; rows_next(&text, &value);)
        VECTOR_ADD(&arena, values, value);
    size_t first = fanout->pieces.count;
    Filling filling = {fanout, {origin, .has_keys = true}};
    Expansion expansion = {.keys = {PIECE_SIZE, add_piece, &filling, {0}}};
    Lookup changed = {origin->table, values.items, values.count};
    Error *error = fanout->driver->expand(fanout->capture, &changed, take_key, &expansion);
    if (!error)
        error = lines_flush(&expansion.keys);
    lines_free(&expansion.keys);
    if (error && error->class == ERROR_ROW) {
        give_up(fanout, origin, error);
        return NULL;
    }
    // An update's old and new values may give a key each, and a slice of a bulk is not put off
    // twice.
    if (error || limit == 0 || expansion.count <= MAX(limit, 2 * values.count))
        return error;
    for (size_t i = first; i < fanout->pieces.count; i++)
        fanout->pieces.items[i].put_off = true;
    *put_off += expansion.count;
    return NULL;
}

Error *fanout_expand(Fanout *fanout, uint64_t limit, uint64_t *put_off) {
    TRY(spool_gatherings(fanout));
    for (size_t i = 0, count = fanout->pieces.count; i < count; i++) {
        Piece piece = fanout->pieces.items[i];
        if (!piece.has_keys && !*stale(fanout, piece.origin))
            TRY(expand_piece(fanout, i, limit, put_off));
    }
    return NULL;
}

// Without a batch it takes the keys that were set aside.
static Error *hand_over(Fanout *fanout, Batch *batch) {
    for (size_t i = 0; i < fanout->pieces.count; i++) {
        SCOPED_ARENA(arena);
        Piece piece = fanout->pieces.items[i];
        if (!piece.has_keys || piece.put_off != !batch || *stale(fanout, piece.origin))
            continue;
        Audit audit = piece.origin->newest;
        TRY(spool_read(fanout->spool, i, &arena, &audit.keys));
        TRY(batch ? batch_add_derived(batch, &audit)
                  : fanout->driver->put_off(fanout->capture, audit.table, audit.keys));
    }
    return NULL;
}

Error *fanout_feed(Fanout *fanout, Batch *batch) {
    return hand_over(fanout, batch);
}

Error *fanout_put_off(Fanout *fanout) {
    return hand_over(fanout, NULL);
}
