#include "agent-target/shake.h"

#include "agent-target/adoption.h"
#include "agent-target/sweep.h"
#include "common/chunk.h"
#include "common/fault.h"
#include "common/lines.h"
#include "common/log.h"

#include <inttypes.h>

// Parked rows go: the upserts among them come again, and the deletes are inferred.
static Error *start_recording(Stream *stream, Table *table) {
    bool needed = table->mapping->delete_mode != DELETE_IGNORE;
    sweep_cancel(stream, table);
    TRY(stream_unpark_all(stream, table));
    TRY(stream->driver->reset_record(stream->destination, table, needed ? &needed : NULL));
    table->state.recording = needed;
    return NULL;
}

static bool follows_truncate(const Table *table, const Wire__Event *event) {
    return event->truncated && table_is_written(table) &&
           table->mapping->truncate_mode == TRUNCATE_FOLLOW &&
           table->mapping->delete_mode != DELETE_IGNORE;
}

static void end_scan(Table *table) {
    TableState *state = &table->state;
    log_info("%s %s", state->loaded ? "shook" : "loaded", table->mapping->name);
    state->phase = PHASE_LIVE;
    state->scan = 0;
    state->loaded = true;
    state->requested = state->forced = state->rewrite = false;
}

Error *shake_before_rows(Stream *stream, Table *table, const Wire__Event *event) {
    const Mapping *mapping = table->mapping;
    TableState *state = &table->state;
    if (event->truncated && table_is_written(table) && mapping->truncate_mode == TRUNCATE_HALT)
        return error_hint(error_new(ERROR_OPERATOR,
                                    "%s was truncated at the source, and truncate = halt",
                                    mapping->name),
                          "set truncate = follow or truncate = ignore, and restart the agent");
    if (event->stale)
        TRY(stream_want(stream, table));
    if (!event->scan_begins && !follows_truncate(table, event))
        return NULL;
    TRY(stream_inspect(stream, table));
    if (state->phase == PHASE_DETACHED)
        return NULL;
    if (event->scan_begins) {
        log_info("%s %s", state->loaded ? "shaking" : "loading", mapping->name);
        state->phase = PHASE_LOADING;
        state->scan = event->scan_begins;
        state->stale = false;
        state->held = 0;
        table->rewriting = state->rewrite;
    }
    // The truncate deletes all that the sweep could have found.
    if (table_is_sweeping(table))
        end_scan(table);
    if (state->requested || follows_truncate(table, event))
        TRY(stream->driver->forget_kept(stream->destination, table));
    TRY(table_blame(table, start_recording(stream, table)));
    table->filling = state->phase == PHASE_LOADING && !state->recording;
    return stream_save(stream, table);
}

typedef struct {
    Changes *changes;
    uint64_t table;
} Deletes;

static Error *add_deletes(void *context, Span keys) {
    const Deletes *deletes = context;
    return changes_add_deletes(deletes->changes, deletes->table, keys);
}

static Error *delete_rest(Stream *stream, const Table *table, Changes *changes) {
    SCOPED(lines_free) Lines keys = {CHUNK_SIZE, add_deletes, &(Deletes){changes, table->id}, {0}};
    TRY(stream->driver->read_rest(stream->destination, table, lines_add, &keys));
    return lines_flush(&keys);
}

Error *shake_held(const Table *table) {
    if (table->state.held == 0)
        return NULL;
    return error_hint(error_new(ERROR_OPERATOR,
                                "a shake would delete %" PRIu64 " rows of %s, more than max_delete",
                                table->state.held, table->mapping->destination),
                      "if the source is right, run `rowcast shake %s --force`",
                      table->mapping->name);
}

static Error *judge_rest(Stream *stream, Table *table, Changes *changes) {
    const Mapping *mapping = table->mapping;
    TableState *state = &table->state;
    if (!state->loaded && !state->requested && mapping->existing_rows == EXISTING_KEEP)
        return stream->driver->keep_rest(stream->destination, table);
    if (mapping->shape->incomplete)
        return NULL;
    uint64_t rest = 0;
    uint64_t all = table->swept_rows;
    TRY(stream->driver->count_rest(stream->destination, table, &rest, &all));
    if (state->forced || rest <= mapping->max_delete.rows ||
        100 * rest <= mapping->max_delete.percent * all)
        return rest > 0 ? delete_rest(stream, table, changes) : NULL;
    state->held = rest;
    Error *held = shake_held(table);
    log_error(held);
    error_free(held);
    return NULL;
}

Error *shake_infer_deletes(Stream *stream, Table *table, const Wire__Event *event,
                           Changes *changes) {
    TableState *state = &table->state;
    bool ends = event->scan_ends && event->scan_ends == state->scan;
    bool truncates = follows_truncate(table, event);
    if (!ends && !truncates)
        return NULL;
    TRY(stream_inspect(stream, table));
    if (state->phase == PHASE_DETACHED)
        return NULL;
    bool large = false;
    const SweepDriver *sweeps = stream->driver->sweeps;
    bool judges = !truncates && !table->mapping->shape->incomplete;
    if (sweeps && state->recording && judges && !table_is_sweeping(table))
        TRY(table_blame(table, sweeps->set_record_aside(stream->destination, table, &large)));
    if (large) {
        state->scan = SCAN_SWEEPING;
        stream->may_sweep = true;
        return stream_save(stream, table);
    }
    if (state->recording) {
        TRY(table_blame(table, truncates ? delete_rest(stream, table, changes)
                                         : judge_rest(stream, table, changes)));
        TRY(stream->driver->reset_record(stream->destination, table, NULL));
        state->recording = false;
    }
    if (truncates)
        state->held = 0;
    if (ends)
        end_scan(table);
    return stream_save(stream, table);
}

// Starting over puts back whatever the table lacks: itself, or a column. The job of an earlier
// --rewrite ends with this shake, which must then keep its promise.
Error *shake_request(Stream *stream, Table *table, const Wire__Job *job) {
    table->state.requested = true;
    table->state.forced = job->force;
    table->state.rewrite |= job->rewrite;
    if (table->state.phase == PHASE_DETACHED)
        return NULL;
    table->inspected = false;
    Error *unfit = stream_inspect(stream, table);
    if (unfit && unfit->class != ERROR_OPERATOR)
        return unfit;
    bool starts_over = unfit || table->state.phase == PHASE_DETACHED;
    error_free(unfit);
    stream->driver->begin(stream->destination);
    TRY(starts_over ? stream_detach(stream, table, NULL) : stream_want(stream, table));
    TRY(FAULT_AROUND("target", "shake", stream->driver->commit(stream->destination, NULL)));
    return starts_over ? adopt_table(stream, table) : NULL;
}

Error *shake_after_gap(Stream *stream, const Wire__Position *position) {
    bool announced = false;
    stream->driver->begin(stream->destination);
    for (size_t i = 0; i < stream->tables.count; i++) {
        Table *table = stream->tables.items[i];
        if (!table_is_written(table))
            continue;
        if (!announced)
            log_warning("the hub cannot go on from cut %" PRIu64 "; shaking every table",
                        stream->position.number);
        announced = true;
        table->state.phase = PHASE_WAITING;
        TRY(stream_want(stream, table));
    }
    TRY(FAULT_AROUND("target", "gap", stream->driver->commit(stream->destination, position)));
    stream->position.number = position->number;
    stream->position.id = position->id;
    stream->takings_changed = true;
    return NULL;
}
