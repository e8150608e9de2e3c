#include "agent-target/supervisor.h"

#include "agent-target/heap.h"
#include "agent-target/offers.h"
#include "agent-target/reconcile/mirror.h"
#include "agent-target/reconcile/task.h"
#include "agent-target/reconcile/timetable.h"
#include "agent-target/worker.h"
#include "common/fault.h"
#include "common/log.h"
#include "common/retry.h"
#include "common/service.h"
#include "common/stop.h"

typedef struct {
    Agent agent;
    Link *link;
    Retry retry;
    uint64_t version; // of the list that the workers match
    bool config_checked;
    bool swept;
    Arena arena;
    VECTOR(Worker *) workers;
    VECTOR(Task *) tasks;
    Timetable *timetable; // or NULL
} Supervisor;

// The config is checked once only: a table that is dropped later is no reason to end the agent.
static Error *review_offers(Supervisor *supervisor, const Wire__Streams *streams) {
    bool checks = !supervisor->config_checked && streams->complete && streams->n_streams > 0;
    if (!checks && !supervisor->timetable)
        return NULL;
    SCOPED_ARENA(arena);
    Offers offers = {0};
    TRY(offers_fetch(supervisor->link, &supervisor->agent, streams, &arena, &offers));
    if (checks)
        TRY(offers_check_config(supervisor->agent.config, &offers));
    supervisor->config_checked |= checks;
    if (supervisor->timetable)
        timetable_arrange(supervisor->timetable, &offers);
    return NULL;
}

static bool is_listed(const Worker *worker, const Wire__Streams *streams) {
    bool listed = false;
    for (size_t s = 0; streams && s < streams->n_streams; s++)
        listed |= worker_serves(worker, streams->streams[s]);
    return listed;
}

static Worker *worker_for(const Supervisor *supervisor, const Wire__Assignment *assignment) {
    Wire__StreamName name = WIRE__STREAM_NAME__INIT;
    name.source = assignment->source;
    name.group = assignment->group;
    for (size_t i = 0; i < supervisor->workers.count; i++) {
        if (worker_serves(supervisor->workers.items[i], &name))
            return supervisor->workers.items[i];
    }
    return NULL;
}

// A task ends before the worker that it borrows from.
static void end_unlisted_tasks(Supervisor *supervisor, const Wire__Streams *streams) {
    size_t kept = 0;
    for (size_t i = 0; i < supervisor->tasks.count; i++) {
        Task *task = supervisor->tasks.items[i];
        const Worker *worker = worker_for(supervisor, task_assignment(task));
        bool listed = false;
        for (size_t a = 0; streams && a < streams->n_assignments; a++)
            listed |= streams->assignments[a]->task == task_assignment(task)->task;
        if (listed && !task_has_ended(task) && (!worker || is_listed(worker, streams)))
            supervisor->tasks.items[kept++] = task;
        else
            task_free(task);
    }
    supervisor->tasks.count = kept;
}

static Error *start_listed_tasks(Supervisor *supervisor, const Wire__Streams *streams) {
    for (size_t a = 0; a < streams->n_assignments; a++) {
        const Wire__Assignment *assignment = streams->assignments[a];
        const Worker *worker = worker_for(supervisor, assignment);
        bool running = false;
        for (size_t i = 0; i < supervisor->tasks.count; i++)
            running |= task_assignment(supervisor->tasks.items[i])->task == assignment->task;
        if (running || (assignment->group[0] && !worker))
            continue;
        Task *task = NULL;
        TRY(task_start(&supervisor->agent, assignment, worker ? worker_lender(worker) : NULL,
                       &task));
        VECTOR_ADD(&supervisor->arena, supervisor->tasks, task);
    }
    return NULL;
}

static void dismiss_unlisted(Supervisor *supervisor, const Wire__Streams *streams) {
    end_unlisted_tasks(supervisor, streams);
    size_t kept = 0;
    for (size_t i = 0; i < supervisor->workers.count; i++) {
        Worker *worker = supervisor->workers.items[i];
        if (is_listed(worker, streams))
            supervisor->workers.items[kept++] = worker;
        else
            worker_free(worker);
    }
    supervisor->workers.count = kept;
}

static Error *start_listed(Supervisor *supervisor, const Wire__Streams *streams) {
    for (size_t s = 0; s < streams->n_streams; s++) {
        bool served = false;
        for (size_t i = 0; i < supervisor->workers.count; i++)
            served |= worker_serves(supervisor->workers.items[i], streams->streams[s]);
        if (served)
            continue;
        Worker *worker = NULL;
        TRY(worker_start(&supervisor->agent, streams->streams[s], &worker));
        VECTOR_ADD(&supervisor->arena, supervisor->workers, worker);
    }
    return NULL;
}

// `streams` may be NULL. The copy of a cancelled exchange goes once the server has ended its
// session.
static Error *clear_up(Supervisor *supervisor, const Wire__Streams *streams) {
    const ApplyDriver *driver = supervisor->agent.driver;
    Destination *destination = NULL;
    TRY(agent_connect(&supervisor->agent, &destination));
    Error *error =
        streams && streams->complete
            ? FAULT_AROUND("target", "release", driver->release_streams(destination, streams))
            : NULL;
    if (!error && driver->mirror->sweep_copies)
        error = driver->mirror->sweep_copies(destination, &supervisor->swept);
    else if (!error)
        supervisor->swept = true;
    driver->close(destination);
    return error;
}

static Error *follow_list(Supervisor *supervisor, const Wire__Streams *streams) {
    TRY(review_offers(supervisor, streams));
    dismiss_unlisted(supervisor, streams);
    TRY(start_listed(supervisor, streams));
    TRY(start_listed_tasks(supervisor, streams));
    TRY(clear_up(supervisor, streams));
    supervisor->version = streams->version;
    return NULL;
}

static Error *supervise(Supervisor *supervisor) {
    SCOPED_ARENA(arena);
    ProblemList problems = {0};
    if (supervisor->retry.error)
        VECTOR_ADD(&arena, problems, wire_problem(&arena, supervisor->retry.error, NULL));
    if (supervisor->timetable)
        timetable_problems(supervisor->timetable, &arena, &problems);
    Wire__Streams *streams = NULL;
    TRY(hub_discover(supervisor->link, &supervisor->agent, supervisor->version, problems, &arena,
                     &streams));
    if (streams->version != supervisor->version)
        TRY(follow_list(supervisor, streams));
    else if (!supervisor->swept)
        TRY(clear_up(supervisor, NULL));
    // A task that has left off although the hub still lists it starts again.
    end_unlisted_tasks(supervisor, streams);
    TRY(start_listed_tasks(supervisor, streams));
    return supervisor->timetable ? timetable_propose(supervisor->timetable, supervisor->link)
                                 : NULL;
}

static Error *run(Supervisor *supervisor, const Config *config) {
    TRY(agent_init(&supervisor->agent, config));
    TRY(agent_link(&supervisor->agent, &supervisor->link));
    supervisor->agent.throttle = link_new_throttle(config);
    supervisor->timetable = timetable_new(&supervisor->agent);
    log_info("target %s is starting", supervisor->agent.credentials.name);
    service_ready();
    while (!stop_requested()) {
        heap_trim();
        Error *error = supervise(supervisor);
        if (error && error->class == ERROR_USAGE && !supervisor->config_checked)
            return error;
        if (error)
            stop_sleep(retry_failed(&supervisor->retry, error));
        else
            retry_succeeded(&supervisor->retry);
    }
    return NULL;
}

Error *supervisor_run(const Config *config) {
    Supervisor supervisor = {0};
    Error *error = run(&supervisor, config);
    stop_request();
    dismiss_unlisted(&supervisor, NULL);
    link_free(supervisor.link);
    timetable_free(supervisor.timetable);
    agent_free(&supervisor.agent);
    retry_free(&supervisor.retry);
    arena_free(&supervisor.arena);
    return error;
}
