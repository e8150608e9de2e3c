#include "agent-hub/reconcile/evidence.h"

#include "agent-hub/reconcile/scope.h"
#include "common/clock.h"

#include <xxhash.h>

static void PRINTF_LIKE(2, 3) add_filter(Buffer *filter, const char *format, ...) {
    buffer_separate(filter, "; ");
    va_list arguments;
    va_start(arguments, format);
    buffer_format_list(filter, format, arguments);
    va_end(arguments);
}

static void add_routes(const Model *model, const Assignment *assignment, uint32_t item,
                       Buffer *filter) {
    SCOPED_ARENA(arena);
    Wire__Scope *scope = NULL;
    Error *error = scope_of(model, assignment, item, &arena, &scope);
    if (!error && scope->restricted) {
        const Stream *stream = model_stream(model, assignment->task->stream);
        add_filter(filter, "routes %s in (",
                   catalog_find(&stream->catalog, scope->table)->shape->route_column);
        for (size_t i = 0; i < scope->n_routes; i++) {
            buffer_add_text(filter, i > 0 ? ", " : "");
            buffer_add_span(filter, wire_span(scope->routes[i]));
        }
        buffer_add_char(filter, ')');
    }
    error_free(error);
}

// Everything but the target's own settings that keeps rows out of the comparison.
static char *filter_of(const Model *model, const Assignment *assignment, uint32_t item,
                       Arena *arena) {
    const Wire__Order *order = assignment->job->saved->order;
    SCOPED_BUFFER(filter);
    if (assignment->outcomes[item].filter[0])
        add_filter(&filter, "where %s", assignment->outcomes[item].filter);
    add_routes(model, assignment, item, &filter);
    if (order->range)
        add_filter(&filter, "range %s=%s..%s", order->range->column, order->range->low,
                   order->range->high);
    for (size_t i = 0; i < order->n_keys; i++)
        add_filter(&filter, "key %s", order->keys[i]);
    if (order->since_oldest[0])
        add_filter(&filter, "since oldest %s", order->since_oldest);
    if (order->partition[0])
        add_filter(&filter, "partition %s", order->partition);
    return arena_text(arena, buffer_text(&filter));
}

static Saved__Evidence *new_evidence(const Model *model, const Assignment *assignment,
                                     uint32_t item, Arena *arena) {
    const Saved__Task *task = assignment->task;
    const Wire__Order *order = assignment->job->saved->order;
    Saved__Evidence *evidence = wire_new(arena, &saved__evidence__descriptor);
    evidence->job = assignment->job->saved->id;
    evidence->source = task->source_name;
    evidence->target = task->target_name;
    evidence->table = task->items[item]->name;
    evidence->stream = task->stream;
    evidence->table_id = task->items[item]->table;
    evidence->filter = filter_of(model, assignment, item, arena);
    evidence->restricted =
        order->range || order->n_keys > 0 || order->since_oldest[0] || order->partition[0];
    evidence->order = wire_new(arena, &wire__order__descriptor);
    evidence->order->repairs = order->repairs;
    evidence->order->pattern = order->pattern;
    evidence->order->dataset = order->dataset;
    evidence->order->dry_run = order->dry_run;
    return evidence;
}

Error *evidence_of(Hub *hub, const Assignment *assignment, uint32_t item, Arena *arena,
                   Saved__Evidence **evidence) {
    int64_t id = assignment->outcomes[item].evidence;
    Messages found = {0};
    if (id)
        TRY(store_list_evidence(hub->store, id, 1, arena, &found));
    Saved__Evidence *stored = found.count > 0 ? found.items[0] : NULL;
    if (stored && stored->id == id && stored->order) {
        *evidence = stored;
        return NULL;
    }
    *evidence = new_evidence(&hub->model, assignment, item, arena);
    if (id)
        (*evidence)->problem = problem_of(
            arena, error_new(ERROR_ROW, "the result in the hub's store is damaged or has expired"));
    return NULL;
}

// `status` may be served without a token, so a verdict holds no values.
static void save_verdict(Store *store, const Saved__Task *task, const Saved__Evidence *evidence) {
    Saved__Evidence verdict = *evidence;
    Wire__Finding finding;
    verdict.filter = "";
    if (evidence->finding) {
        finding = *evidence->finding;
        finding.n_samples = finding.n_conditions = finding.n_columns = finding.n_column_counts = 0;
        verdict.finding = &finding;
    }
    uint64_t id = evidence->table_id ? evidence->table_id
                                     : XXH3_64bits_withSeed(evidence->table,
                                                            strlen(evidence->table), task->source);
    // A look at a part of the table stands beside the last one at all of it, until the next such.
    RecordKey whole = {RECORD_VERDICT, task->target, id};
    RecordKey part = {RECORD_VERDICT, task->target, ~id};
    if (!evidence->restricted)
        store_drop_record(store, part);
    store_put_record(store, evidence->restricted ? part : whole, &verdict.base);
}

void evidence_save(Hub *hub, Assignment *assignment, uint32_t item, Saved__Evidence *evidence) {
    if (!evidence->id) {
        evidence->id = hub->evidence_id = MAX(clock_wall(), hub->evidence_id + 1);
        assignment->outcomes[item].evidence = evidence->id;
        assignment_save(assignment, item, hub->store);
    }
    store_put_evidence(hub->store, evidence);
    // No later verify would replace the verdict on a table that is in no stream for now.
    bool lasting = !assignment->task->items[item]->obstacle;
    if (lasting && (evidence->finding || !evidence->order->repairs) &&
        model_agent(&hub->model, assignment->task->target))
        save_verdict(hub->store, assignment->task, evidence);
}

Error *evidence_close(Hub *hub, Assignment *assignment, uint32_t item, Saved__Outcome__State state,
                      Wire__Problem *problem) {
    if (state == SAVED__OUTCOME__STATE__FAILED || assignment->outcomes[item].evidence) {
        SCOPED_ARENA(arena);
        Saved__Evidence *evidence = NULL;
        TRY(evidence_of(hub, assignment, item, &arena, &evidence));
        evidence->problem = problem;
        evidence_save(hub, assignment, item, evidence);
    }
    assignment_end_item(assignment, item, state, problem, hub->store);
    hub->edition += !task_is_open(assignment->task);
    return NULL;
}
