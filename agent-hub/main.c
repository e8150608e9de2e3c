#include "agent-hub/address.h"
#include "agent-hub/server/tenure.h"
#include "agent-hub/web/http.h"
#include "common/program.h"

#include <signal.h>
#include <stdio.h>

static Error *run(const Config *config) {
    SCOPED_ARENA(arena);
    Settings settings;
    TRY(settings_read(config, &arena, &settings));
    (void)signal(SIGXFSZ, SIG_IGN); // a limit on file size is then met as a full disk is
    return tenure_run(&settings);
}

static Error *check_http(const HttpSettings *settings) {
    Http *http = NULL;
    TRY(http_open(settings, &http));
    http_close(http);
    printf("would serve %s://%s/\n", settings->certificate ? "https" : "http", settings->address);
    return NULL;
}

static Error *check_new_store(const StorePlace *place, const char *name) {
    bool copies = false;
    TRY(store_has_forerunner(place, &copies));
    if (copies)
        printf("would copy the keys and the store from %s into %s\n", place->folder, name);
    else
        printf("would make the keys and the store in %s\n", name);
    return NULL;
}

static Error *check(const Config *config) {
    SCOPED_ARENA(arena);
    Settings settings;
    StoreSight sight;
    TRY(settings_read(config, &arena, &settings));
    TRY(store_look(&settings.store, &arena, &sight));
    if (sight.in_use) {
        printf("the config is sound, and a hub is running on %s\n", sight.name);
        return NULL;
    }
    TRY(address_try(settings.listen));
    printf("would listen on %s\n", settings.listen);
    if (settings.http.address)
        TRY(check_http(&settings.http));
    if (!sight.exists)
        return check_new_store(&settings.store, sight.name);
    Hub *hub = NULL;
    TRY(hub_open(&settings, STORE_NO_WAIT, &hub));
    printf("would go on with the store in %s (agents: %zu, streams: %zu)\n", sight.name,
           hub->model.agents.count, hub->model.streams.count);
    hub_close(hub);
    return NULL;
}

static Error *print_sql(const Config *config) {
    SCOPED_ARENA(arena);
    Settings settings;
    TRY(settings_read(config, &arena, &settings));
    printf("%s", store_schema(&arena, &settings.store));
    return NULL;
}

static Error *uninstall(const Config *config) {
    SCOPED_ARENA(arena);
    Settings settings;
    StoreSight sight;
    TRY(settings_read(config, &arena, &settings));
    TRY(store_look(&settings.store, &arena, &sight));
    if (!sight.exists) {
        printf("there is nothing to remove in %s\n", sight.name);
        return NULL;
    }
    TRY(store_destroy(&settings.store));
    printf("removed the store and the keys in %s\n", sight.name);
    return NULL;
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
