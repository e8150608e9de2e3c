#include "agent-target/session.h"

#include "agent-target/adoption.h"
#include "agent-target/apply.h"
#include "agent-target/flood.h"
#include "agent-target/jobs.h"
#include "agent-target/listing.h"
#include "agent-target/report.h"
#include "agent-target/shake.h"
#include "agent-target/sweep.h"
#include "common/clock.h"
#include "common/random.h"
#include "common/stop.h"

#include <xxhash.h>

#define REFUSAL_INTERVAL SECOND
// While a transaction with this much row text is applied, the next one is fetched. After a smaller
// one, a later pull brings more cuts for the same round trip.
#define LEAST_OVERLAPPED (256 * KIB)

typedef struct {
    Pulling *pulling;
    Stream stream;
    Retries retries;
    bool found_untried; // rows of an earlier session
    Jobs jobs;

    Arena catalog_arena;
    Wire__Catalog *catalog;
    bool settled;
    int64_t settle_due; // while a table is refused

    bool asked; // a pull is open
    bool ahead; // it was sent before the last transaction, for the next
    Retry link_retry;
    bool plans_wanted;
    bool listing_wanted;
    bool paused;
    uint64_t takings_id;
    uint64_t tables_digest; // of the takings that were sent last
} Session;

static Error *describe(Session *session) {
    arena_free(&session->catalog_arena);
    session->settled = false;
    return hub_describe(session->pulling->link, session->pulling->name, &session->catalog_arena,
                        &session->catalog);
}

// A table is detached for the time being when it has to start over.
static bool has_tables_to_adopt(const Stream *stream, const Wire__Catalog *catalog) {
    for (size_t i = 0; i < catalog->n_offers; i++) {
        const Table *table = stream_find(stream, catalog->offers[i]->table->id);
        if (table && table->state.phase == PHASE_DETACHED && table->mapping->taken &&
            !table->refusal)
            return true;
    }
    return false;
}

static Error *settle(Session *session) {
    Stream *stream = &session->stream;
    if (stream->takings_changed && has_tables_to_adopt(stream, session->catalog))
        session->settled = false;
    if (stream->position.number < session->catalog->changed_in ||
        (session->settled &&
         (clock_steady() < session->settle_due || transfer_is_open(&session->pulling->transfer))))
        return NULL;
    TRY(adoption_settle(stream, session->catalog));
    stream->takings_changed |= !session->settled;
    session->settled = true;
    session->settle_due = INT64_MAX;
    for (size_t i = 0; i < stream->tables.count; i++) {
        if (stream->tables.items[i]->refusal)
            session->settle_due = clock_steady() + REFUSAL_INTERVAL;
    }
    return NULL;
}

static Error *send_pull(Pulling *pulling, Wire__Pull *pull, Arena *arena, ProblemList problems) {
    if (pulling->retry.error)
        VECTOR_ADD(arena, problems, wire_problem(arena, pulling->retry.error, NULL));
    pull->stream = (Wire__StreamName *)pulling->name;
    pull->problems = problems.items;
    pull->n_problems = problems.count;
    Wire__Request request = WIRE__REQUEST__INIT;
    request.body_case = WIRE__REQUEST__BODY_PULL;
    request.pull = pull;
    return link_send(pulling->link, &request);
}

static uint64_t digest_tables(const Stream *stream) {
    uint64_t digest = 0;
    for (size_t i = 0; i < stream->tables.count; i++) {
        const Table *table = stream->tables.items[i];
        digest ^= table->state.phase == PHASE_DETACHED ? 0 : table->id;
    }
    return digest;
}

// What a delivery from this position on depends on.
static uint64_t terms_at(const Session *session, const Wire__Position *position) {
    const Stream *stream = &session->stream;
    uint64_t terms[] = {position->number, position->id, session->catalog->version,
                        stream->takings_changed ? digest_tables(stream) : session->tables_digest};
    return XXH3_64bits(terms, sizeof terms);
}

static Wire__Schedule *tell_schedule(Pulling *pulling, Arena *arena) {
    if (pulling->schedule.kind == SCHEDULE_REAL_TIME)
        return NULL;
    schedule_advance(&pulling->schedule, clock_wall());
    Wire__Schedule *schedule = wire_new(arena, &wire__schedule__descriptor);
    schedule->text = (char *)pulling->schedule_text;
    schedule->last_at = pulling->schedule.last_at;
    schedule->next_at = pulling->schedule.next_at;
    return schedule;
}

// With `after`, it asks for the transaction that follows the one in hand.
static Error *ask(Session *session, Wire__Position *after) {
    Stream *stream = &session->stream;
    Pulling *pulling = session->pulling;
    bool awaited = jobs_await_listing(&session->jobs, stream, &session->retries);
    TRY(listing_step(stream, pulling->link, awaited || session->listing_wanted));
    SCOPED_ARENA(arena);
    Wire__Pull pull = WIRE__PULL__INIT;
    if (session->plans_wanted)
        TRY(report_plans(stream, &arena, &pull.plans));
    if (stream->takings_changed) {
        pull.takings = report_takings(stream, &arena);
        pull.takings->settled = session->settled;
        session->takings_id = random_id();
        session->tables_digest = digest_tables(stream);
        stream->takings_changed = false;
    }
    pull.after = after;
    pull.max_size = BATCH_SIZE;
    if (after)
        pulling->transfer.terms = terms_at(session, after);
    else
        transfer_resume(&pulling->transfer, terms_at(session, &stream->position), &pull);
    pull.max_bytes = (uint32_t)link_portion(pulling->link);
    pull.position = &stream->position;
    pull.catalog = session->catalog->version;
    pull.takings_id = session->takings_id;
    pull.schedule = tell_schedule(pulling, &arena);
    pull.parked = stream_parked(stream);
    pull.unlisted_from = listing_first_unlisted(stream);
    jobs_report(&session->jobs, stream, &arena, &pull);
    ProblemList problems = {0};
    report_problems(stream, &arena, &problems);
    session->asked = true;
    session->ahead = after != NULL;
    session->plans_wanted = false;
    return send_pull(pulling, &pull, &arena, problems);
}

// The takings change with each scan's beginning and end, which must not waste what was fetched.
static bool must_ask(const Session *session) {
    if (session->asked && session->ahead)
        return terms_at(session, &session->stream.position) != session->pulling->transfer.terms;
    return !session->asked || session->stream.takings_changed;
}

static Error *take_cuts(Session *session, const Wire__Delivery *delivery) {
    Pulling *pulling = session->pulling;
    Transfer *transfer = &pulling->transfer;
    TRY(transfer_take(transfer, delivery));
    if (transfer_is_open(transfer))
        return NULL;
    if (delivery->through->number == session->stream.position.number)
        return stream_confirm(&session->stream);
    if (delivery->behind && changes_size(transfer->changes) >= LEAST_OVERLAPPED &&
        !link_is_throttled(pulling->link))
        TRY(ask(session, delivery->through));
    lender_foresee(pulling->lender, delivery);
    TRY(apply_delivery(&session->stream, delivery, transfer->changes));
    lender_note(pulling->lender, &session->stream, delivery, transfer->changes);
    transfer_reset(transfer, transfer->terms);
    return NULL;
}

static Error *take_delivery(Session *session, const Wire__Delivery *delivery) {
    switch (delivery->status) {
    case WIRE__DELIVERY__STATUS__CATALOG_CHANGED:
        TRY(describe(session));
        return adoption_review(&session->stream, session->catalog);
    case WIRE__DELIVERY__STATUS__TAKINGS_UNKNOWN:
        session->stream.takings_changed = true;
        return NULL;
    default:
        break;
    }
    if (!delivery->through)
        return error_new(ERROR_BUG, "the hub sent a delivery without a position");
    if (delivery->status == WIRE__DELIVERY__STATUS__LOST) {
        session->settled = false;
        return shake_after_gap(&session->stream, delivery->through);
    }
    session->plans_wanted = delivery->wants_plans;
    session->listing_wanted = delivery->wants_listing;
    session->paused = delivery->paused;
    TRY(jobs_take(&session->jobs, &session->stream, &session->retries, delivery));
    TRY(take_cuts(session, delivery));
    if (transfer_is_open(&session->pulling->transfer))
        return NULL;
    retry_succeeded(&session->pulling->retry);
    lender_set_flow(session->pulling->lender, delivery->behind ? FLOW_BEHIND : FLOW_CURRENT);
    return NULL;
}

// In the middle of a transfer a lost link does not end the session: starting a new one could take
// longer than the next link lasts.
static Error *receive(Session *session, int64_t patience, Arena *arena, Wire__Reply **reply) {
    Pulling *pulling = session->pulling;
    Error *error = link_receive(pulling->link, patience, WIRE__REPLY__BODY_DELIVERY, arena, reply);
    session->asked = !error && !*reply;
    if (!error && *reply)
        retry_succeeded(&session->link_retry);
    if (!error || error->class != ERROR_RETRY || !transfer_is_open(&pulling->transfer))
        return error;
    *reply = NULL;
    return stop_sleep(retry_failed(&session->link_retry, error)) ? NULL : stop_error();
}

static Error *turn(Session *session) {
    TRY(settle(session));
    if (session->stream.put_off && session->takings_id) { // after the first pull
        retries_catch_up(&session->retries, &session->stream, session->found_untried);
        session->found_untried = false;
    }
    if (session->paused && !retries_are_urgent(&session->retries))
        session->retries.due = clock_steady() + WIRE_HOLD_MS * MILLISECOND;
    TRY(retries_step(&session->retries, &session->stream));
    TRY(sweep_step(&session->stream));
    if (must_ask(session))
        TRY(ask(session, NULL));
    SCOPED_ARENA(arena);
    Wire__Reply *reply = NULL;
    // While a retry is a job, the hub answers at once, and its pages take turns with deliveries.
    int64_t until_retry = session->retries.ordered ? WIRE_HOLD_MS * MILLISECOND
                                                   : MAX(session->retries.due - clock_steady(), 0);
    int64_t patience = MIN(until_retry, sweep_patience(&session->stream));
    lender_let_go(session->pulling->lender, &session->stream);
    Error *error = receive(session, patience, &arena, &reply);
    TRY(error_first(error, lender_take_back(session->pulling->lender)));
    return reply ? take_delivery(session, reply->delivery) : NULL;
}

static Error *run(Session *session) {
    Pulling *pulling = session->pulling;
    TRY(describe(session));
    TRY(stream_open(&session->stream, pulling->agent, pulling->name, session->catalog->head));
    TRY(adoption_review(&session->stream, session->catalog));
    TRY(flood_find_untried(&session->stream));
    session->found_untried = session->stream.put_off;
    listing_note(&session->stream, 1);
    // A pull comes first: it may bring the job that mends what would stop a retry.
    session->retries.due = clock_steady() + WIRE_HOLD_MS * MILLISECOND;
    while (!pulling->dismissed && !session->stream.worn)
        TRY(turn(session));
    return NULL;
}

Error *session_run(Pulling *pulling) {
    Session session = {.pulling = pulling};
    Error *error = run(&session);
    lender_close(pulling->lender, error);
    retries_free(&session.retries);
    retry_free(&session.link_retry);
    stream_close(&session.stream);
    arena_free(&session.catalog_arena);
    jobs_free(&session.jobs);
    return error;
}

Error *session_report_stall(Pulling *pulling) {
    SCOPED_ARENA(arena);
    Wire__Pull pull = WIRE__PULL__INIT;
    pull.stalled = true;
    return send_pull(pulling, &pull, &arena, (ProblemList){0});
}
