#include "agent-target/reconcile/task.h"

#include "agent-target/reconcile/aftermath.h"
#include "common/clock.h"
#include "common/log.h"
#include "common/retry.h"

#include <inttypes.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>

struct Task {
    Arena arena;
    Errand errand;
    Outcomes held; // whose final report waits for the task's end
    Stopper *stopper;
    pthread_t thread;
    bool started;
    atomic_bool ended;
};

static Error *attempt_until_decided(Errand *errand, Outcome *outcome) {
    SCOPED(retry_free) Retry retry = {0};
    for (;;) {
        outcome->attempt = reporter_begin(errand->reporter, outcome->item->number, retry.error);
        Error *error = attempt_run(errand, outcome->item, &outcome->repair, &outcome->refused);
        if (!error || error->class != ERROR_RETRY)
            return error;
        reporter_show(errand->reporter, "waiting to try again", 0, 0);
        if (!stop_sleep(retry_failed(&retry, error)))
            return stop_error();
    }
}

static Error *report_outcome(const Errand *errand, Outcome *outcome) {
    const Wire__Repair *repair = &outcome->repair;
    bool wrote = repair->inserted || repair->updated || repair->deleted;
    Wire__Report report = WIRE__REPORT__INIT;
    report.item = outcome->item->number;
    report.attempt = outcome->attempt;
    report.final = true;
    report.problem = outcome->problem;
    if (errand->assignment->order->repairs && (wrote || !outcome->problem))
        report.repair = &outcome->repair;
    if (wrote && !errand->assignment->order->dry_run)
        log_info("repaired %s: %" PRIu64 " rows inserted, %" PRIu64 " updated, %" PRIu64 " deleted",
                 outcome->item->name, repair->inserted, repair->updated, repair->deleted);
    return reporter_send(errand->reporter, report);
}

static Error *work_on(Task *task, const Wire__Item *item, Outcome *outcome) {
    *outcome = (Outcome){item, .repair = WIRE__REPAIR__INIT};
    Error *error = attempt_until_decided(&task->errand, outcome);
    if (!error || error->class == ERROR_STOPPED)
        return error;
    log_error(error);
    outcome->problem = wire_problem(&task->arena, error, item->name);
    error_free(error);
    return NULL;
}

static Error *work(Task *task) {
    Errand *errand = &task->errand;
    const Wire__Assignment *assignment = errand->assignment;
    bool writes_stream =
        errand->lender && assignment->order->repairs && !assignment->order->dry_run;
    for (size_t i = 0; i < assignment->n_items; i++) {
        Outcome outcome;
        TRY(work_on(task, assignment->items[i], &outcome));
        if (writes_stream && (outcome.repair.refused > 0 || i + 1 == assignment->n_items)) {
            VECTOR_ADD(&task->arena, task->held, outcome);
            continue;
        }
        if (writes_stream)
            TRY(aftermath_list_parked(errand));
        TRY(report_outcome(errand, &outcome));
    }
    if (writes_stream)
        TRY(aftermath_retry_parked(errand, &task->held));
    for (size_t i = 0; i < task->held.count; i++)
        TRY(report_outcome(errand, &task->held.items[i]));
    return NULL;
}

static void *serve(void *context) {
    Task *task = context;
    SCOPED_ARENA(arena);
    log_subject(arena_format(&arena, "job %" PRIu64, task->errand.assignment->job));
    stopper_obey(task->stopper);
    Error *error = work(task);
    if (error)
        log_error(error);
    error_free(error);
    stopper_request(task->stopper);
    task->ended = true;
    return NULL;
}

static Error *start(Task *task) {
    Errand *errand = &task->errand;
    const Agent *agent = errand->agent;
    const Wire__Assignment *assignment = errand->assignment;
    if (!assignment->order || assignment->n_items == 0 || (!assignment->dataset && !errand->lender))
        return error_new(ERROR_BUG, "the hub's job %" PRIu64 " is malformed", assignment->job);
    TRY(stopper_new(&task->stopper));
    TRY(agent_link(agent, &errand->link));
    link_throttle(errand->link, agent->throttle, agent->config, assignment->group);
    TRY(reporter_start(agent, assignment, task->stopper, &errand->reporter));
    task->started = pthread_create(&task->thread, NULL, serve, task) == 0;
    return task->started ? NULL : error_new(ERROR_RETRY, "cannot start a thread for a job");
}

Error *task_start(const Agent *agent, const Wire__Assignment *assignment, Lender *lender,
                  Task **task) {
    *task = memory_new(sizeof **task);
    (*task)->errand = (Errand){agent, wire_copy(&(*task)->arena, &assignment->base), lender,
                               .began_at = clock_steady()};
    Error *error = start(*task);
    if (error) {
        task_free(*task);
        *task = NULL;
    }
    return error;
}

const Wire__Assignment *task_assignment(const Task *task) {
    return task->errand.assignment;
}

bool task_has_ended(const Task *task) {
    return task->ended;
}

void task_free(Task *task) {
    if (task->started) {
        stopper_request(task->stopper);
        pthread_join(task->thread, NULL);
    }
    reporter_free(task->errand.reporter);
    link_free(task->errand.link);
    stopper_free(task->stopper);
    arena_free(&task->arena);
    free(task);
}
