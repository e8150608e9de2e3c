// Starts, watches and cancels jobs.
#include "agent-hub/admin/commands.h"
#include "agent-hub/admin/job_status.h"
#include "agent-hub/admin/selection.h"
#include "agent-hub/reconcile/draft.h"
#include "agent-hub/reconcile/evidence.h"
#include "agent-hub/reconcile/order.h"
#include "common/clock.h"
#include "common/log.h"

#include <inttypes.h>

#define MOST_RUNNING 100

typedef struct {
    const Wire__StartJob *request;
    Arena *arena;
    Pattern *patterns;
    bool *matched; // by pattern
    VECTOR(Saved__Task *) tasks;
} Draft;

static Error *choose_target(const Model *model, const Wire__StartJob *request, Agent **target) {
    TRY(select_admitted_target(model, request->target, target));
    size_t count = 0;
    Agent *only = NULL;
    FOR_EACH (agent, model->agents) {
        if (agent->role == ROLE_TARGET && !agent->revoked && count++ == 0)
            only = agent;
    }
    if (count > 1 && !*target && !request->all_targets)
        return error_hint(error_new(ERROR_USAGE, "there are %zu targets", count),
                          "choose one with --target NAME, or add --all-targets");
    if (request->order && !*target && !request->all_targets)
        *target = only;
    return NULL;
}

// Until the target has said what it takes, all that it may take counts.
static void add_task(Draft *draft, const Follower *follower) {
    const Stream *stream = follower->stream;
    Saved__Task *task = wire_new(draft->arena, &saved__task__descriptor);
    task->stream = stream->id;
    task->target = follower->target->id;
    task->tables = ARENA_NEW(draft->arena, uint64_t, stream->catalog.order.count);
    FOR_EACH (table, stream->catalog.order) {
        bool named = false;
        for (size_t i = 0; i < draft->request->n_tables && follower_may_take(follower, table);
             i++) {
            if (pattern_matches(&draft->patterns[i], stream_table_name(stream, table)))
                named = draft->matched[i] = true;
        }
        if (named)
            task->tables[task->n_tables++] = table->id;
    }
    if (task->n_tables > 0 || draft->request->n_tables == 0)
        VECTOR_ADD(draft->arena, draft->tasks, task);
}

static Error *list_tasks(const Model *model, Draft *draft) {
    const Wire__StartJob *request = draft->request;
    Agent *target = NULL;
    TRY(choose_target(model, request, &target));
    draft->patterns = ARENA_NEW(draft->arena, Pattern, request->n_tables);
    draft->matched = ARENA_NEW(draft->arena, bool, request->n_tables);
    for (size_t i = 0; i < request->n_tables; i++)
        TRY(pattern_parse(draft->arena, request->tables[i], &draft->patterns[i]));
    FOR_EACH (stream, model->streams) {
        FOR_EACH (follower, stream->followers) {
            if (follower_is_offered(follower) &&
                (request->retry || request->discard || stream_is_active(stream)) &&
                (target ? follower->target == target : !follower->target->revoked))
                add_task(draft, follower);
        }
    }
    const char *among =
        arena_format(draft->arena, "that %s takes", target ? target->name : "a target");
    for (size_t i = 0; i < request->n_tables; i++) {
        if (!draft->matched[i])
            return select_no_table(model, &draft->patterns[i], among);
    }
    if (draft->tasks.count == 0)
        return error_hint(error_new(ERROR_OPERATOR, "there is no table %s", among),
                          "`rowcast status` shows the sources and grants");
    return NULL;
}

static Error *draft_discard(const Wire__StartJob *request, Arena *arena, Saved__Job *job) {
    job->kind = WIRE__JOB__KIND__DISCARD;
    for (size_t i = 0; request->n_keys > 0 && i < job->n_tasks; i++) {
        if (job->tasks[i]->n_tables != 1)
            return error_hint(error_new(ERROR_USAGE, "--key needs one table"), "name it");
    }
    Wire__Order typed = WIRE__ORDER__INIT;
    typed.keys = request->keys;
    typed.n_keys = request->n_keys;
    SCOPED_BUFFER(keys);
    TRY(order_parse_keys(&typed, 0, NULL, &keys));
    job->keys = wire_bytes((Span){arena_copy(arena, buffer_text(&keys), keys.size), keys.size});
    return NULL;
}

static Error *draft_replay(const Model *model, const Wire__StartJob *request, Arena *arena,
                           Saved__Job **job) {
    Draft draft = {.request = request, .arena = arena};
    TRY(list_tasks(model, &draft));
    *job = wire_new(arena, &saved__job__descriptor);
    (*job)->kind = request->retry ? WIRE__JOB__KIND__RETRY : WIRE__JOB__KIND__SHAKE;
    (*job)->started_at = clock_wall();
    (*job)->tasks = draft.tasks.items;
    (*job)->n_tasks = draft.tasks.count;
    return request->discard ? draft_discard(request, arena, *job) : NULL;
}

static Error *draft_order(const Model *model, const Wire__StartJob *request, Arena *arena,
                          Saved__Job **job) {
    Wire__Order *order = request->order;
    Agent *target = NULL;
    TRY(order->repairs && !order->dry_run ? choose_target(model, request, &target)
                                          : select_target(model, request->target, &target));
    Wish wish = {order, request->tables, request->n_tables, .target = target};
    return draft_job(model, &wish, arena, job);
}

static Error *start_job(Hub *hub, Call *call, Job **job) {
    const Wire__StartJob *request = call->request->admin->start_job;
    if (request->id == 0 || request->id > INT64_MAX)
        return error_new(ERROR_BUG, "a job needs an id from 1 to 2^63 - 1");
    size_t running = 0;
    FOR_EACH (other, hub->model.jobs)
        running += !other->saved->ended_at && !other->saved->proposer;
    if (running >= MOST_RUNNING)
        return error_hint(error_new(ERROR_OPERATOR, "%d jobs are running already", MOST_RUNNING),
                          "`rowcast jobs` shows what they wait for, and `rowcast cancel` ends one");
    Saved__Job *saved = NULL;
    TRY((request->order ? draft_order : draft_replay)(&hub->model, request, &call->arena, &saved));
    saved->id = request->id;
    saved->force = request->force;
    saved->rewrite = request->rewrite;
    *job = job_new(saved);
    model_add_job(&hub->model, *job, hub->store);
    log_info("started job %" PRIu64 ", a %s%s", saved->id, saved->force ? "forced " : "",
             job_kind(*job));
    return NULL;
}

Error *take_start_job(Hub *hub, Call *call) {
    Job *job = model_job(&hub->model, call->request->admin->start_job->id);
    if (!job)
        TRY(start_job(hub, call, &job));
    admin_reply(call, status_of_job(&hub->model, job), NULL);
    return NULL;
}

Error *answer_watch_job(Hub *hub, Call *call) {
    Job *job = NULL;
    TRY(select_job(&hub->model, call->request->admin->watch_job->id, &job));
    Wire__Cursor more = WIRE__CURSOR__INIT;
    if (job->saved->ended_at || call->overdue)
        admin_reply(call, status_of_job(&hub->model, job), job->saved->ended_at ? NULL : &more);
    return NULL;
}

Error *answer_jobs(Hub *hub, Call *call) {
    admin_reply(call, status_of_jobs(&hub->model), NULL);
    return NULL;
}

static Error *cancel_items(Hub *hub, Assignment *assignment, Arena *arena) {
    Wire__Problem *problem = problem_of(arena, error_new(ERROR_OPERATOR, CANCELLED_MESSAGE));
    for (uint32_t i = 0; i < assignment->task->n_items; i++) {
        if (assignment_has_open(assignment, i))
            TRY(evidence_close(hub, assignment, i, SAVED__OUTCOME__STATE__CANCELLED, problem));
    }
    return NULL;
}

// A table that is half shaken is no state to stay in, so a target finishes what it has taken.
static void cancel_task(Hub *hub, Job *job, Saved__Task *task) {
    if (task->state == SAVED__TASK__STATE__TAKEN)
        job_abandon(job, task, SAVED__TASK__STATE__CANCELLED,
                    "the target had begun the shake, and finishes it", hub->store);
    else
        job_set_state(job, task, SAVED__TASK__STATE__CANCELLED, hub->store);
}

// A job that has ended stays as it is, so the request may be repeated.
Error *take_cancel(Hub *hub, Call *call) {
    Job *job = NULL;
    TRY(select_job(&hub->model, call->request->admin->cancel->id, &job));
    if (!job->saved->ended_at)
        log_info("cancelled job %" PRIu64 ", a %s", job->saved->id, job_kind(job));
    FOR_EACH (assignment, job->assignments)
        TRY(cancel_items(hub, assignment, &call->arena));
    for (size_t i = 0; i < job->saved->n_tasks; i++) {
        if (task_is_open(job->saved->tasks[i]))
            cancel_task(hub, job, job->saved->tasks[i]);
    }
    admin_reply(call, status_of_job(&hub->model, job), NULL);
    return NULL;
}
