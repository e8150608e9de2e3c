#include "agent-source/postgres/install.h"

#include "agent-source/options.h"
#include "agent-source/postgres/install.sql.h"
#include "agent-source/postgres/registry.h"
#include "agent-source/postgres/triggers.h"
#include "common/clock.h"
#include "common/log.h"
#include "common/postgres/sql.h"
#include "common/stop.h"

#include <string.h>

// How long --uninstall goes on asking for a lock.
#define REMOVAL_PATIENCE (30 * SECOND)
#define REMOVAL_PAUSE (200 * MILLISECOND)
// The sessions of an agent that has just stopped may take this long to end.
#define EXIT_PATIENCE SECOND

const PgPart SOURCE_PART = {"source", 1, SQL_INSTALL, SQL_UNINSTALL};

Error *install_connect(const Config *config, Pg **pg) {
    TRY(pg_connect(config_text(config, "database"), "rowcast-source", pg));
    Error *error = pg_run(*pg, SQL_TUNE_SESSION, NULL);
    if (error) {
        pg_free(*pg);
        *pg = NULL;
    }
    return error;
}

static const char *for_group(Arena *arena, const char *template, const char *group) {
    return sql_fill(arena, template, "group", group, "place", SQL_PLACE, NULL);
}

static Error *lock_group(Pg *pg, const char *group) {
    SCOPED_RESULT(locked);
    TRY(pg_query(pg, SQL_LOCK_STREAM, PG_PARAMS(group), &locked));
    if (pg_boolean(locked, 0, 0))
        return NULL;
    return error_hint(error_new(ERROR_RETRY, "another agent is capturing the group %s of %s", group,
                                pg_place(pg)),
                      "run one source agent for a database; this one takes over when that ends");
}

Error *install_group(Pg *pg, const char *group) {
    SCOPED_ARENA(arena);
    SCOPED_RESULT(found);
    TRY(lock_group(pg, group));
    // The other groups' workers may be installing the part just now, which delays no application.
    TRY(pg_run(pg, "set lock_timeout = 0", NULL));
    TRY(pg_part_install(pg, &SOURCE_PART));
    TRY(pg_run(pg, SQL_TUNE_SESSION, NULL));
    TRY(pg_query(pg, for_group(&arena, SQL_FIND_STREAM, group), PG_PARAMS(group), &found));
    if (PQntuples(found) == 0)
        return pg_run(pg, for_group(&arena, SQL_CREATE_STREAM, group), NULL);
    if (pg_boolean(found, 0, 0))
        return NULL;
    log_warning("the database is a copy of the one that capture was installed in");
    return pg_run(pg, for_group(&arena, SQL_FORGET_RELATIONS SQL_START_OVER, group), NULL);
}

Error *install_check(Pg *pg) {
    SCOPED_RESULT(may);
    TRY(pg_run(pg, SQL_MAY_INSTALL, &may));
    if (!pg_boolean(may, 0, 0))
        return error_hint(error_new(ERROR_OPERATOR, "the database %s is read-only", pg_place(pg)),
                          "point `database` at a server that takes writes");
    if (!pg_boolean(may, 0, 1))
        return error_hint(
            error_new(ERROR_OPERATOR, "the agent's role may not install the schema rowcast"), "%s",
            PQgetvalue(may, 0, 2));
    return NULL;
}

static Error *list_groups(Pg *pg, Arena *arena, bool *installed, TextList *groups) {
    SCOPED_RESULT(result);
    TRY(pg_part_find(pg, &SOURCE_PART, installed));
    if (*installed)
        TRY(pg_run(pg, SQL_LIST_STREAMS, &result));
    for (int row = 0; row < PQntuples(result); row++)
        VECTOR_ADD(arena, *groups, arena_text(arena, PQgetvalue(result, row, 0)));
    return NULL;
}

static bool listed(TextList groups, const char *group) {
    for (size_t i = 0; i < groups.count; i++) {
        if (strcmp(groups.items[i], group) == 0)
            return true;
    }
    return false;
}

Error *install_sql(Pg *pg, TextList groups, Buffer *sql) {
    SCOPED_ARENA(arena);
    bool installed = false;
    TextList present = {0};
    TRY(list_groups(pg, &arena, &installed, &present));
    if (!installed)
        pg_part_sql(sql, &SOURCE_PART);
    for (size_t i = 0; i < groups.count; i++) {
        if (!listed(present, groups.items[i]))
            buffer_add_text(sql, for_group(&arena, SQL_CREATE_STREAM, groups.items[i]));
    }
    return NULL;
}

Error *install_start_over(Pg *pg, const char *group) {
    SCOPED_ARENA(arena);
    return pg_run(pg, for_group(&arena, SQL_START_OVER, group), NULL);
}

Error *install_canary(Pg *pg, Arena *arena, const char **token) {
    SCOPED_RESULT(result);
    TRY(pg_run(pg, SQL_READ_CANARY, &result));
    *token = arena_text(arena, PQgetvalue(result, 0, 0));
    return NULL;
}

// Its last audits stay, so that the stream can go on if the group comes back.
static Error *end_capture(Pg *pg, const char *group) {
    SCOPED(blockers_free) Blockers blockers = {0};
    TRY(registry_retire(pg, group));
    return triggers_sweep(pg, &blockers, group, NULL, 0);
}

static Error *retire_groups(Pg *pg, const Config *config) {
    SCOPED_ARENA(arena);
    bool installed = false;
    TextList present = {0};
    TextList wanted = options_groups(config, &arena);
    TRY(list_groups(pg, &arena, &installed, &present));
    for (size_t i = 0; i < present.count; i++) {
        if (listed(wanted, present.items[i]))
            continue;
        TRY(lock_group(pg, present.items[i]));
        TRY(end_capture(pg, present.items[i]));
    }
    return NULL;
}

Error *install_retire_groups(const Config *config) {
    Pg *pg = NULL;
    TRY(install_connect(config, &pg));
    Error *error = retire_groups(pg, config);
    pg_free(pg);
    return error;
}

static Error *lock_all_groups(Pg *pg) {
    int64_t deadline = clock_steady() + EXIT_PATIENCE;
    do {
        SCOPED_RESULT(locked);
        TRY(pg_run(pg, SQL_LOCK_ALL_STREAMS, &locked));
        if (pg_boolean(locked, 0, 0))
            return NULL;
    } while (clock_steady() < deadline && stop_sleep(REMOVAL_PAUSE));
    return error_hint(error_new(ERROR_OPERATOR, "a source agent is running on %s", pg_place(pg)),
                      "stop it first");
}

static Error *remove_all(Pg *pg) {
    SCOPED_ARENA(arena);
    bool installed = false;
    TextList groups = {0};
    TRY(lock_all_groups(pg));
    TRY(list_groups(pg, &arena, &installed, &groups));
    for (size_t i = 0; i < groups.count; i++)
        TRY(end_capture(pg, groups.items[i]));
    TRY(pg_part_uninstall(pg, &SOURCE_PART));
    log_info("capture %s %s", installed ? "is removed from" : "was not installed in", pg_place(pg));
    return NULL;
}

Error *install_remove(const Config *config) {
    Pg *pg = NULL;
    TRY(install_connect(config, &pg));
    int64_t deadline = clock_steady() + REMOVAL_PATIENCE;
    Error *error = remove_all(pg);
    while (error && error->class == ERROR_RETRY && clock_steady() < deadline &&
           stop_sleep(REMOVAL_PAUSE)) {
        error_free(error);
        error = remove_all(pg);
    }
    pg_free(pg);
    return error;
}
