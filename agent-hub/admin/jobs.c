// Starts and watches shakes and retries.
#include "agent-hub/admin/commands.h"
#include "agent-hub/admin/selection.h"
#include "agent-hub/admin/status.h"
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
    TRY(select_target(model, request->target, target));
    if (*target && (*target)->revoked)
        return error_new(ERROR_OPERATOR, "the target %s is revoked", (*target)->name);
    size_t count = 0;
    FOR_EACH (agent, model->agents)
        count += agent->role == ROLE_TARGET && !agent->revoked;
    if (count > 1 && !*target && !request->all_targets)
        return error_hint(error_new(ERROR_USAGE, "there are %zu targets", count),
                          "choose one with --target NAME, or add --all-targets");
    return NULL;
}

// Until the target has said what it takes, all that it may take counts.
static bool may_take(const Follower *follower, const Table *table) {
    const Claim *claim = follower_claim(follower, table);
    return claim->granted && !table->shape->removed &&
           (claim->taken || claim->failed || !follower_is_settled(follower));
}

static void add_task(Draft *draft, const Follower *follower) {
    const Stream *stream = follower->stream;
    Saved__Task *task = wire_new(draft->arena, &saved__task__descriptor);
    task->stream = stream->id;
    task->target = follower->target->id;
    task->tables = ARENA_NEW(draft->arena, uint64_t, stream->catalog.order.count);
    FOR_EACH (table, stream->catalog.order) {
        bool named = false;
        for (size_t i = 0; i < draft->request->n_tables && may_take(follower, table); i++) {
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
            if (follower_is_offered(follower) && (request->retry || stream_is_active(stream)) &&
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

static Error *start_job(Hub *hub, Call *call, Job **job) {
    const Wire__StartJob *request = call->request->admin->start_job;
    if (request->id == 0 || request->id > INT64_MAX)
        return error_new(ERROR_BUG, "a job needs an id from 1 to 2^63 - 1");
    size_t running = 0;
    FOR_EACH (other, hub->model.jobs)
        running += !other->saved->ended_at;
    if (running >= MOST_RUNNING)
        return error_hint(error_new(ERROR_OPERATOR, "%d jobs are running already", MOST_RUNNING),
                          "`rowcast status` shows what they wait for");
    Draft draft = {.request = request, .arena = &call->arena};
    TRY(list_tasks(&hub->model, &draft));
    Saved__Job saved = SAVED__JOB__INIT;
    saved.id = request->id;
    saved.kind = request->retry ? WIRE__JOB__KIND__RETRY : WIRE__JOB__KIND__SHAKE;
    saved.force = request->force;
    saved.started_at = clock_wall();
    saved.tasks = draft.tasks.items;
    saved.n_tasks = draft.tasks.count;
    *job = job_new(&saved);
    VECTOR_ADD(&hub->model.arena, hub->model.jobs, *job);
    job_save(*job, hub->store);
    log_info("started job %" PRIu64 ", a %s%s", saved.id, saved.force ? "forced " : "",
             request->retry ? "retry" : "shake");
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
    uint64_t id = call->request->admin->watch_job->id;
    const Job *job = model_job(&hub->model, id);
    if (!job)
        return error_new(ERROR_OPERATOR, "the hub no longer has job %" PRIu64, id);
    Wire__Cursor more = WIRE__CURSOR__INIT;
    if (job->saved->ended_at || call->overdue)
        admin_reply(call, status_of_job(&hub->model, job), job->saved->ended_at ? NULL : &more);
    return NULL;
}
