#include "agent-target/session.h"

#include "agent-target/adoption.h"
#include "agent-target/apply.h"
#include "agent-target/report.h"
#include "agent-target/retries.h"
#include "agent-target/shake.h"
#include "common/clock.h"
#include "common/log.h"
#include "common/random.h"

#include <inttypes.h>
#include <xxhash.h>

#define REFUSAL_INTERVAL SECOND
// A longer listing of parked rows gets at most a tenth of the time.
#define LONGEST_PROMPT_LISTING 1000

typedef struct {
    Pulling *pulling;
    Stream stream;
    Retries retries;

    Arena catalog_arena;
    Wire__Catalog *catalog;
    bool settled;
    int64_t settle_due; // while a table is refused
    int64_t listing_due;
    uint64_t parked; // as last logged

    bool asked; // a pull is open
    uint64_t takings_id;
    uint64_t tables_digest;
    Arena job_arena;
    VECTOR(uint64_t) jobs_taken;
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
         (clock_steady() < session->settle_due || session->pulling->next_chunk)))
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

static Error *list_parked(Session *session) {
    int64_t start = clock_steady();
    if (!session->stream.parked_changed)
        return NULL;
    uint64_t parked = stream_parked(&session->stream);
    if (parked > 0 && session->parked == 0)
        log_warning("%" PRIu64 " rows are parked; `rowcast parked` says why", parked);
    if (parked == 0 && session->parked > 0)
        log_info("no rows are parked any more");
    session->parked = parked;
    if (parked > LONGEST_PROMPT_LISTING && start < session->listing_due)
        return NULL;
    TRY(report_parked(&session->stream, session->pulling->link));
    session->listing_due = start + 10 * (clock_steady() - start);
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

static void check_terms(Session *session) {
    Pulling *pulling = session->pulling;
    uint64_t terms[] = {session->stream.position.number, session->stream.position.id,
                        session->catalog->version, session->tables_digest};
    uint64_t digest = XXH3_64bits(terms, sizeof terms);
    if (digest != pulling->terms || pulling->next_chunk == 0) {
        changes_clear(pulling->changes);
        pulling->next_chunk = 0;
    }
    pulling->terms = digest;
}

static Error *ask(Session *session) {
    Stream *stream = &session->stream;
    TRY(list_parked(session));
    SCOPED_ARENA(arena);
    Wire__Pull pull = WIRE__PULL__INIT;
    if (stream->takings_changed) {
        pull.takings = report_takings(stream, &arena);
        pull.takings->settled = session->settled;
        session->takings_id = random_id();
        session->tables_digest = 0;
        for (size_t i = 0; i < pull.takings->n_tables; i++)
            session->tables_digest ^= pull.takings->tables[i];
        stream->takings_changed = false;
    }
    check_terms(session);
    pull.position = &stream->position;
    pull.catalog = session->catalog->version;
    pull.takings_id = session->takings_id;
    pull.next_chunk = session->pulling->next_chunk;
    pull.max_size = BATCH_SIZE;
    pull.parked = session->parked;
    pull.jobs_taken = session->jobs_taken.items;
    pull.n_jobs_taken = session->jobs_taken.count;
    ProblemList problems = {0};
    report_problems(stream, &arena, &problems);
    session->asked = true;
    return send_pull(session->pulling, &pull, &arena, problems);
}

static Error *take_job(Session *session, const Wire__Job *job) {
    Stream *stream = &session->stream;
    if (job->kind == WIRE__JOB__KIND__RETRY) {
        session->listing_due = 0;
        return retries_run(&session->retries, stream);
    }
    for (size_t i = 0; i < (job->n_tables ? job->n_tables : stream->tables.count); i++) {
        Table *table =
            job->n_tables ? stream_find(stream, job->tables[i]) : stream->tables.items[i];
        if (table)
            TRY(shake_request(stream, table, job->force));
    }
    return NULL;
}

// The hub repeats a job until a pull says that it was taken.
static Error *take_jobs(Session *session, const Wire__Delivery *delivery) {
    arena_free(&session->job_arena);
    session->jobs_taken.items = NULL;
    session->jobs_taken.count = session->jobs_taken.capacity = 0;
    for (size_t i = 0; i < delivery->n_jobs; i++) {
        TRY(take_job(session, delivery->jobs[i]));
        VECTOR_ADD(&session->job_arena, session->jobs_taken, delivery->jobs[i]->id);
    }
    return NULL;
}

static Error *take_cuts(Session *session, const Wire__Delivery *delivery) {
    Pulling *pulling = session->pulling;
    pulling->next_chunk = 0;
    for (size_t i = 0; i < delivery->n_chunks; i++)
        TRY(changes_add(pulling->changes, delivery->chunks[i]));
    pulling->next_chunk = delivery->next_chunk;
    if (delivery->next_chunk || delivery->through->number == session->stream.position.number)
        return NULL;
    return apply_delivery(&session->stream, delivery, pulling->changes);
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
    TRY(take_jobs(session, delivery));
    TRY(take_cuts(session, delivery));
    if (!delivery->next_chunk)
        retry_succeeded(&session->pulling->retry);
    return NULL;
}

static Error *turn(Session *session) {
    TRY(settle(session));
    TRY(retries_step(&session->retries, &session->stream));
    if (!session->asked || session->stream.takings_changed)
        TRY(ask(session));
    SCOPED_ARENA(arena);
    Wire__Reply *reply = NULL;
    int64_t patience = MAX(session->retries.due - clock_steady(), 0);
    TRY(link_receive(session->pulling->link, patience, WIRE__REPLY__BODY_DELIVERY, &arena, &reply));
    if (!reply)
        return NULL;
    session->asked = false;
    return take_delivery(session, reply->delivery);
}

static Error *run(Session *session) {
    Pulling *pulling = session->pulling;
    TRY(describe(session));
    TRY(stream_open(&session->stream, pulling->agent, pulling->name, session->catalog->head));
    TRY(adoption_review(&session->stream, session->catalog));
    // A pull comes first: it may bring the job that mends what would stop a retry.
    session->retries.due = clock_steady() + WIRE_HOLD_MS * MILLISECOND;
    while (!pulling->dismissed)
        TRY(turn(session));
    return NULL;
}

Error *session_run(Pulling *pulling) {
    Session session = {.pulling = pulling};
    Error *error = run(&session);
    retries_free(&session.retries);
    stream_close(&session.stream);
    arena_free(&session.catalog_arena);
    arena_free(&session.job_arena);
    return error;
}

Error *session_report_stall(Pulling *pulling) {
    SCOPED_ARENA(arena);
    Wire__Pull pull = WIRE__PULL__INIT;
    pull.stalled = true;
    return send_pull(pulling, &pull, &arena, (ProblemList){0});
}
