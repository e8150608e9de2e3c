#include "agent-target/reconcile/reporter.h"

#include "common/clock.h"
#include "common/log.h"
#include "common/random.h"
#include "common/retry.h"

#include <pthread.h>
#include <stdlib.h>

#define REPORT_INTERVAL (400 * MILLISECOND)

struct Reporter {
    uint64_t task;
    Stopper *stopper;
    pthread_t thread;
    bool started;

    // One link carries all reports, so that none of an earlier attempt comes after a later one's.
    pthread_mutex_t link_lock;
    Link *link;

    pthread_mutex_t lock; // for the rest
    uint32_t item;
    uint64_t attempt;
    Error *problem;
    Buffer stage;
    uint64_t rows;
    uint64_t estimated_rows;
};

static void add_progress(Reporter *reporter, Arena *arena, Wire__Report *report) {
    pthread_mutex_lock(&reporter->lock);
    report->item = reporter->item;
    report->attempt = reporter->attempt;
    report->stage = arena_text(arena, buffer_text(&reporter->stage));
    report->rows = reporter->rows;
    report->estimated_rows = reporter->estimated_rows;
    report->problem = reporter->problem ? wire_problem(arena, reporter->problem, NULL) : NULL;
    pthread_mutex_unlock(&reporter->lock);
}

static Error *send_once(Reporter *reporter, Wire__Report report) {
    SCOPED_ARENA(arena);
    Wire__Request request = WIRE__REQUEST__INIT;
    request.body_case = WIRE__REQUEST__BODY_REPORT;
    request.report = &report;
    report.task = reporter->task;
    Wire__Reply *reply = NULL;
    pthread_mutex_lock(&reporter->link_lock);
    if (!report.attempt)
        add_progress(reporter, &arena, &report);
    Error *error = link_call(reporter->link, &request, WIRE__REPLY__BODY_DONE, &arena, &reply);
    pthread_mutex_unlock(&reporter->link_lock);
    if (error && error->class == ERROR_OPERATOR) {
        log_info("leaving off: %s", error->message);
        error->class = ERROR_STOPPED;
        stopper_request(reporter->stopper);
    }
    return error;
}

Error *reporter_send(Reporter *reporter, Wire__Report report) {
    SCOPED(retry_free) Retry retry = {0};
    for (;;) {
        Error *error = send_once(reporter, report);
        if (!error || error->class != ERROR_RETRY)
            return error;
        if (!stop_sleep(retry_failed(&retry, error)))
            return stop_error();
    }
}

static void *repeat_progress(void *context) {
    Reporter *reporter = context;
    stopper_obey(reporter->stopper);
    // The task's own thread reports a lost hub.
    while (stop_sleep(REPORT_INTERVAL))
        error_free(send_once(reporter, (Wire__Report)WIRE__REPORT__INIT));
    return NULL;
}

Error *reporter_start(const Agent *agent, const Wire__Assignment *assignment, Stopper *stopper,
                      Reporter **reporter) {
    Link *link = NULL;
    TRY(agent_link(agent, &link));
    Reporter *made = *reporter = memory_new(sizeof *made);
    made->task = assignment->task;
    made->stopper = stopper;
    made->link = link;
    pthread_mutex_init(&made->link_lock, NULL);
    pthread_mutex_init(&made->lock, NULL);
    reporter_begin(made, assignment->items[0]->number, NULL);
    made->started = pthread_create(&made->thread, NULL, repeat_progress, made) == 0;
    return made->started ? NULL : error_new(ERROR_RETRY, "cannot start a thread for a job");
}

void reporter_free(Reporter *reporter) {
    if (!reporter)
        return;
    stopper_request(reporter->stopper);
    if (reporter->started)
        pthread_join(reporter->thread, NULL);
    link_free(reporter->link);
    pthread_mutex_destroy(&reporter->link_lock);
    pthread_mutex_destroy(&reporter->lock);
    error_free(reporter->problem);
    buffer_free(&reporter->stage);
    free(reporter);
}

uint64_t reporter_begin(Reporter *reporter, uint32_t item, const Error *problem) {
    uint64_t attempt = random_id();
    reporter_show(reporter, "starting", 0, 0);
    pthread_mutex_lock(&reporter->lock);
    reporter->item = item;
    reporter->attempt = attempt;
    error_free(reporter->problem);
    reporter->problem = problem ? error_copy(problem) : NULL;
    pthread_mutex_unlock(&reporter->lock);
    return attempt;
}

void reporter_show(Reporter *reporter, const char *stage, uint64_t rows, uint64_t estimated_rows) {
    pthread_mutex_lock(&reporter->lock);
    buffer_cut(&reporter->stage, 0);
    buffer_add_text(&reporter->stage, stage);
    reporter->rows = rows;
    reporter->estimated_rows = estimated_rows;
    pthread_mutex_unlock(&reporter->lock);
}
