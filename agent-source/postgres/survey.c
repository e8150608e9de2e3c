#include "agent-source/postgres/survey.h"

#include "agent-source/postgres/derived/result.h"
#include "agent-source/postgres/survey.sql.h"
#include "agent-source/postgres/triggers.h"
#include "agent-source/tables/inputs.h"
#include "common/postgres/schema.h"
#include "common/postgres/sql.h"

#include <stdlib.h>
#include <string.h>

#define MOST_SEQUENCES 100

struct Surveyor {
    Group *group;
    Roster roster;
};

Error *surveyor_new(Group *group, Surveyor **surveyor) {
    SCOPED_ARENA(arena);
    Records records = {0};
    const char *prefix = NULL;
    TRY(registry_load(group->pg, &arena, group->name, &records));
    TRY(pg_lineage_prefix(group->pg, &arena, &prefix));
    Surveyor *made = memory_new(sizeof *made);
    made->group = group;
    made->roster = roster_make(group->config, &group->registry, sizeof(Table), records, prefix);
    *surveyor = made;
    return NULL;
}

void surveyor_free(Surveyor *surveyor) {
    if (!surveyor)
        return;
    roster_free(&surveyor->roster);
    free(surveyor);
}

Table *surveyor_find(const Surveyor *surveyor, uint64_t capture) {
    return (Table *)roster_find(&surveyor->roster, capture);
}

static Error *note_dropped(Surveyor *surveyor) {
    Tables former = surveyor->roster.former;
    Arena *arena = &surveyor->roster.survey_arena;
    SCOPED_BUFFER(oids);
    SCOPED_RESULT(places);
    for (size_t i = 0; i < former.count; i++) {
        Oid oid = former.items[i]->marked ? 0 : former.items[i]->record.oid;
        sql_array_add(&oids, span_of(arena_format(arena, "%u", oid)));
    }
    if (former.count == 0)
        return NULL;
    TRY(pg_query(surveyor->group->pg, SQL_DROPPED_TABLES, PG_PARAMS(oids.data), &places));
    for (int row = 0; row < PQntuples(places); row++)
        VECTOR_ADD(arena, surveyor->roster.survey.dropped,
                   former.items[pg_integer(places, row, 0)]->record.id);
    return NULL;
}

static bool is_described(const Table *table) {
    return table->relation && !table->tracked.listed.inputs;
}

// One pass over the group's tables, in which the watches come before their derived table.
typedef struct {
    Surveyor *surveyor;
    Listing all;
    PGresult *fingerprints; // of those that are described
    size_t row;
    bool redefined;     // prepared statements may no longer fit
    bool watch_settled; // since the last derived table
} Pass;

static void pass_free(Pass *pass) {
    pg_result_free(&pass->fingerprints);
}

static Error *review_table(Pass *pass, Table *table) {
    Roster *roster = &pass->surveyor->roster;
    const Listed *listed = &table->tracked.listed;
    const Relation *old = table->relation;
    Fingerprint now =
        old ? relation_fingerprint(pass->fingerprints, pass->row++) : (Fingerprint){0};
    bool same =
        old && old->oid == listed->oid && strcmp(now.definition, old->fingerprint.definition) == 0;
    if (same && !table->tracked.passing && strcmp(now.files, old->fingerprint.files) == 0)
        return NULL;
    pass->watch_settled |= listed->watch != NULL;
    if (!listed->oid)
        return roster_miss_input(roster, &table->tracked, pass->all);
    pass->redefined |= !same;
    roster->sweep_owed = true;
    return table_settle(pass->surveyor->group, table);
}

// What a refused query lacks may be in no fingerprint, so it is tried each time.
static Error *review_derived(Pass *pass, Table *table) {
    Group *group = pass->surveyor->group;
    bool outdated = pass->watch_settled || !table->tracked.shape;
    pass->watch_settled = false;
    if (!outdated)
        TRY(result_is_outdated(group->pg, table->plan.result, &outdated));
    if (!outdated)
        return NULL;
    TRY(table_settle(group, table));
    pass->redefined |= table->tracked.shape != NULL;
    return NULL;
}

static Error *settle_changed(Surveyor *surveyor, Listing all) {
    Tables present = surveyor->roster.present;
    Pg *pg = surveyor->group->pg;
    SCOPED(pass_free) Pass pass = {surveyor, .all = all};
    Relations described = {0};
    for (size_t i = 0; i < present.count; i++) {
        const Table *table = (Table *)present.items[i];
        if (is_described(table))
            VECTOR_ADD(&surveyor->roster.survey_arena, described, table->relation);
    }
    relation_queue_fingerprints(pg, described.items, described.count, &pass.fingerprints);
    TRY(pg_sync(pg));
    for (size_t i = 0; i < present.count; i++) {
        Table *table = (Table *)present.items[i];
        TRY(table->tracked.listed.inputs ? review_derived(&pass, table)
                                         : review_table(&pass, table));
    }
    return pass.redefined ? pg_forget_statements(pg) : NULL;
}

static Table *captured(const Surveyor *surveyor, size_t number) {
    return (Table *)surveyor->roster.captured.items[number];
}

static Error *sweep(Surveyor *surveyor) {
    Group *group = surveyor->group;
    const Plan **plans =
        ARENA_NEW(&surveyor->roster.survey_arena, const Plan *, surveyor->roster.captured.count);
    for (size_t i = 0; i < surveyor->roster.captured.count; i++)
        plans[i] = &captured(surveyor, i)->plan;
    Error *error = triggers_sweep(group->pg, &group->blockers, group->name, plans,
                                  surveyor->roster.captured.count);
    if (error && group_is_cut_off(group, error))
        return error;
    roster_note_sweep(&surveyor->roster, error);
    return NULL;
}

Error *surveyor_finds_target(Pg *pg, bool *found) {
    SCOPED_RESULT(readable);
    TRY(pg_query(pg, SQL_HAS_INFLOW, PG_NO_PARAMS, &readable));
    *found = pg_boolean(readable, 0, 0);
    return NULL;
}

static Error *read_inflows(Surveyor *surveyor, Arena *arena, Inflows *inflows) {
    bool fed = false;
    SCOPED_RESULT(inflow);
    TRY(surveyor_finds_target(surveyor->group->pg, &fed));
    if (fed)
        TRY(pg_query(surveyor->group->pg, SQL_INFLOW, PG_NO_PARAMS, &inflow));
    for (int row = 0; row < PQntuples(inflow); row++)
        VECTOR_ADD(
            arena, *inflows,
            (Inflow){(Oid)pg_integer(inflow, row, 0), arena_text(arena, PQgetvalue(inflow, row, 1)),
                     (uint64_t)pg_integer(inflow, row, 2),
                     arena_text(arena, PQgetvalue(inflow, row, 3)), pg_boolean(inflow, row, 4),
                     arena_text(arena, PQgetvalue(inflow, row, 5))});
    return NULL;
}

static void take_sequences(Arena *arena, Table *table, const PGresult *values, int *row) {
    Published *published = &table->tracked.published;
    Columns columns = table->plan.columns;
    published->sequences = ARENA_NEW(arena, Wire__SequenceValue *, columns.count);
    for (size_t i = 0; i < columns.count; i++) {
        if (!columns.items[i]->sequence || PQgetisnull(values, (*row)++, 0))
            continue;
        Wire__SequenceValue *value = wire_new(arena, &wire__sequence_value__descriptor);
        value->column = (uint32_t)columns.items[i]->number;
        value->value = pg_integer(values, *row - 1, 0);
        published->sequences[published->sequence_count++] = value;
    }
}

// Reads the sequences of the captured tables from *next on. Each takes a place in the server's
// table of locks, so one statement reads only so many.
static Error *read_sequences(Surveyor *surveyor, size_t *next) {
    Arena *arena = &surveyor->roster.survey_arena;
    SCOPED_BUFFER(oids);
    size_t first = *next;
    for (size_t count = 0; *next < surveyor->roster.captured.count && count < MOST_SEQUENCES;
         ++*next) {
        Columns columns = captured(surveyor, *next)->plan.columns;
        for (size_t i = 0; i < columns.count; i++) {
            Oid sequence = columns.items[i]->sequence;
            if (sequence)
                sql_array_add(&oids, span_of(arena_format(arena, "%u", sequence)));
            count += sequence != 0;
        }
    }
    if (oids.size == 0)
        return NULL;
    SCOPED_RESULT(values);
    TRY(pg_query(surveyor->group->pg, SQL_SEQUENCE_VALUES, PG_PARAMS(oids.data), &values));
    int row = 0;
    for (size_t i = first; i < *next; i++)
        take_sequences(arena, captured(surveyor, i), values, &row);
    return NULL;
}

// While DDL has a sequence locked, the values wait for the next survey.
static Error *publish_sequences(Surveyor *surveyor) {
    for (size_t next = 0; next < surveyor->roster.captured.count;) {
        Error *error = read_sequences(surveyor, &next);
        if (error && group_is_cut_off(surveyor->group, error))
            return error;
        surveyor->roster.survey.unfinished = surveyor->roster.survey.unfinished || error != NULL;
        error_free(error);
    }
    return NULL;
}

Error *surveyor_run(Surveyor *surveyor, const Survey **survey) {
    SCOPED_ARENA(arena);
    Listing all = {0};
    TRY(relation_list(surveyor->group->pg, &arena, &all));
    Inflows inflows = {0};
    TRY(read_inflows(surveyor, &arena, &inflows));
    TRY(roster_match(&surveyor->roster, all));
    TRY(note_dropped(surveyor));
    TRY(settle_changed(surveyor, all));
    roster_collect(&surveyor->roster);
    if (surveyor->roster.sweep_owed)
        TRY(sweep(surveyor));
    roster_publish(&surveyor->roster);
    inputs_review(&surveyor->roster, all, inflows);
    TRY(publish_sequences(surveyor));
    *survey = &surveyor->roster.survey;
    return NULL;
}
