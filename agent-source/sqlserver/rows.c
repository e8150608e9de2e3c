#include "agent-source/sqlserver/rows.h"

#include "agent-source/sqlserver/rows.sql.h"
#include "common/keyset.h"
#include "common/rows.h"

#define KEYS_A_BATCH 2000
#define FIRST_STRIDE 64
#define LONGEST_STRIDE 50000
#define STRIDE_GROWTH 8
#define LEAST_ROW_SIZE 16 // what a row costs that the filter keeps back

// Where the rows of one batch go.
typedef struct {
    const MsLookup *sets; // for each result set, or one for all
    size_t set_count;
    RowSink sink;
    const char *unreadable; // the reason, for all of them
    Buffer line;
    bool sink_failed;
} Delivery;

static const char *flaw_of(const MsSelect *select, const MsRow *row) {
    const Selection *selection = &select->plan->selection;
    for (size_t i = 0; selection->key_nullable && i < selection->key.count; i++) {
        if (!row->values[i].data)
            return "its key holds a NULL";
    }
    if (!selection->key_unique && !selection->keyless && ms_integer(row, row->count - 1) > 1)
        return "several rows have this key";
    return row->flaw;
}

static Error *deliver(void *context, const MsRow *row) {
    Delivery *delivery = context;
    const MsLookup *set = &delivery->sets[MIN(row->set, delivery->set_count - 1)];
    const Selection *selection = &set->select.plan->selection;
    size_t width = set->select.keys_only ? selection->key.count : selection->columns.count;
    Buffer *line = &delivery->line;
    buffer_cut(line, 0);
    ms_add_row_text(line, row, 0, width);
    size_t size = line->size;
    if (selection->route)
        ms_add_row_text(line, row, width, 1);
    const char *text = buffer_text(line);
    Row taken = {set->table,
                 {text, size},
                 {text + size, line->size - size},
                 .unreadable =
                     delivery->unreadable ? delivery->unreadable : flaw_of(&set->select, row)};
    Error *error = delivery->sink.take(delivery->sink.context, &taken);
    delivery->sink_failed = error != NULL;
    return error;
}

bool ms_rows_can_go_on(Ms *ms) {
    int64_t state = 0;
    error_free(ms_query_integer(ms, SQL_TRANSACTION_STATE, MS_NO_PARAMS, &state));
    return state == 1;
}

// Takes the error over, and frees it if it may be one row's fault and the transaction goes on.
static Error *forgive(Ms *ms, Error *error) {
    if (error->class != ERROR_ROW)
        return error;
    if (ms_rows_can_go_on(ms)) {
        error_free(error);
        return NULL;
    }
    error->class = ERROR_OPERATOR;
    return error_hint(error_context(error, "a row fails `where`, a computed column or a query"),
                      "correct that row, or make the expression safe with TRY_CAST");
}

// Sets *fault to the number of an error that may be one row's.
static Error *run(Ms *ms, const char *sql, Delivery delivery, int *fault) {
    Error *error = ms_stream(ms, sql, MS_NO_PARAMS, deliver, &delivery);
    buffer_free(&delivery.line);
    *fault = ms_error_number(error);
    return error && !delivery.sink_failed ? forgive(ms, error) : error;
}

static Error *run_lookup(Ms *ms, MsLookup lookup, Delivery delivery, int *fault) {
    SCOPED_BUFFER(sql);
    delivery.sets = &lookup;
    delivery.set_count = 1;
    *fault = 0;
    if (!ms_select_keys(&sql, lookup.select, lookup.keys, lookup.count))
        return NULL;
    return run(ms, sql.data, delivery, fault);
}

static Error *unreadable_keys(const MsPlan *plan, int fault) {
    return error_new(ERROR_OPERATOR, "cannot read the keys of %s: error %d",
                     plan->relation->outline.text, fault);
}

// Narrows an error down to the rows that raise it. Its message may quote a column that is held
// back, so only its number travels.
static Error *look_up_carefully(Ms *ms, MsLookup lookup, RowSink sink) {
    SCOPED_ARENA(arena);
    int fault = 0;
    if (lookup.count <= MS_KEYS_A_STATEMENT) {
        TRY(run_lookup(ms, lookup, (Delivery){.sink = sink}, &fault));
        if (!fault)
            return NULL;
    }
    if (lookup.count > 1) {
        MsLookup rest = lookup;
        lookup.count /= 2;
        rest.keys += lookup.count;
        rest.count -= lookup.count;
        TRY(look_up_carefully(ms, lookup, sink));
        return look_up_carefully(ms, rest, sink);
    }
    lookup.select.keys_only = true;
    const char *reason = arena_format(
        &arena, "the source cannot read it: %s raises error %d",
        lookup.select.plan->relation->reads ? "the query" : "`where` or a computed column", fault);
    TRY(run_lookup(ms, lookup, (Delivery){.sink = sink, .unreadable = reason}, &fault));
    return fault ? unreadable_keys(lookup.select.plan, fault) : NULL;
}

// Statements that go to the server together.
typedef struct {
    Arena arena;
    Buffer sql;
    VECTOR(MsLookup) parts;
    size_t keys;
} Queue;

static void queue_free(Queue *queue) {
    arena_free(&queue->arena);
    buffer_free(&queue->sql);
    *queue = (Queue){0};
}

static Error *flush(Ms *ms, Queue *queue, RowSink sink) {
    int fault = 0;
    Delivery delivery = {queue->parts.items, queue->parts.count, .sink = sink};
    if (queue->parts.count > 0)
        TRY(run(ms, queue->sql.data, delivery, &fault));
    for (size_t i = 0; fault && i < queue->parts.count; i++)
        TRY(look_up_carefully(ms, queue->parts.items[i], sink));
    queue_free(queue);
    return NULL;
}

Error *ms_rows_look_up(Ms *ms, const MsLookup *lookups, size_t count, RowSink sink) {
    SCOPED(queue_free) Queue queue = {0};
    for (size_t i = 0; i < count; i++) {
        for (size_t first = 0; first < lookups[i].count; first += MS_KEYS_A_STATEMENT) {
            MsLookup part = lookups[i];
            part.keys += first;
            part.count = MIN(part.count - first, MS_KEYS_A_STATEMENT);
            if (ms_select_keys(&queue.sql, part.select, part.keys, part.count))
                VECTOR_ADD(&queue.arena, queue.parts, part);
            queue.keys += part.count;
            // After an error the sets of a batch are out of step, and a row would go astray.
            if (queue.keys >= KEYS_A_BATCH || part.select.plan->fallible)
                TRY(flush(ms, &queue, sink));
        }
    }
    return flush(ms, &queue, sink);
}

void ms_walk_free(MsWalk *walk) {
    buffer_free(&walk->place);
    *walk = (MsWalk){0};
}

// Finds where the walk's next stretch ends. That must be a place which reads back as it is.
static Error *next_stretch(Ms *ms, Arena *arena, MsSelect select, const MsWalk *walk, uint64_t rows,
                           MsStretch *stretch) {
    *stretch = (MsStretch){0};
    if (walk->begun)
        stretch->after = (Span){buffer_text(&walk->place), walk->place.size};
    for (; select.plan->order.count > 0; rows += rows / 2 + 1) {
        MsRows found = {0};
        SCOPED_BUFFER(place);
        TRY(ms_query(ms, arena, ms_select_place(arena, select, stretch->after, rows), MS_NO_PARAMS,
                     &found));
        if (found.count == 0)
            break;
        ms_add_row_text(&place, found.items, 0, found.items->count);
        Span until = {arena_copy(arena, buffer_text(&place), place.size), place.size};
        if (!found.items->flaw && ms_select_is_place(select.plan, until)) {
            stretch->until = until;
            break;
        }
    }
    return NULL;
}

static void pass(MsWalk *walk, MsStretch stretch) {
    buffer_cut(&walk->place, 0);
    buffer_add_span(&walk->place, stretch.until);
    walk->begun = true;
    walk->ended = !stretch.until.data;
}

// Stands between a step's statements and its sink.
typedef struct {
    MsStep *step;
    uint64_t rows;
    Arena arena;
    KeySet keys;  // where a row may fail: of those that were handed over, and then of the others
    size_t given; // how many were handed over before it did
    bool *mended; // by the number in `keys`, after that
} Stepping;

static void stepping_free(Stepping *stepping) {
    keyset_free(&stepping->keys);
    arena_free(&stepping->arena);
}

static Error *note_key(void *context, const Row *row) {
    Stepping *stepping = context;
    Span key = row_prefix(row->text, row->table->shape->key_columns);
    keyset_keep(&stepping->keys, &stepping->arena, key);
    return NULL;
}

static Error *take_stepped(void *context, const Row *row) {
    Stepping *stepping = context;
    MsStep *step = stepping->step;
    stepping->rows++;
    step->size += row->text.size + 1;
    if (step->select.plan->fallible && !step->select.plan->selection.keyless)
        TRY(note_key(stepping, row));
    return step->sink.take(step->sink.context, row);
}

static Error *take_missed(void *context, const Row *row) {
    Stepping *stepping = context;
    size_t number =
        keyset_find(&stepping->keys, row_prefix(row->text, row->table->shape->key_columns));
    if (number == KEYSET_ABSENT || number < stepping->given || stepping->mended[number])
        return NULL;
    stepping->mended[number] = true;
    return take_stepped(stepping, row);
}

static Error *read_stretch(Ms *ms, Stepping *stepping, MsStretch stretch) {
    Arena *arena = &stepping->arena;
    MsLookup whole = {stepping->step->select, .table = stepping->step->table};
    int fault = 0;
    TRY(run(ms, ms_select_stretch(arena, whole.select, stretch),
            (Delivery){&whole, 1, .sink = {take_stepped, stepping}}, &fault));
    if (!fault)
        return NULL;
    if (whole.select.plan->selection.keyless)
        return error_new(ERROR_OPERATOR, "a row of %s raises error %d",
                         whole.select.plan->relation->outline.text, fault);
    MsLookup keys = whole;
    keys.select.keys_only = true;
    stepping->given = stepping->keys.count;
    TRY(run(ms, ms_select_stretch(arena, keys.select, stretch),
            (Delivery){&keys, 1, .sink = {note_key, stepping}}, &fault));
    if (fault)
        return unreadable_keys(whole.select.plan, fault);
    stepping->mended = ARENA_NEW(arena, bool, stepping->keys.count);
    whole.count = stepping->keys.count - stepping->given;
    whole.keys = stepping->keys.keys + stepping->given;
    return look_up_carefully(ms, whole, (RowSink){take_missed, stepping});
}

Error *ms_rows_step(Ms *ms, MsWalk *walk, MsStep *step) {
    SCOPED(stepping_free) Stepping stepping = {.step = step};
    uint64_t stride = MAX(MIN(walk->stride ? walk->stride : FIRST_STRIDE, step->most_rows), 1);
    MsSelect placing = step->select;
    placing.condition = step->narrows ? placing.condition : NULL;
    MsStretch stretch;
    TRY(next_stretch(ms, &stepping.arena, placing, walk, stride, &stretch));
    TRY(read_stretch(ms, &stepping, stretch));
    pass(walk, stretch);
    step->rows = walk->ended ? stepping.rows : MAX(stepping.rows, stride);
    step->size = MAX(step->size, step->rows * LEAST_ROW_SIZE);
    size_t row_size = step->size / MAX(step->rows, 1) + 1;
    walk->stride = MIN(MIN(stride * STRIDE_GROWTH, LONGEST_STRIDE), step->room / row_size + 1);
    return NULL;
}

Error *ms_rows_count(Ms *ms, const MsPlan *plan, MsWalk *walk, uint64_t rows, int64_t *count) {
    SCOPED_ARENA(arena);
    MsStretch stretch;
    MsRows counts = {0};
    TRY(next_stretch(ms, &arena, (MsSelect){.plan = plan}, walk, rows, &stretch));
    TRY(ms_query(ms, &arena, ms_select_count(&arena, plan, stretch), MS_NO_PARAMS, &counts));
    for (size_t i = 0; i < counts.count; i++)
        *count += ms_integer(&counts.items[i], 0);
    pass(walk, stretch);
    return NULL;
}

Error *ms_rows_begin_read(Ms *ms) {
    return ms_run(ms, SQL_BEGIN_READ, MS_NO_PARAMS);
}

Error *ms_rows_end_read(Ms *ms, Error *error, bool *blocked) {
    *blocked = ms_is_lock_timeout(error);
    if (error && !*blocked)
        return error;
    Error *lost = ms_run(ms, SQL_END_READ, MS_NO_PARAMS);
    if (lost)
        return error_first(error, lost);
    error_free(error);
    return NULL;
}
