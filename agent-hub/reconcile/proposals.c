// Starts the jobs that agents call for: a target by its schedules, a source by a suspicion.
#include "agent-hub/reconcile/draft.h"
#include "agent-hub/reconcile/services.h"
#include "common/log.h"

#include <inttypes.h>
#include <xxhash.h>

// Of the jobs of one agent that the hub holds, ended ones included.
#define MOST_PROPOSED 1000
#define MOST_PROPOSED_TABLES 50000
#define LARGEST_ORDER (16 * KIB)

static Error *propose(Hub *hub, Call *call) {
    const Wire__Propose *proposal = call->request->propose;
    if (!proposal->order || proposal->n_tables == 0)
        return error_new(ERROR_BUG, "a proposal needs an order and tables");
    if (wire__order__get_packed_size(proposal->order) > LARGEST_ORDER ||
        proposal->n_tables > MOST_PROPOSED_TABLES)
        return error_new(ERROR_OPERATOR,
                         "a scheduled job can have at most %d tables and %zu kB of options",
                         MOST_PROPOSED_TABLES, LARGEST_ORDER / KIB);
    if (hub->overfull)
        return hub_overfull_error();
    uint64_t identity[] = {call->agent->id, proposal->schedule, proposal->job};
    uint64_t id = XXH3_64bits(identity, sizeof identity) % JOB_IDS + 1;
    const Saved__Schedule *past = agent_schedule(call->agent, proposal->schedule);
    if (past && past->job == id)
        return NULL;
    size_t held = 0;
    size_t tables = 0;
    FOR_EACH (job, hub->model.jobs) {
        const Saved__Job *other = job->saved;
        bool own = other->proposer == call->agent->id;
        if (other->id == id || (own && !other->ended_at && other->schedule == proposal->schedule))
            return NULL;
        held += own;
        for (size_t i = 0; own && i < other->n_tasks; i++)
            tables += other->tasks[i]->n_items;
    }
    if (held >= MOST_PROPOSED || tables >= MOST_PROPOSED_TABLES)
        return error_hint(
            error_new(ERROR_OPERATOR,
                      "the hub holds %zu scheduled jobs of %s already, for %zu tables", held,
                      call->agent->name, tables),
            "use fewer or slower schedules");
    if (proposal->n_cycle > 0)
        proposal->order->pattern = proposal->cycle[(past ? past->runs : 0) % proposal->n_cycle];
    proposal->order->lists_keys = false;
    Wish wish = {proposal->order, proposal->tables, proposal->n_tables, call->agent,
                 .proposed = true};
    Saved__Job *saved = NULL;
    TRY(draft_job(&hub->model, &wish, &call->arena, &saved));
    if (proposal->missed && !past)
        return NULL;
    agent_note_run(call->agent, proposal->schedule, id);
    agent_save(call->agent, hub->store);
    saved->id = id;
    saved->proposer = call->agent->id;
    saved->schedule = proposal->schedule;
    model_add_job(&hub->model, job_new(saved), hub->store);
    return NULL;
}

static Error *take_propose(Hub *hub, Call *call) {
    TRY(propose(hub, call));
    call_reply_done(call);
    return NULL;
}

// A table that no target takes needs no verify.
static Error *suspect(Hub *hub, Call *call) {
    const Wire__Suspect *suspicion = call->request->suspect;
    const Stream *stream = model_stream_named(&hub->model, call->agent, suspicion->group);
    const Table *table = stream ? catalog_find(&stream->catalog, suspicion->table) : NULL;
    uint64_t identity[] = {call->agent->id, suspicion->job};
    uint64_t id = XXH3_64bits(identity, sizeof identity) % JOB_IDS + 1;
    size_t running = 0;
    FOR_EACH (job, hub->model.jobs) {
        if (job->saved->id == id)
            return NULL;
        running += job->saved->proposer == call->agent->id && !job->saved->ended_at;
    }
    if (running >= MOST_PROPOSED)
        return error_hint(error_new(ERROR_OPERATOR, "the hub runs %d verifies for %s already",
                                    MOST_PROPOSED, call->agent->name),
                          "start or remove the targets that they wait for");
    if (!table)
        return NULL;
    char *name = (char *)table_name_text(&call->arena, stream_table_name(stream, table));
    Wish wish = {wire_new(&call->arena, &wire__order__descriptor), &name, .table_count = 1};
    Saved__Job *saved = NULL;
    Error *untaken = draft_job(&hub->model, &wish, &call->arena, &saved);
    if (untaken) {
        error_free(untaken);
        return NULL;
    }
    saved->id = id;
    saved->proposer = call->agent->id;
    model_add_job(&hub->model, job_new(saved), hub->store);
    log_warning("job %" PRIu64 " verifies %s, whose row count changed by %" PRId64
                " without an audit",
                id, name, suspicion->rows);
    return NULL;
}

static Error *take_suspect(Hub *hub, Call *call) {
    TRY(suspect(hub, call));
    call_reply_done(call);
    return NULL;
}

const Service PROPOSE_SERVICE = {.take = take_propose};
const Service SUSPECT_SERVICE = {.take = take_suspect};
