#include "agent-source/tables/tracked.h"

#include "agent-source/derived/selection.h"
#include "common/fault.h"
#include "common/log.h"
#include "common/random.h"

#include <stdlib.h>
#include <string.h>

static const char *const STATES[] = {"live", "interrupted", "gone"};

const char *record_state_name(RecordState state) {
    return STATES[state];
}

RecordState record_state_of(const char *name) {
    RecordState state = RECORD_LIVE;
    while (state < RECORD_GONE && strcmp(name, STATES[state]) != 0)
        state++;
    return state;
}

// The record may borrow from the one that it replaces.
static void keep_record(Tracked *table, const Record *record) {
    Arena arena = {0};
    Record kept = *record;
    kept.name.schema = arena_text(&arena, record->name.schema);
    kept.name.table = arena_text(&arena, record->name.table);
    kept.facts = arena_text(&arena, record->facts);
    arena_free(&table->record_arena);
    table->record_arena = arena;
    table->record = kept;
    SCOPED_FACTS(facts);
    facts_read(&facts, kept.facts);
    table->marked = selection_was_virtual(&facts);
}

void *tracked_new(size_t size, const Record *record) {
    Tracked *table = memory_new(size);
    table->size = size;
    keep_record(table, record);
    table->published.id = record->id;
    return table;
}

void tracked_forget(Tracked *table) {
    arena_free(&table->arena);
    size_t kept = offsetof(Tracked, arena);
    memset((char *)table + kept, 0, table->size - kept);
}

void tracked_free(Tracked *table) {
    if (!table)
        return;
    arena_free(&table->arena);
    error_free(table->problem);
    arena_free(&table->record_arena);
    free(table);
}

Error *tracked_await_watches(Tracked *table) {
    for (size_t i = 0; i < table->listed.derivation->watches.count; i++) {
        const Tracked *watch = table->watches[i];
        if (watch->shape)
            continue;
        table->passing = watch->passing;
        return watch->problem ? error_copy(watch->problem)
                              : error_new(ERROR_RETRY, "a table that it watches has just gone");
    }
    return NULL;
}

void tracked_set_problem(Tracked *table, Error *problem) {
    table->problem_logged &=
        problem && table->problem && strcmp(problem->message, table->problem->message) == 0;
    error_free(table->problem);
    table->problem = problem;
}

static Error *save(const Registry *registry, Tracked *table, RecordState state, const char *facts,
                   const char *along) {
    const Record *old = &table->record;
    Record record = *old;
    record.state = state;
    record.facts = facts;
    if (table->listed.derivation) {
        record.oid = table->listed.mark;
    } else if (table->outline) {
        record.name = table->outline->name;
        record.oid = table->outline->oid;
    }
    if (record.oid != old->oid)
        record.incarnation = random_id();
    if (!along[0] && record.oid == old->oid && state == old->state &&
        strcmp(facts, old->facts) == 0 && strcmp(record.name.schema, old->name.schema) == 0 &&
        strcmp(record.name.table, old->name.table) == 0)
        return NULL;
    TRY(FAULT_AROUND("source", "record",
                     registry->save(registry->session, registry->group, &record, along)));
    keep_record(table, &record);
    return NULL;
}

Error *tracked_record_live(const Registry *registry, Tracked *table, const Facts *before,
                           const Facts *after, const char *stale_reason, const char *along) {
    SCOPED_BUFFER(facts);
    facts_write(after, &facts);
    const char *fed = table->listed.watch ? table->listed.derivation->text : NULL;
    if (!selection_was_captured(before))
        log_info("capturing %s%s%s", table->outline->text, fed ? " for " : "", fed ? fed : "");
    if (stale_reason && fed)
        log_info("%s needs a shake for its input %s: %s", fed, table->outline->text, stale_reason);
    else if (stale_reason)
        log_info("%s needs a shake: %s", table->outline->text, stale_reason);
    return save(registry, table, RECORD_LIVE, buffer_text(&facts), along);
}

const char *tracked_stale_reason(const Tracked *table, const char *reason) {
    return reason || table->record.state == RECORD_LIVE ? reason : "it was not captured for a time";
}

Error *tracked_record_interrupted(const Registry *registry, Tracked *table, const Facts *before,
                                  const Facts *after) {
    SCOPED_BUFFER(facts);
    facts_write(before->values.count > 0 ? before : after, &facts);
    return save(registry, table, RECORD_INTERRUPTED, buffer_text(&facts), "");
}

Error *tracked_record_gone(const Registry *registry, Tracked *table) {
    SCOPED_ARENA(arena);
    if (table->record.state == RECORD_LIVE && strcmp(table->record.name.schema, WATCH_SCHEMA) != 0)
        log_info("%s is no longer published", table_name_text(&arena, table->record.name));
    tracked_forget(table);
    tracked_set_problem(table, NULL);
    table->passing = false;
    table->listed = (Listed){0};
    return save(registry, table, RECORD_GONE, table->record.facts, "");
}

void tracked_publish(Tracked *table, Wire__Table *shape) {
    table->shape = shape;
    shape->id = table->record.id;
    shape->incarnation = table->record.incarnation;
    if (table->selection->path == NO_INDEX && !table->listed.derivation)
        log_warning("no index of %s starts with its key, so each cut reads the whole table",
                    table->outline->text);
}
