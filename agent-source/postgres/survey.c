#include "agent-source/postgres/survey.h"

#include "agent-source/options.h"
#include "agent-source/postgres/survey.sql.h"
#include "agent-source/postgres/triggers.h"
#include "common/log.h"
#include "common/postgres/schema.h"
#include "common/postgres/sql.h"
#include "common/random.h"

#include <stdlib.h>
#include <string.h>

#define MOST_SEQUENCES 100

typedef VECTOR(Table *) Tables;

struct Surveyor {
    Group *group;
    Arena arena;
    const char *lineage_prefix;
    Tables known; // gone ones too, so that one that comes back has its id again
    bool sweep_owed;
    bool sweep_failed;

    Arena survey_arena; // of what follows
    Survey survey;
    KeySet oids;    // of the group's tables
    Tables present; // by the number in `oids`
    KeySet captures;
    Tables captured; // by the number in `captures`
};

#define BYTES_OF(variable) ((Span){(const char *)&(variable), sizeof(variable)})

Error *surveyor_new(Group *group, Surveyor **surveyor) {
    SCOPED_ARENA(arena);
    Records records = {0};
    const char *prefix = NULL;
    TRY(registry_load(group->pg, &arena, group->name, &records));
    TRY(pg_lineage_prefix(group->pg, &arena, &prefix));
    Surveyor *made = memory_new(sizeof *made);
    made->group = group;
    made->lineage_prefix = arena_text(&made->arena, prefix);
    made->sweep_owed = true;
    for (size_t i = 0; i < records.count; i++)
        VECTOR_ADD(&made->arena, made->known, table_new(&records.items[i]));
    *surveyor = made;
    return NULL;
}

static void forget_survey(Surveyor *surveyor) {
    keyset_free(&surveyor->oids);
    keyset_free(&surveyor->captures);
    arena_free(&surveyor->survey_arena);
    surveyor->survey = (Survey){0};
    surveyor->present = surveyor->captured = (Tables){0};
}

void surveyor_free(Surveyor *surveyor) {
    if (!surveyor)
        return;
    forget_survey(surveyor);
    for (size_t i = 0; i < surveyor->known.count; i++)
        table_free(surveyor->known.items[i]);
    arena_free(&surveyor->arena);
    free(surveyor);
}

Table *surveyor_find(const Surveyor *surveyor, uint64_t capture) {
    size_t number = keyset_find(&surveyor->captures, BYTES_OF(capture));
    return number == KEYSET_ABSENT ? NULL : surveyor->captured.items[number];
}

static Error *list_group(Surveyor *surveyor, Listing *listing) {
    const Group *group = surveyor->group;
    Arena *arena = &surveyor->survey_arena;
    Listing all = {0};
    TRY(relation_list(group->pg, arena, &all));
    for (size_t i = 0; i < all.count; i++) {
        const char *name = options_group_of(group->config, arena, all.items[i].name);
        if (!name || strcmp(name, group->name) != 0)
            continue;
        VECTOR_ADD(arena, *listing, all.items[i]);
        keyset_add(&surveyor->oids, BYTES_OF(all.items[i].oid));
        VECTOR_ADD(arena, surveyor->present, NULL);
    }
    return NULL;
}

// A table that was made again is the one that last had its name.
static Table *take_namesake(Tables *unmatched, TableName name) {
    Table **found = NULL;
    for (size_t i = 0; i < unmatched->count; i++) {
        const Record *record = &unmatched->items[i]->record;
        if (strcmp(record->name.table, name.table) == 0 &&
            strcmp(record->name.schema, name.schema) == 0 &&
            (!found || record->state != RECORD_GONE))
            found = &unmatched->items[i];
    }
    if (!found)
        return NULL;
    Table *table = *found;
    *found = unmatched->items[--unmatched->count];
    return table;
}

static Error *note_dropped(Surveyor *surveyor, Tables former) {
    Arena *arena = &surveyor->survey_arena;
    SCOPED_BUFFER(oids);
    SCOPED_RESULT(places);
    for (size_t i = 0; i < former.count; i++)
        sql_array_add(&oids, span_of(arena_format(arena, "%u", former.items[i]->record.oid)));
    if (former.count == 0)
        return NULL;
    TRY(pg_query(surveyor->group->pg, SQL_DROPPED_TABLES, PG_PARAMS(oids.data), &places));
    for (int row = 0; row < PQntuples(places); row++)
        VECTOR_ADD(arena, surveyor->survey.dropped,
                   former.items[pg_integer(places, row, 0)]->record.id);
    return NULL;
}

// Gives each listed relation its table, and retires the tables that are left over.
static Error *match(Surveyor *surveyor, Listing listing) {
    Tables unmatched = {0};
    for (size_t i = 0; i < surveyor->known.count; i++) {
        Table *table = surveyor->known.items[i];
        size_t number = keyset_find(&surveyor->oids, BYTES_OF(table->record.oid));
        if (number != KEYSET_ABSENT && !surveyor->present.items[number])
            surveyor->present.items[number] = table;
        else
            VECTOR_ADD(&surveyor->survey_arena, unmatched, table);
    }
    for (size_t i = 0; i < listing.count; i++) {
        Table **table = &surveyor->present.items[i];
        if (!*table)
            *table = take_namesake(&unmatched, listing.items[i].name);
        if (*table)
            continue;
        *table = table_new(&(Record){
            .id = random_id(), .name = listing.items[i].name, .state = RECORD_GONE, .facts = ""});
        VECTOR_ADD(&surveyor->arena, surveyor->known, *table);
    }
    for (size_t i = 0; i < unmatched.count; i++) {
        if (unmatched.items[i]->record.state == RECORD_GONE)
            continue;
        TRY(table_retire(surveyor->group, unmatched.items[i]));
        surveyor->sweep_owed = true;
    }
    return note_dropped(surveyor, unmatched);
}

static Error *settle_changed(Surveyor *surveyor, Listing listing) {
    Group *group = surveyor->group;
    VECTOR(const Relation *) described = {0};
    for (size_t i = 0; i < listing.count; i++) {
        if (surveyor->present.items[i]->relation)
            VECTOR_ADD(&surveyor->survey_arena, described, surveyor->present.items[i]->relation);
    }
    SCOPED_RESULT(fingerprints);
    relation_queue_fingerprints(group->pg, described.items, described.count, &fingerprints);
    TRY(pg_sync(group->pg));
    bool redefined = false;
    for (size_t i = 0, row = 0; i < listing.count; i++) {
        Table *table = surveyor->present.items[i];
        const Relation *old = table->relation;
        Fingerprint now = old ? relation_fingerprint(fingerprints, row++) : (Fingerprint){0};
        bool same = old && old->oid == listing.items[i].oid &&
                    strcmp(now.definition, old->fingerprint.definition) == 0;
        if (same && !table->passing && strcmp(now.files, old->fingerprint.files) == 0)
            continue;
        redefined = redefined || !same;
        surveyor->sweep_owed = true;
        TRY(table_settle(group, table, listing.items[i].oid));
    }
    return redefined ? pg_forget_statements(group->pg) : NULL;
}

static void add_tables(Surveyor *surveyor) {
    Arena *arena = &surveyor->survey_arena;
    Survey *survey = &surveyor->survey;
    for (size_t i = 0; i < surveyor->present.count; i++) {
        Table *table = surveyor->present.items[i];
        table->published = (Published){.id = table->record.id};
        VECTOR_ADD(arena, survey->tables, &table->published);
        if (table->problem)
            VECTOR_ADD(
                arena, survey->problems,
                wire_problem(arena, table->problem, table_name_text(arena, table->record.name)));
        if (table->relation && table->plan.keyless && !table->plan.route)
            VECTOR_ADD(arena, survey->keyless, table->relation->text);
        survey->unfinished = survey->unfinished || table->passing;
        survey->pending = survey->pending || (table->passing && !table->shape);
        if (table->shape) {
            keyset_add(&surveyor->captures, BYTES_OF(table->plan.capture));
            VECTOR_ADD(arena, surveyor->captured, table);
        }
    }
}

// Old triggers do no harm but for their cost, so a failure here holds nothing up.
static Error *sweep(Surveyor *surveyor) {
    Group *group = surveyor->group;
    const Plan **plans = ARENA_NEW(&surveyor->survey_arena, const Plan *, surveyor->captured.count);
    for (size_t i = 0; i < surveyor->captured.count; i++)
        plans[i] = &surveyor->captured.items[i]->plan;
    Error *error =
        triggers_sweep(group->pg, &group->blockers, group->name, plans, surveyor->captured.count);
    if (error && group_is_cut_off(group, error))
        return error;
    if (error && !surveyor->sweep_failed)
        log_warning("%s", error->message);
    surveyor->sweep_owed = surveyor->sweep_failed = error != NULL;
    surveyor->survey.unfinished = surveyor->survey.unfinished || error != NULL;
    error_free(error);
    return NULL;
}

static void add_parents(Surveyor *surveyor, const Table *table, Wire__Table *shape) {
    const Relation *relation = table->relation;
    shape->parents = ARENA_NEW(&surveyor->survey_arena, uint64_t, relation->parents.count);
    for (size_t i = 0; i < relation->parents.count; i++) {
        size_t number = keyset_find(&surveyor->oids, BYTES_OF(relation->parents.items[i]));
        if (number != KEYSET_ABSENT && surveyor->present.items[number]->shape)
            shape->parents[shape->n_parents++] = surveyor->present.items[number]->record.id;
    }
}

static int compare_texts(const void *a, const void *b) {
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

static void set_lineage(Wire__Table *shape, TextList lineage) {
    qsort(lineage.items, lineage.count, sizeof *lineage.items, compare_texts);
    shape->lineage = (char **)lineage.items;
    for (size_t i = 0; i < lineage.count; i++) {
        if (i == 0 || strcmp(lineage.items[i], shape->lineage[shape->n_lineage - 1]) != 0)
            shape->lineage[shape->n_lineage++] = (char *)lineage.items[i];
    }
}

// Completes each shape with what depends on other tables.
static Error *publish_shapes(Surveyor *surveyor) {
    Arena *arena = &surveyor->survey_arena;
    SCOPED_RESULT(readable);
    SCOPED_RESULT(inflow);
    TRY(pg_query(surveyor->group->pg, SQL_HAS_INFLOW, PG_NO_PARAMS, &readable));
    if (pg_boolean(readable, 0, 0))
        TRY(pg_query(surveyor->group->pg, SQL_INFLOW, PG_NO_PARAMS, &inflow));
    TextList *lineages = ARENA_NEW(arena, TextList, surveyor->present.count);
    for (int row = 0; row < PQntuples(inflow); row++) {
        Oid oid = (Oid)pg_integer(inflow, row, 0);
        size_t number = keyset_find(&surveyor->oids, BYTES_OF(oid));
        if (number != KEYSET_ABSENT)
            VECTOR_ADD(arena, lineages[number], arena_text(arena, PQgetvalue(inflow, row, 1)));
    }
    for (size_t i = 0; i < surveyor->present.count; i++) {
        Table *table = surveyor->present.items[i];
        if (!table->shape)
            continue;
        Wire__Table *shape = ARENA_NEW(arena, Wire__Table, 1);
        *shape = *table->shape;
        add_parents(surveyor, table, shape);
        VECTOR_ADD(arena, lineages[i],
                   arena_format(arena, "%s%u", surveyor->lineage_prefix, table->relation->oid));
        set_lineage(shape, lineages[i]);
        table->published.shape = shape;
        table->published.shape_digest = wire_digest(&shape->base);
    }
    return NULL;
}

static void take_sequences(Arena *arena, Table *table, const PGresult *values, int *row) {
    Published *published = &table->published;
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
    Arena *arena = &surveyor->survey_arena;
    SCOPED_BUFFER(oids);
    size_t first = *next;
    for (size_t count = 0; *next < surveyor->captured.count && count < MOST_SEQUENCES; ++*next) {
        Columns columns = surveyor->captured.items[*next]->plan.columns;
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
        take_sequences(arena, surveyor->captured.items[i], values, &row);
    return NULL;
}

// While DDL has a sequence locked, the values wait for the next survey.
static Error *publish_sequences(Surveyor *surveyor) {
    for (size_t next = 0; next < surveyor->captured.count;) {
        Error *error = read_sequences(surveyor, &next);
        if (error && group_is_cut_off(surveyor->group, error))
            return error;
        surveyor->survey.unfinished = surveyor->survey.unfinished || error != NULL;
        error_free(error);
    }
    return NULL;
}

Error *surveyor_run(Surveyor *surveyor, const Survey **survey) {
    Listing listing = {0};
    forget_survey(surveyor);
    TRY(list_group(surveyor, &listing));
    TRY(match(surveyor, listing));
    TRY(settle_changed(surveyor, listing));
    add_tables(surveyor);
    if (surveyor->sweep_owed)
        TRY(sweep(surveyor));
    TRY(publish_shapes(surveyor));
    TRY(publish_sequences(surveyor));
    *survey = &surveyor->survey;
    return NULL;
}
