#include "agent-source/inquiry/line.h"

#include "common/clock.h"
#include "common/stop.h"

#include <stdlib.h>

#define REPORT_INTERVAL (250 * MILLISECOND)
#define RETRY_PAUSE (250 * MILLISECOND)
#define LONGEST_SILENCE (60 * SECOND)

struct Line {
    Link *link;
    Wire__Serve serve;
    uint32_t asked; // the number of the question in hand
    bool reporting; // the reply to a report is still to come
    bool ended;
    int64_t next_report;
    int64_t heard;
};

Line *line_new(Link *link, const char *group, uint64_t inquiry) {
    Line *line = memory_new(sizeof *line);
    *line = (Line){.link = link, .serve = WIRE__SERVE__INIT, .heard = clock_steady()};
    line->serve.group = (char *)group;
    line->serve.inquiry = inquiry;
    return line;
}

void line_free(Line *line) {
    link_free(line->link);
    free(line);
}

static Error *send_answer(Line *line, Wire__Answer *answer) {
    Wire__Serve serve = line->serve;
    serve.answer = answer;
    if (answer)
        answer->number = line->asked;
    Wire__Request request = WIRE__REQUEST__INIT;
    request.body_case = WIRE__REQUEST__BODY_SERVE;
    request.serve = &serve;
    return link_send(line->link, &request);
}

// Takes over the outcome of a request. A broken link is the worker's to report.
static Error *note(Line *line, Error *error, const Wire__Reply *reply) {
    if (!error && reply)
        line->heard = clock_steady();
    line->ended = line->ended ||
                  (error ? error->class != ERROR_RETRY : reply && reply->served->ended) ||
                  clock_steady() - line->heard > LONGEST_SILENCE;
    error_free(error);
    return line->ended || stop_requested() ? stop_error() : NULL;
}

// Sets *served to NULL if the link failed.
static Error *call(Line *line, Wire__Answer *answer, Arena *arena, Wire__Served **served) {
    Wire__Reply *reply = NULL;
    Error *error = send_answer(line, answer);
    if (!error)
        error = link_receive(line->link, INT64_MAX, WIRE__REPLY__BODY_SERVED, arena, &reply);
    *served = error ? NULL : reply->served;
    return note(line, error, reply);
}

Error *line_exchange(Line *line, Wire__Answer *answer, Arena *arena, Wire__Served **served) {
    line->serve.answered = line->asked;
    line->reporting = false;
    for (;;) {
        SCOPED_ARENA(scratch);
        Wire__Served *got = NULL;
        TRY(call(line, answer, &scratch, &got));
        if (!got) {
            stop_sleep(RETRY_PAUSE);
            continue;
        }
        answer = NULL;
        if (!got->scope || !got->question || got->question->number <= line->asked)
            continue;
        line->asked = got->question->number;
        line->next_report = clock_steady() + REPORT_INTERVAL;
        *served = wire_copy(arena, &got->base);
        return NULL;
    }
}

Error *line_report(Line *line, uint64_t rows, const char *waiting_for) {
    if (clock_steady() < line->next_report)
        return line->ended || stop_requested() ? stop_error() : NULL;
    line->next_report = clock_steady() + REPORT_INTERVAL;
    if (line->reporting) {
        SCOPED_ARENA(arena);
        Wire__Reply *reply = NULL;
        Error *error = link_receive(line->link, 0, WIRE__REPLY__BODY_SERVED, &arena, &reply);
        line->reporting = !error && !reply;
        TRY(note(line, error, reply));
    }
    if (line->reporting || link_is_throttled(line->link))
        return NULL;
    Wire__Answer answer = WIRE__ANSWER__INIT;
    answer.pending = true;
    answer.rows = rows;
    answer.waiting_for = (char *)(waiting_for ? waiting_for : "");
    Error *error = send_answer(line, &answer);
    line->reporting = !error;
    return note(line, error, NULL);
}

size_t line_portion(const Line *line) {
    return link_portion(line->link);
}
