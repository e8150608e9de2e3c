#include "agent-hub/address.h"
#include "agent-hub/server/server.h"
#include "common/clock.h"
#include "common/program.h"

#include <signal.h>
#include <stdio.h>
#include <sys/resource.h>
#include <unistd.h>

// The CLI holds the data folder's lock for moments only.
#define LOCK_PATIENCE (5 * SECOND)

// Each worker of each agent has a connection.
static void allow_many_connections(void) {
    struct rlimit limit;
    if (getrlimit(RLIMIT_NOFILE, &limit) == 0) {
        limit.rlim_cur = limit.rlim_max;
        setrlimit(RLIMIT_NOFILE, &limit);
    }
}

static Error *run(const Config *config) {
    Settings settings = settings_of(config);
    allow_many_connections();
    (void)signal(SIGXFSZ, SIG_IGN); // a limit on file size is then met as a full disk is
    Hub *hub = NULL;
    TRY(hub_open(&settings, LOCK_PATIENCE, &hub));
    Error *error = server_run(hub);
    hub_close(hub);
    return error;
}

static Error *check_address(const char *address) {
    int listener = -1;
    TRY(address_listen(address, &listener));
    close(listener);
    printf("would listen on %s\n", address);
    return NULL;
}

static Error *check(const Config *config) {
    Settings settings = settings_of(config);
    if (folder_is_locked(settings.data)) {
        printf("the config is sound, and a hub is running on %s\n", settings.data);
        return NULL;
    }
    TRY(check_address(settings.listen));
    if (settings.http)
        TRY(check_address(settings.http));
    if (!folder_exists(settings.data)) {
        printf("would make the keys and the store in %s\n", settings.data);
        return NULL;
    }
    Hub *hub = NULL;
    TRY(hub_open(&settings, LOCK_PATIENCE, &hub));
    printf("would go on with the store in %s (agents: %zu, streams: %zu)\n", settings.data,
           hub->model.agents.count, hub->model.streams.count);
    hub_close(hub);
    return NULL;
}

static Error *print_sql(const Config *config) {
    (void)config;
    printf("%s", store_schema());
    return NULL;
}

static Error *uninstall(const Config *config) {
    const char *path = settings_of(config).data;
    if (!folder_exists(path)) {
        printf("there is nothing to remove in %s\n", path);
        return NULL;
    }
    Folder folder = {0};
    TRY(folder_open(path, 0, &folder));
    Error *error = store_destroy(path);
    if (!error)
        error = folder_destroy(path);
    folder_close(&folder);
    if (!error)
        printf("removed the store and the keys in %s\n", path);
    return error;
}

int main(int argc, char **argv) {
    Program program = {.name = "rowcast-hub",
                       .summary = "Keeps the cuts that sources push, and hands them to targets.",
                       .schema = &HUB_SCHEMA,
                       .run = run,
                       .check = check,
                       .print_sql = print_sql,
                       .uninstall = uninstall};
    return program_main(&program, argc, argv);
}
