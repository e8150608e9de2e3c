#include "agent-source/inquiry/reading.h"

#include "common/clock.h"
#include "common/rows.h"
#include "common/stop.h"

#define LONGEST_SLEEP (100 * MILLISECOND)
#define MOST_KEYS 10000 // in one step

Error *reading_beat(void *context) {
    Reading *reading = context;
    return line_report(reading->line, reading->rows, reading->waiting_for);
}

Error *reading_wait(void *context, const char *waiting_for) {
    Reading *reading = context;
    return line_report(reading->line, reading->rows, waiting_for);
}

Error *reading_await_window(Reading *reading) {
    SCOPED_ARENA(arena);
    const char *reason = NULL;
    while (!pace_is_open(&reading->pace, clock_wall())) {
        if (!reason)
            reason = arena_format(&arena, "the source's window %s", reading->pace.window_text);
        TRY(reading_wait(reading, reason));
        stop_sleep(LONGEST_SLEEP);
    }
    return NULL;
}

static Error *rest(Reading *reading, uint64_t rows) {
    int64_t end = clock_steady();
    end += pace_charge(&reading->pace, rows, end);
    for (;;) {
        if (!pace_is_open(&reading->pace, clock_wall()))
            return error_new(ERROR_RETRY, "the source's window %s has closed",
                             reading->pace.window_text);
        TRY(reading_beat(reading));
        TRY(reading->driver->give_way(reading->view));
        int64_t left = end - clock_steady();
        if (left <= 0)
            return NULL;
        stop_sleep(MIN(left, LONGEST_SLEEP));
    }
}

static Error *rest_after(Reading *reading, const Step *step) {
    reading->waiting_for = step->blocked ? "a lock on the source's table" : NULL;
    return rest(reading, step->cost);
}

// One of the three reads.
typedef struct {
    Reading *reading;
    RowSink sink;
    uint64_t unpaid; // rows of a query
    Arena arena;
    KeySet fetched;
} Read;

static void read_free(Read *read) {
    keyset_free(&read->fetched);
    arena_free(&read->arena);
}

static Error *take_in_scope(void *context, const Row *row) {
    Read *read = context;
    Reading *reading = read->reading;
    if (reading->scope->restricted && keyset_find(&reading->routes, row->route) == KEYSET_ABSENT)
        return NULL;
    reading->rows++;
    return read->sink.take(read->sink.context, row);
}

Error *reading_scan(Reading *reading, RowSink sink) {
    Read read = {.reading = reading, .sink = sink};
    Step step = {0};
    while (!step.ended) {
        TRY(rest_after(reading, &step));
        step = (Step){.most_rows = pace_step(&reading->pace), .sink = {take_in_scope, &read}};
        TRY(reading->driver->scan(reading->view, &step));
    }
    TRY(reading->driver->check(reading->view));
    return rest_after(reading, &step);
}

static Error *take_once(void *context, const Row *row) {
    Read *read = context;
    Span key = row_prefix(row->text, row->table->shape->key_columns);
    size_t count = read->fetched.count;
    if (keyset_keep(&read->fetched, &read->arena, key) < count)
        return NULL;
    return take_in_scope(read, row);
}

Error *reading_fetch(Reading *reading, Span keys, RowSink sink) {
    SCOPED(read_free) Read read = {.reading = reading, .sink = sink};
    const Wire__Table *shape = reading->driver->subject(reading->view)->table.shape;
    size_t most = MIN(pace_step(&reading->pace), MOST_KEYS);
    Span *batch = ARENA_NEW(&read.arena, Span, most);
    TRY(rest(reading, 0));
    while (keys.size > 0) {
        size_t count = 0;
        while (count < most && rows_next(&keys, &batch[count])) {
            if (row_field_count(batch[count++]) != shape->key_columns)
                return error_new(ERROR_USAGE, "a key of %s has %u values",
                                 reading->scope->table_name, shape->key_columns);
        }
        Step step;
        do {
            step = (Step){.sink = {take_once, &read}};
            TRY(reading->driver->look_up(reading->view, batch, count, &step));
            TRY(rest_after(reading, &step));
        } while (step.blocked);
    }
    return reading->driver->check(reading->view);
}

static Error *take_paced(void *context, const Row *row) {
    Read *read = context;
    TRY(take_in_scope(read, row));
    if (++read->unpaid < MIN(pace_step(&read->reading->pace), MOST_KEYS))
        return NULL;
    uint64_t rows = read->unpaid;
    read->unpaid = 0;
    return rest(read->reading, rows);
}

Error *reading_query(Reading *reading, const Wire__Dataset *dataset, RowSink sink) {
    Read read = {.reading = reading, .sink = sink};
    return reading->driver->query(reading->view, dataset, (RowSink){take_paced, &read});
}
