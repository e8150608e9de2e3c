#include "agent-target/supervisor.h"

#include "agent-target/offers.h"
#include "agent-target/worker.h"
#include "common/log.h"
#include "common/retry.h"
#include "common/stop.h"

typedef struct {
    Agent agent;
    Link *link;
    Retry retry;
    uint64_t version; // of the list that the workers match
    bool config_checked;
    Arena arena;
    VECTOR(Worker *) workers;
} Supervisor;

// Once only: a table that is dropped later is no reason to end the agent.
static Error *check_config(Supervisor *supervisor, const Wire__Streams *streams) {
    if (supervisor->config_checked || !streams->complete || streams->n_streams == 0)
        return NULL;
    SCOPED_ARENA(arena);
    Offers offers = {0};
    TRY(offers_fetch(supervisor->link, streams, &arena, &offers));
    TRY(offers_check_config(supervisor->agent.config, &offers));
    supervisor->config_checked = true;
    return NULL;
}

static void dismiss_unlisted(Supervisor *supervisor, const Wire__Streams *streams) {
    size_t kept = 0;
    for (size_t i = 0; i < supervisor->workers.count; i++) {
        Worker *worker = supervisor->workers.items[i];
        bool listed = false;
        for (size_t s = 0; streams && s < streams->n_streams; s++)
            listed |= worker_serves(worker, streams->streams[s]);
        if (listed)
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

static Error *release_unlisted(const Agent *agent, const Wire__Streams *streams) {
    Destination *destination = NULL;
    TRY(agent_connect(agent, &destination));
    Error *error = streams->complete ? agent->driver->release_streams(destination, streams) : NULL;
    agent->driver->close(destination);
    return error;
}

static Error *supervise(Supervisor *supervisor) {
    SCOPED_ARENA(arena);
    Wire__Streams *streams = NULL;
    TRY(hub_discover(supervisor->link, supervisor->version, supervisor->retry.error, &arena,
                     &streams));
    if (streams->version == supervisor->version)
        return NULL;
    TRY(check_config(supervisor, streams));
    dismiss_unlisted(supervisor, streams);
    TRY(start_listed(supervisor, streams));
    TRY(release_unlisted(&supervisor->agent, streams));
    supervisor->version = streams->version;
    return NULL;
}

static Error *run(Supervisor *supervisor, const Config *config) {
    TRY(agent_init(&supervisor->agent, config));
    TRY(agent_link(&supervisor->agent, &supervisor->link));
    supervisor->agent.throttle = link_new_throttle(config);
    log_info("target %s is starting", supervisor->agent.credentials.name);
    while (!stop_requested()) {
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
    throttle_free(supervisor.agent.throttle);
    retry_free(&supervisor.retry);
    arena_free(&supervisor.arena);
    return error;
}
