#include "agent-target/agent.h"
#include "agent-target/check.h"
#include "agent-target/heap.h"
#include "agent-target/supervisor.h"
#include "common/program.h"

#include <stdio.h>

static Error *print_sql(const Config *config) {
    const ApplyDriver *driver = NULL;
    TRY(driver_for_config(config, &driver));
    if (!driver->print_sql)
        return error_hint(error_new(ERROR_USAGE, "this kind of target runs no SQL"),
                          "--check says what a start would do");
    SCOPED_BUFFER(sql);
    driver->print_sql(&sql);
    printf("%s", buffer_text(&sql));
    return NULL;
}

static Error *uninstall(const Config *config) {
    SCOPED(agent_free) Agent agent = {0};
    Destination *destination = NULL;
    TRY(agent_init(&agent, config));
    TRY(agent_connect(&agent, &destination));
    Error *error = agent.driver->uninstall(destination);
    agent.driver->close(destination);
    if (!error)
        printf("removed the positions and parked rows of %s; its tables stay\n",
               agent.credentials.name);
    return error;
}

int main(int argc, char **argv) {
    const Program program = {
        .name = "rowcast-target",
        .summary =
            "Keeps the tables of one database equal to their sources, through a Rowcast hub.",
        .schema = &TARGET_CONFIG,
        .run = supervisor_run,
        .check = check_run,
        .print_sql = print_sql,
        .uninstall = uninstall,
    };
    heap_share();
    return program_main(&program, argc, argv);
}
