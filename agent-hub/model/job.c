#include "agent-hub/model/job.h"

#include "common/clock.h"

#include <stdlib.h>

Job *job_new(const Saved__Job *saved) {
    Job *job = memory_new(sizeof *job);
    job->saved = wire_copy(&job->arena, &saved->base);
    for (size_t i = 0; saved->order && i < saved->n_tasks; i++)
        VECTOR_ADD(&job->arena, job->assignments, assignment_new(job, job->saved->tasks[i]));
    return job;
}

void job_free(Job *job) {
    FOR_EACH (assignment, job->assignments)
        assignment_free(assignment);
    arena_free(&job->arena);
    free(job);
}

static RecordKey job_key(const Job *job) {
    return (RecordKey){RECORD_JOB, 0, job->saved->id};
}

void job_save(const Job *job, Store *store) {
    store_put_record(store, job_key(job), &job->saved->base);
}

void job_drop(const Job *job, Store *store) {
    FOR_EACH (assignment, job->assignments)
        store_drop_task(store, assignment->task->id);
    store_drop_record(store, job_key(job));
}

const char *job_kind(const Job *job) {
    const Saved__Job *saved = job->saved;
    if (saved->order)
        return saved->order->repairs ? "reconcile" : "verify";
    if (saved->kind == WIRE__JOB__KIND__DISCARD)
        return "discard";
    return saved->kind == WIRE__JOB__KIND__SHAKE ? "shake" : "retry";
}

bool task_is_open(const Saved__Task *task) {
    return task->state == SAVED__TASK__STATE__WAITING || task->state == SAVED__TASK__STATE__TAKEN;
}

bool task_covers(const Saved__Task *task, const Table *table) {
    return task->n_tables == 0 || ids_contain(task->tables, task->n_tables, table->id);
}

Saved__Task *job_open_task(const Job *job, const Follower *follower) {
    if (job->saved->ended_at || job->saved->order)
        return NULL;
    for (size_t i = 0; i < job->saved->n_tasks; i++) {
        Saved__Task *task = job->saved->tasks[i];
        if (task->target == follower->target->id && task->stream == follower->stream->id)
            return task_is_open(task) ? task : NULL;
    }
    return NULL;
}

void job_set_state(Job *job, Saved__Task *task, Saved__Task__State state, Store *store) {
    task->state = state;
    bool open = false;
    for (size_t i = 0; i < job->saved->n_tasks; i++)
        open = open || task_is_open(job->saved->tasks[i]);
    if (!open)
        job->saved->ended_at = clock_wall();
    job_save(job, store);
}

Wire__Problem *job_refusal(Arena *arena, const Follower *follower, const Table *table) {
    const Wire__Table *shape = table->shape;
    const char *name = table_name_text(arena, (TableName){NULL, shape->schema, shape->name});
    const char *unquoted = arena_format(arena, "%s.%s", shape->schema, shape->name);
    for (size_t i = 0; i < follower->problems.count; i++) {
        const Wire__Problem *problem = follower->problems.items[i];
        if (strcmp(problem->table, name) == 0 || strcmp(problem->table, unquoted) == 0)
            return wire_copy(arena, &problem->base);
    }
    Error *error = error_hint(error_new(ERROR_OPERATOR, "the target refuses table %s", name),
                              "see `rowcast status` and the target's log");
    Wire__Problem *problem = wire_problem(arena, error, name);
    error_free(error);
    return problem;
}

static void review_shake(Job *job, Saved__Task *task, const Follower *follower, Store *store) {
    const Catalog *catalog = &follower->stream->catalog;
    FOR_EACH (table, catalog->tables) {
        if (claim_is_pending(follower_claim(follower, table)) && task_covers(task, table))
            return;
    }
    task->problems = ARENA_NEW(&job->arena, Wire__Problem *, follower->failed);
    FOR_EACH (table, catalog->order) {
        const Claim *claim = follower_claim(follower, table);
        if (claim->granted && claim->failed && task_covers(task, table))
            task->problems[task->n_problems++] = job_refusal(&job->arena, follower, table);
    }
    job_set_state(job, task,
                  task->n_problems ? SAVED__TASK__STATE__FAILED : SAVED__TASK__STATE__DONE, store);
}

void job_review(Job *job, const Follower *follower, const Wire__Pull *pull, Store *store) {
    Saved__Task *task = job_open_task(job, follower);
    if (!task)
        return;
    bool shake = job->saved->kind == WIRE__JOB__KIND__SHAKE;
    if (task->state == SAVED__TASK__STATE__WAITING &&
        ids_contain(pull->jobs_taken, pull->n_jobs_taken, job->saved->id))
        job_set_state(job, task, shake ? SAVED__TASK__STATE__TAKEN : SAVED__TASK__STATE__DONE,
                      store);
    if (task->state == SAVED__TASK__STATE__TAKEN && follower_is_settled(follower))
        review_shake(job, task, follower, store);
}

void job_abandon(Job *job, Saved__Task *task, Saved__Task__State state, const char *reason,
                 Store *store) {
    task->problems = ARENA_NEW(&job->arena, Wire__Problem *, 1);
    task->problems[0] = problem_of(&job->arena, error_new(ERROR_OPERATOR, "%s", reason));
    task->n_problems = 1;
    job_set_state(job, task, state, store);
}
