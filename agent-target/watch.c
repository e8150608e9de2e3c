#include "agent-target/watch.h"

#include "agent-target/listing.h"
#include "common/clock.h"
#include "common/rows.h"

#include <pthread.h>
#include <stdlib.h>

struct Watch {
    uint64_t table;
    char *name;
    uint64_t shape; // its digest
    Spooling spooling;

    pthread_mutex_t lock; // for the rest
    Error *spoilt;
    uint64_t inquiry;
    PinHook *hook;
    void *context;
    Pin pin;
    uint64_t reached; // the stream's cut
    KeySpool touched;
};

Watch *watch_new(const Stream *stream, const Table *table, Spooling spooling) {
    Watch *watch = memory_new(sizeof *watch);
    watch->table = table->id;
    watch->name = memory_text(table->mapping->name);
    watch->shape = wire_digest(&table->mapping->shape->base);
    watch->spooling = spooling;
    watch->touched.folder = config_text(stream->agent->config, "spool");
    watch->reached = stream->position.number;
    pthread_mutex_init(&watch->lock, NULL);
    return watch;
}

void watch_free(Watch *watch) {
    pthread_mutex_destroy(&watch->lock);
    error_free(watch->spoilt);
    keyspool_free(&watch->touched);
    free(watch->name);
    free(watch);
}

uint64_t watch_table(const Watch *watch) {
    return watch->table;
}

static void spoil(Watch *watch, const char *reason) {
    if (!watch->spoilt)
        watch->spoilt = error_new(ERROR_RETRY, "%s %s meanwhile", watch->name, reason);
}

void watch_spoil(Watch *watch, const char *reason) {
    pthread_mutex_lock(&watch->lock);
    spoil(watch, reason);
    pthread_mutex_unlock(&watch->lock);
}

void watch_expect_pin(Watch *watch, uint64_t inquiry, PinHook *hook, void *context) {
    pthread_mutex_lock(&watch->lock);
    watch->inquiry = inquiry;
    watch->hook = hook;
    watch->context = context;
    pthread_mutex_unlock(&watch->lock);
}

Error *watch_check(Watch *watch) {
    pthread_mutex_lock(&watch->lock);
    Error *error = watch->spoilt ? error_copy(watch->spoilt) : NULL;
    pthread_mutex_unlock(&watch->lock);
    return error;
}

Error *watch_find_pin(Watch *watch, const Wire__Position *cut, Pin *pin) {
    pthread_mutex_lock(&watch->lock);
    *pin = watch->pin;
    if ((pin->cut.number || watch->reached >= cut->number) &&
        (pin->cut.number != cut->number || pin->cut.id != cut->id))
        spoil(watch, "lost its pinned cut");
    pthread_mutex_unlock(&watch->lock);
    return watch_check(watch);
}

Error *watch_drain(Watch *watch, KeysReader *reader, void *context) {
    pthread_mutex_lock(&watch->lock);
    SCOPED(keyspool_free) KeySpool touched = watch->touched;
    watch->touched = (KeySpool){.folder = touched.folder};
    pthread_mutex_unlock(&watch->lock);
    return keyspool_read(&touched, reader, context);
}

static bool is_spooling(const Watch *watch) {
    return !watch->spoilt && (watch->spooling == SPOOL_FROM_NOW ||
                              (watch->spooling == SPOOL_FROM_PIN && watch->pin.cut.number));
}

// A verify that has its snapshot is not concerned with rows that are written later.
static bool minds_rows(const Watch *watch) {
    return watch->spooling != SPOOL_NEVER || !watch->pin.cut.number;
}

static void review(Watch *watch, const Table *table) {
    if (!table || table->state.phase == PHASE_DETACHED)
        spoil(watch, "was given up");
    else if (wire_digest(&table->mapping->shape->base) != watch->shape)
        spoil(watch, "was altered");
    else if (minds_rows(watch) && (table->state.phase != PHASE_LIVE || table->state.stale))
        spoil(watch, "needed a shake");
}

void watch_review(Watch *watch, const Stream *stream) {
    pthread_mutex_lock(&watch->lock);
    review(watch, stream_find(stream, watch->table));
    watch->reached = stream->position.number;
    pthread_mutex_unlock(&watch->lock);
}

void watch_foresee(Watch *watch, const Wire__Delivery *delivery) {
    for (size_t i = 0; i < delivery->n_events; i++) {
        const Wire__Event *event = delivery->events[i];
        if (event->table == watch->table && event->shape &&
            wire_digest(&event->shape->base) != watch->shape)
            watch_spoil(watch, "was altered");
    }
}

void watch_interrupt(Watch *watch) {
    pthread_mutex_lock(&watch->lock);
    if (minds_rows(watch))
        spoil(watch, "had its stream interrupted");
    pthread_mutex_unlock(&watch->lock);
}

static Error *spool_keys(void *context, Table *table, Rows rows) {
    Watch *watch = context;
    size_t key_columns = table->mapping->shape->key_columns;
    for (size_t i = 0; i < rows.count; i++)
        TRY(keyspool_add(&watch->touched, row_prefix(rows.items[i], key_columns)));
    return NULL;
}

static Error *spool_changes(Watch *watch, Table *table, Changes *changes) {
    TRY(changes_read(changes, table, WIRE__CHUNK__KIND__UPSERTS, spool_keys, watch));
    TRY(changes_read(changes, table, WIRE__CHUNK__KIND__DELETES, spool_keys, watch));
    return changes_read(changes, table, WIRE__CHUNK__KIND__UNREADABLE, spool_keys, watch);
}

// Returns whether the delivery carries the pin.
static bool note_events(Watch *watch, const Wire__Delivery *delivery) {
    bool pins = false;
    for (size_t i = 0; i < delivery->n_events; i++) {
        const Wire__Event *event = delivery->events[i];
        if (event->table != watch->table)
            continue;
        if (is_spooling(watch) && (event->truncated || event->scan_begins))
            spoil(watch, event->truncated ? "was truncated" : "was shaken");
        for (size_t p = 0; watch->hook && p < event->n_pins; p++)
            pins |= event->pins[p] == watch->inquiry;
    }
    return pins && !watch->pin.cut.number;
}

void watch_note(Watch *watch, const Stream *stream, const Wire__Delivery *delivery,
                Changes *changes) {
    Table *table = stream_find(stream, watch->table);
    pthread_mutex_lock(&watch->lock);
    review(watch, table);
    bool pins = note_events(watch, delivery);
    if (is_spooling(watch))
        watch->spoilt = spool_changes(watch, table, changes);
    if (pins && listing_is_held(stream))
        spoil(watch, WATCH_FLOODED);
    if (pins && !watch->spoilt) {
        watch->spoilt = watch->hook(watch->context);
        watch->pin = (Pin){stream->position, clock_wall(), table->parked};
    }
    pthread_mutex_unlock(&watch->lock);
}
