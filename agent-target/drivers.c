// The engines that a target can write.
#include "agent-target/driver.h"

#include "agent-target/postgres/postgres.h"

#include <string.h>

static const struct {
    const char *prefix;
    const ApplyDriver *driver;
} DRIVERS[] = {
    {"postgresql://", &POSTGRES_APPLY},
    {"postgres://", &POSTGRES_APPLY},
};

Error *driver_find(const char *url, const ApplyDriver **driver) {
    for (size_t i = 0; i < COUNT_OF(DRIVERS); i++) {
        *driver = DRIVERS[i].driver;
        if (strncmp(url, DRIVERS[i].prefix, strlen(DRIVERS[i].prefix)) == 0)
            return NULL;
    }
    return error_hint(error_new(ERROR_USAGE, "the URL is not for a known kind of database"),
                      "start it with %s", DRIVERS[0].prefix);
}
