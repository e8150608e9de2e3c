#include "agent-source/inquiry/inquiries.h"

#include "agent-source/agent.h"
#include "common/log.h"
#include "common/retry.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
    const Desk *desk;
    uint64_t id;
    Line *line;
    pthread_t thread;
    atomic_bool finished;
} Inquiry;

struct Inquiries {
    Desk desk;
    Throttle *throttle;
    Retry starting;
    size_t count;
    Inquiry **running;
    uint64_t *ids; // theirs
};

Inquiries *inquiries_new(Desk desk, Throttle *throttle) {
    Inquiries *inquiries = memory_new(sizeof *inquiries);
    inquiries->desk = desk;
    inquiries->throttle = throttle;
    return inquiries;
}

// The database is let go before a problem travels. The target reports that problem.
static Error *serve(const Inquiry *inquiry, Answers **answers) {
    SCOPED_ARENA(asked);
    Wire__Served *served = NULL;
    TRY(line_exchange(inquiry->line, NULL, &asked, &served));
    for (;;) {
        SCOPED_ARENA(arena);
        Wire__Answer answer = WIRE__ANSWER__INIT;
        Error *error = answers_give(*answers, served, &arena, &answer);
        if (error && error->class == ERROR_STOPPED)
            return error;
        if (error) {
            answers_free(*answers);
            *answers = NULL;
            wire__answer__init(&answer);
            answer.problem = wire_problem(&arena, error, NULL);
            error_free(error);
        }
        arena_free(&asked);
        TRY(line_exchange(inquiry->line, &answer, &asked, &served));
        if (answer.problem)
            return NULL;
    }
}

static void *run(void *argument) {
    Inquiry *inquiry = argument;
    log_subject(inquiry->desk->group);
    Answers *answers = answers_new(inquiry->desk, inquiry->id, inquiry->line);
    error_free(serve(inquiry, &answers));
    answers_free(answers);
    line_free(inquiry->line);
    inquiry->finished = true;
    return NULL;
}

static Error *start(Inquiries *inquiries, uint64_t id) {
    const Desk *desk = &inquiries->desk;
    Link *link = NULL;
    TRY(agent_link(desk->config, &link));
    link_throttle(link, inquiries->throttle, desk->config, desk->group);
    Inquiry *inquiry = memory_new(sizeof *inquiry);
    inquiry->desk = desk;
    inquiry->id = id;
    inquiry->line = line_new(link, desk->group, id);
    int failure = pthread_create(&inquiry->thread, NULL, run, inquiry);
    if (failure) {
        line_free(inquiry->line);
        free(inquiry);
        return error_new(ERROR_RETRY, "cannot start a thread: %s", strerror(failure));
    }
    size_t count = ++inquiries->count;
    inquiries->running = memory_resize(inquiries->running, count * sizeof *inquiries->running);
    inquiries->ids = memory_resize(inquiries->ids, count * sizeof *inquiries->ids);
    inquiries->running[count - 1] = inquiry;
    inquiries->ids[count - 1] = id;
    return NULL;
}

static void forget(Inquiries *inquiries, size_t place) {
    pthread_join(inquiries->running[place]->thread, NULL);
    free(inquiries->running[place]);
    inquiries->count--;
    inquiries->running[place] = inquiries->running[inquiries->count];
    inquiries->ids[place] = inquiries->ids[inquiries->count];
}

void inquiries_free(Inquiries *inquiries) {
    while (inquiries->count > 0)
        forget(inquiries, 0);
    retry_free(&inquiries->starting);
    free(inquiries->running);
    free(inquiries->ids);
    free(inquiries);
}

static bool has(const uint64_t *ids, size_t count, uint64_t id) {
    for (size_t i = 0; i < count; i++) {
        if (ids[i] == id)
            return true;
    }
    return false;
}

// One that has finished is remembered while the orders name it, since they may be old.
void inquiries_follow(Inquiries *inquiries, const Wire__Orders *orders) {
    for (size_t i = inquiries->count; i-- > 0;) {
        if (inquiries->running[i]->finished &&
            !has(orders->inquiries, orders->n_inquiries, inquiries->ids[i]))
            forget(inquiries, i);
    }
    for (size_t i = 0; i < orders->n_inquiries; i++) {
        if (has(inquiries->ids, inquiries->count, orders->inquiries[i]))
            continue;
        Error *error = start(inquiries, orders->inquiries[i]);
        if (error)
            retry_failed(&inquiries->starting, error_context(error, "cannot serve a verify"));
        else
            retry_succeeded(&inquiries->starting);
    }
}

void inquiries_list(const Inquiries *inquiries, Wire__SourceState *state) {
    state->inquiries = inquiries->ids;
    state->n_inquiries = inquiries->count;
}
