#include "agent-target/reconcile/live.h"

#include "agent-target/listing.h"
#include "common/clock.h"

#define LONGEST_PAUSE (100 * MILLISECOND)
// For a table that the hub counts as taken, and that the worker is about to take up.
#define ADOPTION_PATIENCE (5 * SECOND)

typedef struct {
    Attempt *attempt;
    Spooling spooling;
    Wire__StreamName name;
    Flow flow;
    uint64_t goal; // the hub's newest cut when the stream was first seen behind
    int64_t adoption_due;
    const char *awaited; // NULL once the table is ready
} Joining;

static int64_t next_pause(int64_t pause) {
    return MIN(pause + pause / 2, LONGEST_PAUSE);
}

static Error *check_detached(Joining *joining, const Table *table) {
    if (table && table->refusal)
        return error_copy(table->refusal);
    if (joining->flow != FLOW_CURRENT || !joining->adoption_due)
        joining->adoption_due = clock_steady() + ADOPTION_PATIENCE;
    if ((!table || table->mapping->taken) && clock_steady() < joining->adoption_due)
        return NULL;
    return error_hint(
        error_new(ERROR_OPERATOR, "this target does not take %s", joining->attempt->item->name),
        "check its grant, and `tables` in its config");
}

static Error *look_at(Joining *joining, const Stream *stream) {
    Attempt *attempt = joining->attempt;
    const Table *table = stream_find(stream, attempt->item->table);
    joining->awaited = "waiting for the table's load";
    if (!table || table->state.phase == PHASE_DETACHED)
        return check_detached(joining, table);
    joining->adoption_due = 0;
    if (table->state.phase != PHASE_LIVE || table->state.stale) {
        if (table->state.loaded)
            joining->awaited = "waiting for the table's shake";
        return NULL;
    }
    joining->awaited = "waiting for the stream to catch up";
    if ((joining->flow == FLOW_BEHIND && stream->position.number < joining->goal) ||
        listing_is_held(stream))
        return NULL;
    joining->awaited = NULL;
    *attempt->table = (Table){.id = table->id, .state = table->state, .parked = table->parked};
    attempt_remap(attempt, table->mapping->shape);
    attempt->errand->watch = watch_new(stream, table, joining->spooling);
    lender_add_watch(attempt->errand->lender, attempt->errand->watch);
    return NULL;
}

static Error *look(Joining *joining) {
    const Errand *errand = joining->attempt->errand;
    TRY(lender_flow(errand->lender, errand->began_at, &joining->flow));
    if (joining->flow == FLOW_STOPPED) {
        joining->awaited = "waiting for the stream";
        return NULL;
    }
    if (joining->flow == FLOW_BEHIND && !joining->goal) {
        SCOPED_ARENA(arena);
        Wire__Catalog *catalog = NULL;
        TRY(hub_describe(errand->link, &joining->name, &arena, &catalog));
        joining->goal = catalog->head->number;
    }
    Stream *stream = NULL;
    TRY(lender_borrow(errand->lender, &stream));
    Error *error = look_at(joining, stream);
    lender_give_back(errand->lender, false);
    return error;
}

static Error *find_table(Attempt *attempt, const Wire__StreamName *name) {
    const ApplyDriver *driver = attempt->agent->driver;
    const Mapping *mapping = attempt->table->mapping;
    Presence presence = PRESENCE_SAME;
    TRY(agent_connect(attempt->agent, &attempt->destination));
    TRY(driver->observe_stream(attempt->destination, name));
    TRY(driver->locate(attempt->destination, attempt->table, &presence));
    if (presence == PRESENCE_REPLACED)
        return error_hint(error_new(ERROR_OPERATOR, "the table %s is not the one that was loaded",
                                    mapping->destination),
                          "run `rowcast shake %s` to load it", mapping->name);
    return presence == PRESENCE_MISSING ? table_missing(attempt->table) : NULL;
}

Error *live_join(Attempt *attempt, Spooling spooling) {
    Joining joining = {attempt, spooling, WIRE__STREAM_NAME__INIT,
                       .awaited = "waiting for the stream"};
    joining.name.source = attempt->assignment->source;
    joining.name.group = attempt->assignment->group;
    for (int64_t pause = MILLISECOND; joining.awaited; pause = next_pause(pause)) {
        TRY(attempt_progress(attempt, joining.awaited, 0, 0));
        TRY(look(&joining));
        if (joining.awaited)
            stop_sleep(pause);
    }
    attempt->errand->shape = wire_copy(&attempt->arena, &attempt->table->mapping->shape->base);
    return find_table(attempt, &joining.name);
}

static Error *take_snapshot(void *context) {
    const Attempt *attempt = context;
    return attempt->driver->take_snapshot(attempt->mirror);
}

static Error *check(void *errand) {
    return errand_check(errand);
}

static void record_pin(Attempt *attempt, Pin pin) {
    // A read of the table must not hold up the worker, if that is about to alter it.
    attempt->agent->driver->set_vigil(attempt->destination, check, attempt->errand);
    attempt->finding->cut = wire_copy(&attempt->arena, &pin.cut.base);
    attempt->finding->time = pin.time;
    attempt->table->parked = pin.parked;
}

static Error *ask_for_pin(Inquiry *inquiry, const Wire__Table *shape) {
    SCOPED_ARENA(arena);
    Wire__Question__Pin pin = WIRE__QUESTION__PIN__INIT;
    pin.incarnation = shape->incarnation;
    pin.n_columns = shape->n_columns;
    pin.columns = ARENA_NEW(&arena, uint32_t, shape->n_columns);
    for (size_t i = 0; i < shape->n_columns; i++)
        pin.columns[i] = shape->columns[i]->id;
    return inquiry_ask(inquiry, &pin.base);
}

Error *live_pin(Attempt *attempt, Inquiry *inquiry) {
    static const char STAGE[] = "waiting for the source to pin a cut";
    Watch *watch = attempt->errand->watch;
    SCOPED_ARENA(arena);
    Wire__Answer *answer = NULL;
    TRY(attempt_progress(attempt, STAGE, 0, 0));
    watch_expect_pin(watch, inquiry_id(inquiry), take_snapshot, attempt);
    TRY(ask_for_pin(inquiry, attempt->errand->shape));
    TRY(inquiry_await(inquiry, STAGE, &arena, &answer));
    if (!answer->cut || !answer->cut->number)
        return error_new(ERROR_BUG, "the source pinned no cut");
    for (int64_t pause = MILLISECOND;; pause = next_pause(pause)) {
        Pin pin;
        TRY(watch_find_pin(watch, answer->cut, &pin));
        if (pin.cut.number) {
            record_pin(attempt, pin);
            return NULL;
        }
        stop_sleep(pause);
        TRY(attempt_progress(attempt, "waiting for the stream to reach the pinned cut", 0, 0));
    }
}

Error *live_pin_here(Attempt *attempt) {
    const Errand *errand = attempt->errand;
    Stream *stream = NULL;
    TRY(lender_borrow(errand->lender, &stream));
    if (listing_is_held(stream))
        watch_spoil(errand->watch, WATCH_FLOODED);
    Error *error = errand_check(errand);
    if (!error) {
        error = take_snapshot(attempt);
        record_pin(attempt, (Pin){stream->position, clock_wall(),
                                  stream_find(stream, attempt->table->id)->parked});
    }
    lender_give_back(errand->lender, false);
    return error;
}
