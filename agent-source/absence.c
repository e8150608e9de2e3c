#include "agent-source/absence.h"

#include "common/clock.h"

#include <stdio.h>
#include <string.h>

// A hub that is not there delays the report of a typo by this.
#define HUB_PATIENCE SECOND

static const char *const CODES[] = {[ABSENCE_HARMLESS] = "absent", [ABSENCE_RISKY] = "risky"};

Absence absence_of(const Error *errors) {
    Absence absence = ABSENCE_NONE;
    for (const Error *error = errors; error; error = error->next) {
        if (strcmp(error->code, CODES[ABSENCE_RISKY]) == 0)
            absence = ABSENCE_RISKY;
        else if (strcmp(error->code, CODES[ABSENCE_HARMLESS]) == 0)
            absence = MAX(absence, ABSENCE_HARMLESS);
        else
            return ABSENCE_NONE;
    }
    return absence;
}

TableName absence_name(const Pattern *entry) {
    return (TableName){NULL, entry->schema.text ? entry->schema.text : "", entry->table.text};
}

static Error *mark(Error *errors, Absence absence) {
    for (Error *error = errors; error; error = error->next)
        (void)snprintf(error->code, sizeof error->code, "%s", CODES[absence]);
    return errors;
}

Error *absence_mark_risky(Error *error) {
    return mark(error, ABSENCE_RISKY);
}

static bool matches_any(const Pattern *entry, const TableName *names, size_t count) {
    bool matches = false;
    for (size_t i = 0; !matches && i < count; i++)
        matches = pattern_matches(entry, names[i]);
    return matches;
}

// What holds columns or rows back must be seen to fit before the table is published. So each
// section must match a table or a missing entry, and no missing entry may have exclude_columns.
static bool is_risky(const Config *config, const TableName *names, size_t count) {
    SCOPED_ARENA(arena);
    const Setting *tables = config_get(config, "tables");
    VECTOR(TableName) foreseen = {0};
    for (size_t i = 0; i < count; i++)
        VECTOR_ADD(&arena, foreseen, names[i]);
    for (size_t i = 0; tables && i < tables->count; i++) {
        TableName name = absence_name(&tables->patterns[i]);
        if (matches_any(&tables->patterns[i], names, count))
            continue;
        const Setting *excluded = config_for_table(config, name, "exclude_columns");
        if (excluded && excluded->count > 0)
            return true;
        VECTOR_ADD(&arena, foreseen, name);
    }
    Error *unmatched = config_check_tables(config, foreseen.items, foreseen.count);
    bool risky = unmatched != NULL;
    error_free(unmatched);
    return risky;
}

Error *absence_check(const Config *config, const TableName *names, size_t count) {
    Error *errors = config_check_tables(config, names, count);
    return mark(errors,
                errors && is_risky(config, names, count) ? ABSENCE_RISKY : ABSENCE_HARMLESS);
}

void absence_excuse(Error *errors) {
    if (absence_of(errors) == ABSENCE_NONE)
        return;
    for (Error *error = errors; error; error = error->next) {
        error = error_context(error, "waiting for a target to create a table");
        error->class = ERROR_OPERATOR;
    }
}

bool absence_may_end(const Config *config, Link *link, bool waiting) {
    if (config_get(config, "chained")->number)
        return true;
    SCOPED_ARENA(arena);
    Wire__Foresee foresee = WIRE__FORESEE__INIT;
    Wire__Request request = WIRE__REQUEST__INIT;
    request.body_case = WIRE__REQUEST__BODY_FORESEE;
    request.foresee = &foresee;
    Wire__Reply *reply = NULL;
    Error *error = link_send(link, &request);
    if (!error)
        error = link_receive(link, HUB_PATIENCE, WIRE__REPLY__BODY_PROSPECT, &arena, &reply);
    bool may_come = !error && reply ? reply->prospect->tables_may_come : waiting;
    error_free(error);
    return may_come;
}
