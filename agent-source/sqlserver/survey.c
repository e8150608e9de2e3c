#include "agent-source/sqlserver/survey.h"

#include "agent-source/sqlserver/install.h"
#include "agent-source/sqlserver/registry.h"
#include "agent-source/sqlserver/survey.sql.h"
#include "agent-source/sqlserver/triggers.h"
#include "agent-source/tables/inputs.h"

Error *ms_survey_prepare(MsGroup *group, Roster *roster) {
    SCOPED_ARENA(arena);
    Records records = {0};
    const char *prefix = NULL;
    TRY(ms_registry_load(group->session.ms, &arena, group->name, &records));
    TRY(ms_lineage_prefix(group->session.ms, &arena, &prefix));
    *roster = roster_make(group->config, &group->registry, sizeof(MsTracked), records, prefix);
    return NULL;
}

// All that a survey reads of a catalog in which nothing has changed.
typedef struct {
    Arena arena;
    Listing all;
    MsFingerprint *fingerprints; // as in the roster's listing
    Inflows inflows;
    MsRows identities;
} Sight;

static void sight_free(Sight *sight) {
    arena_free(&sight->arena);
}

Error *ms_survey_finds_target(Ms *ms, bool *found) {
    int64_t view = 0;
    TRY(ms_query_integer(ms, SQL_HAS_INFLOW, MS_NO_PARAMS, &view));
    *found = view != 0;
    return NULL;
}

static Error *read_inflows(Ms *ms, Sight *sight) {
    Arena *arena = &sight->arena;
    MsRows rows;
    TRY(ms_query(ms, arena, SQL_INFLOW, MS_NO_PARAMS, &rows));
    for (size_t i = 0; i < rows.count; i++) {
        const MsRow *row = &rows.items[i];
        VECTOR_ADD(arena, sight->inflows,
                   (Inflow){(uint32_t)ms_integer(row, 0), row->values[1].data,
                            (uint64_t)ms_integer(row, 2),
                            arena_format(arena, "%s:%s", row->values[3].data, row->values[4].data),
                            ms_boolean(row, 5), row->values[6].data});
    }
    return NULL;
}

static Error *look(MsGroup *group, Sight *sight) {
    Ms *ms = group->session.ms;
    Arena *arena = &sight->arena;
    TRY(ms_session_isolate(&group->session, true));
    TRY(ms_relation_list(ms, arena, &sight->all));
    TRY(read_inflows(ms, sight));
    Listing own = roster_choose(group->config, group->name, arena, sight->all);
    sight->fingerprints = ARENA_NEW(arena, MsFingerprint, own.count);
    TRY(ms_relation_fingerprints(ms, own, sight->fingerprints));
    return ms_query(ms, arena, SQL_IDENTITY_VALUES, MS_NO_PARAMS, &sight->identities);
}

// Nothing is known of the oid 0.
static void note_dropped(Roster *roster, Listing all) {
    for (size_t i = 0; i < roster->former.count; i++) {
        const Record *record = &roster->former.items[i]->record;
        bool dropped = record->oid != 0 && !roster->former.items[i]->marked;
        for (size_t j = 0; dropped && j < all.count; j++)
            dropped = all.items[j].oid != record->oid;
        if (dropped)
            VECTOR_ADD(&roster->survey_arena, roster->survey.dropped, record->id);
    }
}

static bool has_changed(const MsTracked *table, uint64_t fingerprint) {
    const MsRelation *old = table->relation;
    return !old || old->outline.oid != table->tracked.listed.oid ||
           old->fingerprint != fingerprint || table->tracked.passing ||
           (table->tracked.problem && ms_plan_awaits_grant(old));
}

// Any open transaction with DDL locks the catalog. Cuts check their own tables, and can go on.
static Error *look_later(Roster *roster, Error *lock_timeout) {
    error_free(lock_timeout);
    roster->survey.pending = roster->survey.unfinished = true;
    return NULL;
}

// Its watches cover the tables that it reads. Nothing shows when the cause of a problem has gone.
static Error *settle_derived(MsGroup *group, Roster *roster, MsTracked *table, bool watch_settled) {
    bool same = !watch_settled && table->tracked.shape && !table->tracked.passing;
    Error *error = same ? ms_reads_compare(group->session.ms, table->relation->reads, &same) : NULL;
    if (ms_is_lock_timeout(error))
        return look_later(roster, error);
    TRY(error);
    return same ? NULL : ms_table_settle(group, table);
}

static Error *settle_changed(MsGroup *group, Roster *roster, const Sight *sight) {
    bool watch_settled = false;
    for (size_t i = 0; i < roster->listing.count; i++) {
        MsTracked *table = (MsTracked *)roster->present.items[i];
        const Listed *listed = &table->tracked.listed;
        if (listed->inputs) {
            TRY(settle_derived(group, roster, table, watch_settled));
            watch_settled = false;
        } else if (has_changed(table, sight->fingerprints[i].whole)) {
            roster->sweep_owed = roster->sweep_owed || listed->oid || table->relation;
            watch_settled = listed->watch != NULL;
            TRY(listed->oid ? ms_table_settle(group, table)
                            : roster_miss_input(roster, &table->tracked, sight->all));
        }
    }
    return NULL;
}

static Error *sweep(MsGroup *group, Roster *roster) {
    SCOPED_ARENA(arena);
    TextList wanted = {0};
    for (size_t i = 0; i < roster->captured.count; i++)
        VECTOR_ADD(
            &arena, wanted,
            ms_trigger_name(&arena, group->name, roster->captured.items[i]->selection->capture));
    Error *error = ms_install_sweep(&group->session, group->name, wanted);
    if (ms_session_is_cut_off(&group->session, error))
        return error;
    roster_note_sweep(roster, error);
    return NULL;
}

static void publish_identity(Roster *roster, const MsRow *row) {
    Tracked *table = roster_find_oid(roster, (uint32_t)ms_integer(row, 0));
    for (size_t i = 0; table && table->shape && row->values[2].data && i < table->shape->n_columns;
         i++) {
        if (table->shape->columns[i]->id != ms_integer(row, 1))
            continue;
        Wire__SequenceValue *value =
            wire_new(&roster->survey_arena, &wire__sequence_value__descriptor);
        value->column = table->shape->columns[i]->id;
        value->value = ms_integer(row, 2);
        table->published.sequences = ARENA_NEW(&roster->survey_arena, Wire__SequenceValue *, 1);
        table->published.sequences[0] = value;
        table->published.sequence_count = 1;
    }
}

Error *ms_survey_run(MsGroup *group, Roster *roster, bool again) {
    SCOPED(sight_free) Sight sight = {0};
    Error *error = look(group, &sight);
    if (again && ms_is_lock_timeout(error))
        return look_later(roster, error);
    TRY(error);
    TRY(roster_match(roster, sight.all));
    note_dropped(roster, sight.all);
    TRY(settle_changed(group, roster, &sight));
    roster_collect(roster);
    if (roster->sweep_owed)
        TRY(sweep(group, roster));
    roster_publish(roster);
    inputs_review(roster, sight.all, sight.inflows);
    for (size_t i = 0; i < sight.identities.count; i++)
        publish_identity(roster, &sight.identities.items[i]);
    return NULL;
}
