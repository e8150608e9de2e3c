#include "agent-source/postgres/table.h"

#include "agent-source/postgres/shape.h"
#include "agent-source/postgres/triggers.h"
#include "agent-source/postgres/unseen.h"
#include "common/log.h"
#include "common/postgres/sql.h"
#include "common/random.h"

#include <stdlib.h>
#include <string.h>

// The record may borrow from the one that it replaces.
static void keep_record(Table *table, const Record *record) {
    Arena arena = {0};
    Record kept = *record;
    kept.name.schema = arena_text(&arena, record->name.schema);
    kept.name.table = arena_text(&arena, record->name.table);
    kept.facts = arena_text(&arena, record->facts);
    arena_free(&table->record_arena);
    table->record_arena = arena;
    table->record = kept;
}

Table *table_new(const Record *record) {
    Table *table = memory_new(sizeof *table);
    keep_record(table, record);
    table->published.id = record->id;
    return table;
}

static void forget_definition(Table *table) {
    arena_free(&table->arena);
    table->relation = NULL;
    table->shape = NULL;
    memset(table->lookups, 0, sizeof table->lookups);
}

void table_free(Table *table) {
    forget_definition(table);
    error_free(table->problem);
    arena_free(&table->record_arena);
    free(table);
}

Table *table_of(const Published *published) {
    return (Table *)published;
}

bool group_is_cut_off(const Group *group, const Error *error) {
    return error->class == ERROR_STOPPED || PQstatus(pg_handle(group->pg)) != CONNECTION_OK;
}

static void set_problem(Table *table, Error *problem) {
    if (problem && (!table->problem || strcmp(problem->message, table->problem->message) != 0))
        log_error(problem);
    error_free(table->problem);
    table->problem = problem;
}

static Error *save(Group *group, Table *table, RecordState state, const char *facts,
                   const char *along) {
    const Record *old = &table->record;
    Record record = *old;
    record.state = state;
    record.facts = facts;
    if (table->relation) {
        record.name = table->relation->name;
        record.oid = table->relation->oid;
    }
    if (record.oid != old->oid)
        record.incarnation = random_id();
    if (!along[0] && record.oid == old->oid && state == old->state &&
        strcmp(facts, old->facts) == 0 && strcmp(record.name.schema, old->name.schema) == 0 &&
        strcmp(record.name.table, old->name.table) == 0)
        return NULL;
    TRY(registry_save(group->pg, group->name, &record, along));
    keep_record(table, &record);
    return NULL;
}

// One settling of one table.
typedef struct {
    Group *group;
    Table *table;
    Oid oid;
    Facts before;
    Facts after;
    bool captured; // the plan is whole, and its triggers see every row
} Settling;

static void settling_free(Settling *settling) {
    facts_free(&settling->before);
    facts_free(&settling->after);
}

// Appends the statements for the triggers that the table lacks.
static Error *examine(Settling *settling, Buffer *missing) {
    Group *group = settling->group;
    Table *table = settling->table;
    settling->captured = false;
    forget_definition(table);
    facts_free(&settling->after);
    TRY(relation_describe(group->pg, &table->arena, settling->oid, &table->relation));
    if (!table->relation)
        return NULL;
    Error *error = plan_make(group->pg, group->config, group->name, &table->arena, table->relation,
                             &settling->before, &settling->after, &table->plan);
    table->passing = error && error->class == ERROR_RETRY;
    TRY(error);
    settling->captured =
        triggers_missing(group->pg, group->name, &table->plan, missing) != TRIGGERS_LACKING;
    return NULL;
}

static Error *equip(Settling *settling) {
    Table *table = settling->table;
    SCOPED_BUFFER(missing);
    SCOPED_BUFFER(members);
    TRY(examine(settling, &missing));
    if (missing.size == 0)
        return NULL;
    relation_add_members(table->relation, &members);
    table->passing = true;
    Ddl ddl = {buffer_text(&missing), sql_array_text(&members), false};
    TRY(error_context(locks_run_ddl(settling->group->pg, &settling->group->blockers, ddl),
                      "cannot put the triggers on %s", table->relation->text));
    buffer_cut(&missing, 0);
    TRY(examine(settling, &missing));
    table->passing = missing.size > 0;
    if (table->passing)
        return error_new(ERROR_RETRY, "table %s changed while it got its triggers",
                         table->relation->text);
    return NULL;
}

static const char *stale_reason(const Settling *settling) {
    const char *reason = unseen_reason(&settling->table->plan, &settling->before, &settling->after);
    if (!reason && settling->table->record.state != RECORD_LIVE)
        return "it was not captured for a time";
    return reason;
}

// The rows that a new partition brought are audited one by one, which spares the rest a shake.
static Error *save_with_newcomers(const Settling *settling, const char *facts, const char *along) {
    const Plan *plan = &settling->table->plan;
    SCOPED_BUFFER(sql);
    buffer_add_text(&sql, along);
    for (size_t i = 0; i < plan->relation->members.count; i++) {
        const Member *member = &plan->relation->members.items[i];
        if (unseen_is_newcomer(member, &settling->before))
            triggers_audit_rows(settling->group->name, plan, member, &sql);
    }
    return save(settling->group, settling->table, RECORD_LIVE, facts, buffer_text(&sql));
}

static Error *record_live(Settling *settling) {
    Group *group = settling->group;
    Table *table = settling->table;
    const Plan *plan = &table->plan;
    SCOPED_BUFFER(facts);
    SCOPED_BUFFER(along);
    unseen_note(plan, group->canary, &settling->after);
    facts_write(&settling->after, &facts);
    triggers_grant(group->name, plan, &along);
    if (!unseen_was_captured(&settling->before)) {
        log_info("capturing %s", plan->relation->text);
        return save(group, table, RECORD_LIVE, facts.data, buffer_text(&along));
    }
    const char *reason = stale_reason(settling);
    if (!reason) {
        Error *error = save_with_newcomers(settling, facts.data, buffer_text(&along));
        if (!error || group_is_cut_off(group, error))
            return error;
        error_free(error);
        reason = "a new partition could not be read";
    }
    log_info("%s needs a shake: %s", plan->relation->text, reason);
    triggers_audit_stale(group->name, plan, &along);
    return save(group, table, RECORD_LIVE, facts.data, along.data);
}

// This is on disk before any cut leaves the table's audits out.
static Error *record_interrupted(const Settling *settling) {
    SCOPED_BUFFER(facts);
    facts_write(settling->before.values.count > 0 ? &settling->before : &settling->after, &facts);
    return save(settling->group, settling->table, RECORD_INTERRUPTED, buffer_text(&facts), "");
}

Error *table_settle(Group *group, Table *table, Oid oid) {
    SCOPED(settling_free) Settling settling = {.group = group, .table = table, .oid = oid};
    SCOPED_ARENA(arena);
    const char *facts = table->record.facts;
    if (!facts[0])
        TRY(registry_recall(group->pg, &arena, oid, &facts));
    facts_read(&settling.before, facts);
    table->passing = true;
    Error *problem = equip(&settling);
    if (problem && group_is_cut_off(group, problem))
        return problem;
    set_problem(table, problem);
    if (!settling.captured)
        return record_interrupted(&settling);
    TRY(record_live(&settling));
    table->shape = shape_of(&table->arena, &table->plan);
    table->shape->id = table->record.id;
    table->shape->incarnation = table->record.incarnation;
    if (!table->plan.path)
        log_warning("no index of %s starts with its key, so each cut reads the whole table",
                    table->relation->text);
    return NULL;
}

Error *table_retire(Group *group, Table *table) {
    SCOPED_ARENA(arena);
    if (table->record.state == RECORD_LIVE)
        log_info("%s is no longer published", table_name_text(&arena, table->record.name));
    forget_definition(table);
    set_problem(table, NULL);
    table->passing = false;
    return save(group, table, RECORD_GONE, table->record.facts, "");
}
