#include "agent-target/reconcile/dataset.h"

#include "agent-target/reconcile/intake.h"
#include "agent-target/reconcile/live.h"
#include "agent-target/reconcile/standalone.h"
#include "agent-target/reconcile/topic.h"
#include "common/chunk.h"
#include "common/clock.h"
#include "common/lines.h"

#include <string.h>

#define CHECK_INTERVAL (250 * MILLISECOND)

typedef struct {
    Attempt *attempt;
    Standing standing; // without a stream
    Intake intake;
    Lines rows; // of an own dataset
    TopicRows *topic;
    KeySpool unreadable; // keys of a topic
} Copying;

static void copying_free(Copying *copying) {
    intake_free(&copying->intake);
    lines_free(&copying->rows);
    topic_free(copying->topic);
    keyspool_free(&copying->unreadable);
}

static bool has_column(const Wire__Table *shape, const char *name) {
    for (size_t i = 0; i < shape->n_columns; i++) {
        if (strcmp(shape->columns[i]->name, name) == 0)
            return true;
    }
    return false;
}

static Error *fit_to_stream(Attempt *attempt, Wire__Table *shape) {
    const Wire__Table *streams = attempt->errand->shape;
    bool same_key = shape->key_columns == streams->key_columns;
    for (size_t i = 0; same_key && i < shape->key_columns; i++)
        same_key = strcmp(shape->columns[i]->name, streams->columns[i]->name) == 0;
    if (!same_key)
        return error_new(ERROR_RETRY, "%s has another key by now", attempt->item->name);
    attempt_remap(attempt, shape);
    // A change log's own columns, and those that the source has only just added.
    for (size_t i = 0; i < shape->n_columns; i++) {
        if (!has_column(streams, shape->columns[i]->name))
            attempt->table->mapping->columns[i] = NULL;
    }
    return NULL;
}

static Error *take_shape(void *context, const Wire__Table *found) {
    Copying *copying = context;
    Attempt *attempt = copying->attempt;
    if (!found)
        return error_new(ERROR_BUG, "the source sent a dataset without its shape");
    const Wire__Table *known = attempt->table->mapping->shape;
    Wire__Table *shape = wire_copy(&attempt->arena, &found->base);
    shape->id = known->id;
    shape->schema = arena_text(&attempt->arena, known->schema);
    shape->name = arena_text(&attempt->arena, known->name);
    TRY(shape_check(shape));
    TRY(attempt->errand->lender
            ? fit_to_stream(attempt, shape)
            : standalone_take(attempt, &copying->standing, shape, &copying->intake.places));
    TRY(attempt_open_mirror(attempt, true));
    intake_start_tally(&copying->intake);
    return NULL;
}

static Error *take_rows(void *intake, Span rows) {
    return intake_take(intake, WIRE__CHUNK__KIND__UPSERTS, rows);
}

static Error *take_row(void *context, Span row) {
    Copying *copying = context;
    return lines_add(&copying->rows, row);
}

static Error *count_records(void *attempt, uint64_t records) {
    return attempt_progress(attempt, "reading the topic", records, 0);
}

static Error *take_unreadable(void *context, Span key) {
    Copying *copying = context;
    return keyspool_add(&copying->unreadable, key);
}

static Error *check_complete(const Attempt *attempt, const char *doubt) {
    if (!doubt || !reach_purges(&(Reach){.order = attempt->assignment->order}))
        return NULL;
    return error_hint(error_new(ERROR_USAGE,
                                "this pattern would drop the rows that the dataset %s lacks, and "
                                "its topic is possibly incomplete: %s",
                                attempt->assignment->dataset->name, doubt),
                      "use --pattern smooth, or log-wise to follow its deletes too");
}

static Error *copy_topic(Copying *copying) {
    Attempt *attempt = copying->attempt;
    const Wire__Assignment *assignment = attempt->assignment;
    TopicOrder order = {attempt->agent->config, assignment->dataset,
                        attempt->errand->shape, .range = assignment->order->range,
                        .beat = count_records,  .context = attempt};
    // The columns of a source's table may go by other names here.
    if (!assignment->source[0]) {
        order.columns = copying->standing.columns;
        order.key = copying->standing.key;
    }
    TRY(topic_read(&order, &copying->topic));
    TRY(check_complete(attempt, topic_doubt(copying->topic)));
    attempt->complaint = topic_complaint(copying->topic, &attempt->unreadable);
    TRY(take_shape(copying, topic_shape(copying->topic)));
    copying->unreadable.folder = config_text(attempt->agent->config, "spool");
    TRY(topic_give(copying->topic, take_row, take_unreadable, copying));
    return lines_flush(&copying->rows);
}

// A query has a connection of its own, since the mirror is filled while it runs.
static Error *copy_own(Copying *copying) {
    const Attempt *attempt = copying->attempt;
    const Agent *agent = attempt->agent;
    const char *name = attempt->assignment->dataset->name;
    const Wire__Dataset *dataset = datasets_find(agent->datasets, name);
    if (!dataset)
        return error_hint(error_new(ERROR_USAGE, "the target has no dataset %s any more", name),
                          "put its section back into the target's config");
    if (dataset->is_topic)
        return copy_topic(copying);
    Query query = {dataset, dataset_query(agent->config, dataset), attempt->errand->shape,
                   attempt->assignment->order->range};
    Destination *reading = NULL;
    TRY(agent_connect(agent, &reading));
    Error *error = agent->driver->run_query(reading, &query, take_shape, take_row, copying);
    agent->driver->close(reading);
    return error ? error : lines_flush(&copying->rows);
}

static Error *copy_from_source(Copying *copying, const char *stage) {
    SCOPED(inquiry_end) Inquiry *inquiry = inquiry_new(copying->attempt);
    SCOPED_ARENA(arena);
    Wire__Answer *answer = NULL;
    TRY(inquiry_ask(inquiry, wire_new(&arena, &wire__question__open_dataset__descriptor)));
    TRY(inquiry_await(inquiry, stage, &arena, &answer));
    copying->intake.estimated_rows = answer->rows;
    TRY(take_shape(copying, answer->shape));
    copying->intake.inquiry = inquiry;
    return intake_fetch_all(&copying->intake);
}

// A dataset that lags then has every change that was applied here before the watch began.
static Error *pass_safety_delta(Attempt *attempt) {
    int64_t left = attempt->assignment->dataset->safety_delta_us;
    for (int64_t end = clock_steady() + left; left > 0; left = end - clock_steady()) {
        TRY(attempt_progress(attempt, "waiting for safety_delta to pass", 0, 0));
        stop_sleep(MIN(left, CHECK_INTERVAL));
    }
    return NULL;
}

static Error *get_ready(Copying *copying) {
    Attempt *attempt = copying->attempt;
    const Wire__Assignment *assignment = attempt->assignment;
    if (!attempt->errand->lender)
        return standalone_examine(attempt, &copying->standing);
    TRY(live_join(attempt, SPOOL_FROM_NOW));
    if (assignment->own_dataset)
        TRY(standalone_rule_out(attempt));
    // What rules the pattern out shows before the wait. A log's mirror needs the log's columns.
    if (assignment->order->repairs && !assignment->dataset->operation_column[0])
        TRY(attempt_open_mirror(attempt, false));
    return pass_safety_delta(attempt);
}

// The source's dataset may hold changes that are still on their way. They are all here, and so
// count as touched, at a cut that is made afterwards.
static Error *take_snapshot(Attempt *attempt) {
    if (!attempt->errand->lender) {
        attempt->finding->time = clock_wall();
        return attempt->driver->take_snapshot(attempt->mirror);
    }
    if (attempt->assignment->own_dataset)
        return live_pin_here(attempt);
    SCOPED(inquiry_end) Inquiry *inquiry = inquiry_new(attempt);
    return live_pin(attempt, inquiry);
}

static void see_topic_as_log(Attempt *attempt) {
    Wire__Assignment *assignment = wire_copy(&attempt->arena, &attempt->assignment->base);
    assignment->dataset = topic_as_log(&attempt->arena, assignment->dataset);
    attempt->assignment = assignment;
}

Error *dataset_stage(Attempt *attempt) {
    if (attempt->assignment->dataset->is_topic &&
        attempt->assignment->order->pattern == WIRE__ORDER__PATTERN__LOG_WISE)
        see_topic_as_log(attempt);
    static const char STAGE[] = "running the query";
    SCOPED(copying_free) Copying copying = {attempt, .intake = {.attempt = attempt},
                                            .rows = {CHUNK_SIZE, take_rows, &copying.intake, {0}}};
    TRY(get_ready(&copying));
    TRY(attempt_progress(attempt, STAGE, 0, 0));
    TRY(attempt->assignment->own_dataset ? copy_own(&copying) : copy_from_source(&copying, STAGE));
    intake_record(attempt, copying.intake.tally);
    TRY(take_snapshot(attempt));
    TRY(keyspool_read(&copying.unreadable, attempt_overtake_keys, attempt));
    return attempt_overtake(attempt);
}
