#include "agent-source/drivers.h"

#include "agent-source/derived/definition.h"
#include "agent-source/kafka/driver.h"
#include "agent-source/postgres/driver.h"
#include "agent-source/sqlserver/driver.h"

#include <string.h>

static const CaptureDriver *const DRIVERS[] = {&POSTGRES_CAPTURE, &KAFKA_CAPTURE,
                                               &SQLSERVER_CAPTURE};

static const CaptureDriver *driver_for(const char *url) {
    SCOPED_ARENA(arena);
    for (size_t i = 0; i < COUNT_OF(DRIVERS); i++) {
        TextList schemes = names_split(&arena, DRIVERS[i]->schemes);
        for (size_t j = 0; j < schemes.count; j++) {
            const char *start = arena_format(&arena, "%s://", schemes.items[j]);
            if (strncmp(url, start, strlen(start)) == 0)
                return DRIVERS[i];
        }
    }
    return NULL;
}

Error *drivers_check_url(const char *url) {
    const CaptureDriver *driver = driver_for(url);
    if (driver)
        return driver->check_url(url);
    SCOPED_BUFFER(known);
    for (size_t i = 0; i < COUNT_OF(DRIVERS); i++) {
        buffer_separate(&known, ", ");
        buffer_add_text(&known, DRIVERS[i]->schemes);
    }
    return error_hint(error_new(ERROR_USAGE, "this is not the URL of a known kind of database"),
                      "write SCHEME://USER@HOST:PORT/DATABASE, where SCHEME is one of %s",
                      buffer_text(&known));
}

Error *drivers_check_options(const Config *config) {
    SCOPED_ARENA(arena);
    const CaptureDriver *driver = drivers_find(config);
    TableNames derived = config_derived(config, &arena);
    if (derived.count > 0 && !driver->derived)
        return config_blame(
            config, config_for_derived(config, derived.items[0], "query"),
            error_hint(error_new(ERROR_USAGE, "this kind of source runs no queries"),
                       "replicate its tables to a database, and derive from them there"));
    const char *reason = arena_format(&arena, "a %s source does not have this option",
                                      names_split(&arena, driver->schemes).items[0]);
    for (size_t i = 0; i < COUNT_OF(DRIVERS); i++)
        TRY(config_refuse(config,
                          DRIVERS[i] == driver ? driver->refused_options : DRIVERS[i]->own_options,
                          reason));
    if (derived.count > 0)
        return derivations_check(config);
    return driver->needs_no_tables ? NULL : config_require(config, "tables");
}

const CaptureDriver *drivers_find(const Config *config) {
    return driver_for(config_text(config, "database"));
}
