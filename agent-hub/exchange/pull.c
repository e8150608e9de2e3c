// Takes a target's reports, and decides when its pull is answered.
#include "agent-hub/exchange/delivery.h"
#include "agent-hub/exchange/quotas.h"
#include "agent-hub/exchange/scans.h"
#include "agent-hub/exchange/targets.h"
#include "agent-hub/model/rounds.h"
#include "common/fault.h"
#include "common/log.h"

#include <inttypes.h>

#define LARGEST_PLANS KIB // of one table

static Error *find_pull(Hub *hub, Call *call) {
    return offers_find(hub, call, call->request->pull->stream);
}

typedef enum {
    ON_CHAIN,
    DROPPED, // the hub no longer has that place, or the target does not know its own
    UNKNOWN, // a cut that the hub has lost, as by a restore
} Standing;

static Error *check_position(Hub *hub, const Follower *follower, const Wire__Position *position,
                             Saved__Mark *mark, Standing *standing) {
    const Stream *stream = follower->stream;
    *standing = position->number < stream->base.number || !position->id ? DROPPED : UNKNOWN;
    if (position->number < stream->base.number || position->number > stream->head.number)
        return NULL;
    Error *error = stream_read_mark(stream, hub->store, position->number, mark);
    if (error && error->class != ERROR_ROW)
        return error;
    if (error || mark->id == position->id)
        *standing = error ? DROPPED : ON_CHAIN;
    error_free(error);
    return NULL;
}

// A shake must not take rows away that only the target still has.
static Error *check_ahead(Follower *follower, const Wire__Pull *pull, Standing standing) {
    const Stream *stream = follower->stream;
    bool follows = !pull->takings || pull->takings->n_tables > pull->takings->n_wanted;
    follower->ahead = 0;
    if (standing != UNKNOWN || pull->position->number <= stream->vouched || !follows ||
        stream->retired)
        return NULL;
    if (!stream->opened)
        return error_hint(error_new(ERROR_RETRY,
                                    "the hub has lost changes that this target has, and waits to "
                                    "hear whether the source has them"),
                          "check that the agent of %s runs", stream->source->name);
    follower->ahead = pull->position->number;
    return error_hint(error_new(ERROR_OPERATOR,
                                "the stream is halted: this target has changes that neither the "
                                "hub nor the source knows, as when both were restored"),
                      "it may hold the only good copy; to make it follow the source, run "
                      "`rowcast resume %s --accept-rewind`",
                      stream->source->name);
}

static void mark_lost(Hub *hub, Follower *follower, uint64_t cut) {
    if (!follower->lost)
        log_warning("%s cannot go on from cut %" PRIu64 " of %s/%s, and gets a shake",
                    follower->target->name, cut, follower->stream->source->name,
                    follower->stream->group);
    follower->lost = true;
    hub->edition++;
}

static Error *take_report(Hub *hub, Follower *follower, const Wire__Pull *pull) {
    if (!pull->position || !pull->takings_id)
        return error_new(ERROR_BUG, "a pull needs a position and an id for its takings");
    Standing standing = ON_CHAIN;
    Standing in_hand = ON_CHAIN;
    Saved__Mark mark = SAVED__MARK__INIT;
    if (pull->after)
        TRY(check_position(hub, follower, pull->after, &mark, &in_hand));
    TRY(check_position(hub, follower, pull->position, &mark, &standing));
    TRY(check_ahead(follower, pull, standing));
    follower->pulls++;
    follower->barrier = hub->barrier;
    follower->catalog = pull->catalog;
    follower->unsaved |=
        follower->parked != pull->parked || follower->unlisted_from != pull->unlisted_from;
    follower->parked = pull->parked;
    follower->unlisted_from = pull->unlisted_from;
    rounds_follow(follower, pull->schedule);
    if (pull->plans) {
        buffer_free(&follower->plans);
        if (wire__plans__get_packed_size(pull->plans) <= follower->claim_count * LARGEST_PLANS)
            wire_pack(&follower->plans, &pull->plans->base);
        follower->plans_wanted = false;
    }
    if (pull->takings && follower_set_takings(follower, pull->takings, pull->takings_id))
        hub->rewired_at = hub->barrier;
    if (follower->takings_id != pull->takings_id)
        follower->takings_id = 0;
    if (standing != ON_CHAIN || in_hand != ON_CHAIN) {
        mark_lost(hub, follower, pull->position->number);
        return NULL;
    }
    follower_move(follower, pull->position);
    follower->position_rows = mark.rows;
    if (follower->takings_id)
        scans_release(follower);
    hub->edition += follower->stream->retired;
    return NULL;
}

static Error *take_pull(Hub *hub, Call *call) {
    const Wire__Pull *pull = call->request->pull;
    Follower *follower = call->follower;
    if (!pull->stalled)
        TRY(take_report(hub, follower, pull));
    call->ticket = follower->pulls;
    follower->stalled = pull->stalled;
    quota_set_problems(&hub->model, call->agent, &follower->problems, pull->problems,
                       pull->n_problems);
    FOR_EACH (job, hub->model.jobs)
        job_review(job, follower, pull, hub->store);
    return NULL;
}

static Wire__Job *offer_job(const Job *job, const Saved__Task *task, Arena *arena) {
    Wire__Job *offered = wire_new(arena, &wire__job__descriptor);
    offered->id = job->saved->id;
    offered->kind = job->saved->kind;
    offered->keys = job->saved->keys;
    offered->force = job->saved->force;
    offered->rewrite = job->saved->rewrite;
    offered->tables = task->tables;
    offered->n_tables = task->n_tables;
    return offered;
}

static void add_jobs(const Hub *hub, Call *call, Wire__Delivery *delivery) {
    VECTOR(Wire__Job *) jobs = {0};
    FOR_EACH (job, hub->model.jobs) {
        const Saved__Task *task = job_open_task(job, call->follower);
        if (task && task->state == SAVED__TASK__STATE__WAITING)
            VECTOR_ADD(&call->arena, jobs, offer_job(job, task, &call->arena));
    }
    delivery->jobs = jobs.items;
    delivery->n_jobs = jobs.count;
}

// Whether a `wait`, or the target's own catalog, needs it to move on although nothing is for it.
static bool is_awaited(const Follower *follower) {
    const Stream *stream = follower->stream;
    uint64_t needed = stream_is_active(stream) ? stream->answers[0].head : stream->head.number;
    return follower->position.number < MAX(needed, follower->changed_in);
}

static Wire__Delivery__Status status_of(const Follower *follower, const Wire__Pull *pull) {
    if (pull->stalled)
        return WIRE__DELIVERY__STATUS__OK;
    if (pull->catalog != follower->version)
        return WIRE__DELIVERY__STATUS__CATALOG_CHANGED;
    if (follower_is_lost(follower))
        return WIRE__DELIVERY__STATUS__LOST;
    return follower->takings_id ? WIRE__DELIVERY__STATUS__OK
                                : WIRE__DELIVERY__STATUS__TAKINGS_UNKNOWN;
}

static Error *add_cuts(Hub *hub, Call *call, Wire__Delivery *delivery, bool *due) {
    const Wire__Pull *pull = call->request->pull;
    Follower *follower = call->follower;
    delivery->wants_plans = follower->plans_wanted;
    delivery->wants_listing = !follower_has_listed(follower, follower->stream->answers[0].head);
    *due = *due || pull->after || delivery->wants_listing || follower->plans_wanted ||
           follower->barrier != hub->barrier;
    rounds_review(follower);
    if (!pull->next_chunk && rounds_withhold(&hub->model, follower, delivery->through->number))
        return NULL;
    *due = *due || is_awaited(follower);
    return delivery_fill(hub->store, follower, pull, &call->arena, delivery, due);
}

static Error *answer_pull(Hub *hub, Call *call) {
    const Wire__Pull *pull = call->request->pull;
    Follower *follower = call->follower;
    // The follower now describes the other pull, so rows picked for it could be the wrong ones.
    if (!pull->stalled && follower->pulls != call->ticket)
        return error_hint(
            error_new(ERROR_RETRY, "another agent pulls this stream as %s", call->agent->name),
            "enroll each target under a name of its own");
    Wire__Delivery delivery = WIRE__DELIVERY__INIT;
    delivery.status = status_of(follower, pull);
    delivery.paused = follower->paused;
    delivery.through = pull->after ? pull->after : pull->position;
    bool due = call->overdue || delivery.status != WIRE__DELIVERY__STATUS__OK;
    if (delivery.status == WIRE__DELIVERY__STATUS__OK) {
        add_jobs(hub, call, &delivery);
        due = due || delivery.n_jobs > 0;
        if (!pull->stalled)
            TRY(add_cuts(hub, call, &delivery, &due));
    }
    if (!due)
        return NULL;
    if (delivery.status == WIRE__DELIVERY__STATUS__LOST) {
        mark_lost(hub, follower, pull->position->number);
        delivery.through = mark_position(&call->arena, &call->stream->head);
    }
    call->reply.body_case = WIRE__REPLY__BODY_DELIVERY;
    call->reply.delivery = ARENA_NEW(&call->arena, Wire__Delivery, 1);
    *call->reply.delivery = delivery;
    call->silenced = delivery.n_chunks > 0 && fault_due("hub-drop-delivery");
    return NULL;
}

const Service PULL_SERVICE = {find_pull, take_pull, answer_pull};
