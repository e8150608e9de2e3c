// wait, shake and retry: the commands that block. They outlast a restart of the hub.
#include "agent-hub/admin/json.h"
#include "agent-hub/cli/channel.h"
#include "agent-hub/cli/command.h"
#include "agent-hub/cli/output.h"
#include "common/clock.h"
#include "common/random.h"
#include "common/setting.h"
#include "common/stop.h"

#define WAIT_TIMEOUT (60 * SECOND)
#define PAUSE (50 * MILLISECOND)
#define JOB_IDS 1000000000000 // short enough to read, and exact in any JSON reader

// Leaves *deadline as it is without --timeout.
static Error *read_deadline(const Invocation *invocation, int64_t *deadline) {
    int64_t timeout = 0;
    if (!has_flag(invocation, FLAG_TIMEOUT))
        return NULL;
    TRY(error_context(duration_parse(flag_text(invocation, FLAG_TIMEOUT), &timeout), "--timeout"));
    *deadline = clock_steady() + MIN(timeout, INT64_MAX / 2);
    return NULL;
}

// Asks once. While the hub is out of reach, it replaces *outage with the reason and succeeds.
static Error *ask(Channel *channel, Wire__AdminRequest *request, int64_t deadline, Error **outage) {
    int64_t left = MAX(deadline - clock_steady(), 0);
    request->hold_ms = (uint32_t)MIN(left / MILLISECOND + 1, WIRE_HOLD_MS);
    error_free(*outage);
    *outage = NULL;
    Error *error = channel_try(channel, request);
    if (!error || error->class != ERROR_RETRY)
        return error;
    *outage = error;
    stop_sleep(PAUSE);
    return NULL;
}

// Takes the error over.
static json_t *result_of_outage(Error *outage) {
    json_t *problems = json_array();
    json_add_error(problems, outage);
    return json_pack("{sb s[{ss so}] sn s[]}", "done", false, "waiting_for", "reason",
                     "the hub gives no answer", "problems", problems, "parked", "problems");
}

static void print_wait(const json_t *result) {
    if (!json_is_true(json_object_get(result, "done")))
        print_line(stderr, "rowcast: timed out");
    FOR_EACH_AT (reason, result, "waiting_for") {
        print_line(stderr, "%s", text_at(reason, "reason"));
        print_problems(stderr, "  ", reason);
    }
    print_problems(stderr, "warning: ", result);
    if (number_at(result, "parked") > 0)
        print_line(stderr, "warning: parked rows: %lld; `rowcast parked` says why",
                   number_at(result, "parked"));
}

Error *run_wait(Invocation *invocation) {
    int64_t deadline = clock_steady() + WAIT_TIMEOUT;
    TRY(read_deadline(invocation, &deadline));
    Wire__AgentName target = WIRE__AGENT_NAME__INIT;
    target.name = flag_text(invocation, FLAG_TARGET);
    Wire__AdminRequest request = WIRE__ADMIN_REQUEST__INIT;
    request.command_case = WIRE__ADMIN_REQUEST__COMMAND_WAIT;
    request.wait = &target;
    SCOPED_CHANNEL(channel, .settings = &invocation->settings);
    Error *outage = NULL;
    bool done = false;
    do {
        TRY(ask(&channel, &request, deadline, &outage));
        done = !outage && !request.cursor;
    } while (!done && clock_steady() < deadline);
    json_t *result = outage ? result_of_outage(outage) : json_incref(channel.result);
    if (has_flag(invocation, FLAG_JSON))
        print_json(result);
    else
        print_wait(result);
    json_decref(result);
    invocation->exit_status = done ? 0 : EXIT_DIFFERENT;
    return NULL;
}

static bool has_state(const json_t *object, const char *state) {
    return strcmp(text_at(object, "state"), state) == 0;
}

static const char *task_name(Arena *arena, const json_t *task) {
    if (!text_at(task, "target")[0])
        return "a removed agent";
    return arena_format(arena, "%s, %s/%s", text_at(task, "target"), text_at(task, "source"),
                        text_at(task, "group"));
}

// One line, unless it would repeat the last one.
static void print_progress(const json_t *job, const Error *outage, Buffer *last) {
    SCOPED_ARENA(arena);
    SCOPED_BUFFER(line);
    FOR_EACH_AT (task, outage ? NULL : job, "tasks") {
        if (has_state(task, "done") || has_state(task, "failed"))
            continue;
        const char *doing =
            text_at(json_array_get(json_object_get(task, "problems"), 0), "message");
        doing = doing[0] ? doing : loading_text(&arena, task);
        buffer_separate(&line, " | ");
        buffer_format(&line, "%s: %s", task_name(&arena, task),
                      doing[0] ? doing : text_at(task, "state"));
    }
    if (outage)
        buffer_add_text(&line, outage->message);
    if (line.size == 0 || span_equal(buffer_span(&line), buffer_span(last)))
        return;
    print_line(stderr, "%s", line.data);
    buffer_free(last);
    buffer_add_span(last, buffer_span(&line));
}

static Error *watch(Channel *channel, uint64_t id, int64_t deadline) {
    Wire__WatchJob job = WIRE__WATCH_JOB__INIT;
    job.id = id;
    Wire__AdminRequest request = WIRE__ADMIN_REQUEST__INIT;
    request.command_case = WIRE__ADMIN_REQUEST__COMMAND_WATCH_JOB;
    request.watch_job = &job;
    SCOPED_BUFFER(last_line);
    Error *outage = NULL;
    while (has_state(channel->result, "running") && clock_steady() < deadline) {
        TRY(ask(channel, &request, deadline, &outage));
        print_progress(channel->result, outage, &last_line);
    }
    error_free(outage);
    return NULL;
}

static void print_job(const json_t *job) {
    SCOPED_ARENA(arena);
    if (has_state(job, "running")) {
        print_line(stdout, "job %lld goes on at the hub; `rowcast status` shows it",
                   number_at(job, "id"));
        return;
    }
    FOR_EACH_AT (task, job, "tasks") {
        print_line(stdout, "%s: %s %s; parked rows: %lld", task_name(&arena, task),
                   text_at(job, "kind"), text_at(task, "state"), number_at(task, "parked"));
        (void)fflush(stdout);
        print_problems(stderr, "  ", task);
    }
}

static Error *run_job(Invocation *invocation, bool retry) {
    int64_t deadline = INT64_MAX;
    TRY(read_deadline(invocation, &deadline));
    Wire__StartJob job = WIRE__START_JOB__INIT;
    job.id = random_id() % JOB_IDS + 1;
    job.retry = retry;
    job.tables = (char **)invocation->words.items;
    job.n_tables = invocation->words.count;
    job.target = flag_text(invocation, FLAG_TARGET);
    job.all_targets = has_flag(invocation, FLAG_ALL_TARGETS);
    job.force = has_flag(invocation, FLAG_FORCE);
    if (job.all_targets && job.target[0])
        return error_new(ERROR_USAGE, "--target and --all-targets do not go together");
    Wire__AdminRequest request = WIRE__ADMIN_REQUEST__INIT;
    request.command_case = WIRE__ADMIN_REQUEST__COMMAND_START_JOB;
    request.start_job = &job;
    SCOPED_CHANNEL(channel, .settings = &invocation->settings);
    TRY(channel_call(&channel, &request));
    if (!has_flag(invocation, FLAG_DETACH)) {
        TRY(watch(&channel, job.id, deadline));
        if (!has_state(channel.result, "done"))
            invocation->exit_status =
                has_state(channel.result, "failed") ? EXIT_FAILED : EXIT_DIFFERENT;
    }
    if (has_flag(invocation, FLAG_JSON))
        print_json(channel.result);
    else
        print_job(channel.result);
    return NULL;
}

Error *run_shake(Invocation *invocation) {
    return run_job(invocation, false);
}

Error *run_retry(Invocation *invocation) {
    return run_job(invocation, true);
}
