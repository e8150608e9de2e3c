#include "agent-target/reconcile/local/scan.h"

#include "agent-target/reconcile/local/notation.h"
#include "agent-target/reconcile/local/scan.sql.h"
#include "common/keyset.h"

#define LOOKED_UP_AT_ONCE 1000

typedef struct {
    Mirror *mirror;
    LineReader *reader;
    void *context;
    Buffer identity;
    Buffer line;
    uint64_t count;

    // While rows are gathered.
    bool sweeps;       // every row in range is taken
    bool takes_wanted; // ... and each with a marked key
    Arena arena;
    KeySet keys; // those of the look-up in hand
} Scan;

static void scan_free(Scan *scan) {
    buffer_free(&scan->identity);
    buffer_free(&scan->line);
    keyset_free(&scan->keys);
    arena_free(&scan->arena);
}

static Error *read_rows(Scan *scan, Wanted wanted, HeldRowReader *reader) {
    return scan->mirror->reader->read(scan->mirror->reading, wanted, reader, scan);
}

static Wanted in_range(const Mirror *mirror) {
    size_t place = mirror->reach.range_place;
    return place == NO_PLACE
               ? (Wanted){0}
               : (Wanted){.range = mirror->reach.order->range, .column = mirror->columns[place]};
}

// Of the row that was split last.
static Span identity_of(Scan *scan) {
    buffer_cut(&scan->identity, 0);
    local_add_row_key(scan->mirror, &scan->identity);
    return buffer_span(&scan->identity);
}

static Error *hand_over(Scan *scan) {
    Error *error = scan->reader(scan->context, buffer_span(&scan->line));
    buffer_cut(&scan->line, 0);
    return error;
}

void local_choose_forms(Mirror *mirror, Wire__Form *forms) {
    for (size_t i = 0; i < mirror->shape->n_columns; i++)
        forms[i] = WIRE__FORM__FORM_LEFT_OUT;
    for (size_t i = 0; i < mirror->compared.count; i++) {
        size_t place = mirror->compared.items[i];
        forms[place] =
            notation_form(local_column(mirror, place)->type, mirror->shape->columns[place]->type);
    }
}

static Error *print_row(void *context, const HeldRow *row) {
    Scan *scan = context;
    Mirror *mirror = scan->mirror;
    TRY(local_split_row(mirror, row->text));
    if (row->flagged || !local_row_in_range(mirror))
        return NULL;
    for (size_t i = 0; i < mirror->shape->n_columns; i++) {
        if (i > 0)
            buffer_add_char(&scan->line, '\t');
        if (mirror->columns[i] == NO_COLUMN)
            buffer_add_span(&scan->line, NULL_FIELD);
        else
            notation_print(local_column(mirror, i)->type, mirror->shape->columns[i]->type,
                           local_row_field(mirror, i), &scan->line);
    }
    return hand_over(scan);
}

Error *local_scan(Mirror *mirror, LineReader *reader, void *context) {
    SCOPED(scan_free) Scan scan = {mirror, reader, .context = context};
    return read_rows(&scan, in_range(mirror), print_row);
}

static Error *print_unmatched(void *context, const HeldRow *row) {
    Scan *scan = context;
    Mirror *mirror = scan->mirror;
    bool matched = true;
    TRY(local_split_row(mirror, row->text));
    Span identity = identity_of(scan);
    if (local_row_in_range(mirror))
        TRY(local_has_entry(mirror, identity, 0, &matched));
    if (matched)
        return NULL;
    local_print_key(mirror, mirror->shape, identity, &scan->line);
    return hand_over(scan);
}

Error *local_read_unmatched(Mirror *mirror, LineReader *reader, void *context) {
    SCOPED(scan_free) Scan scan = {mirror, reader, .context = context};
    return local_is_keyless(mirror) ? NULL : read_rows(&scan, in_range(mirror), print_unmatched);
}

static Error *count_row(void *context, const HeldRow *row) {
    Scan *scan = context;
    scan->count += !row->aged && (!row->flagged || reach_purges(&scan->mirror->reach));
    return NULL;
}

Error *local_count_table(Mirror *mirror, uint64_t *rows) {
    Scan scan = {.mirror = mirror};
    TRY(read_rows(&scan, (Wanted){0}, count_row));
    *rows = scan.count;
    return NULL;
}

// A key in doubt is judged whatever the range.
static Error *add_row(Mirror *mirror, const HeldRow *row, Span identity) {
    bool judged = !mirror->reach.whole || local_row_in_range(mirror);
    int64_t flags = ENTRY_OF_TABLE | (judged ? ENTRY_JUDGED : 0) |
                    (row->flagged ? ENTRY_FLAGGED : 0) | (row->aged ? ENTRY_AGED : 0) |
                    (row->kept ? ENTRY_KEPT : 0);
    return local_add_entry(
        mirror, (Entry){.flags = flags, .identity = identity, .held = lite_bytes(row->text).bytes});
}

static Error *take_scanned(void *context, const HeldRow *row) {
    Scan *scan = context;
    Mirror *mirror = scan->mirror;
    TRY(local_split_row(mirror, row->text));
    Span identity = identity_of(scan);
    bool taken = scan->sweeps && local_row_in_range(mirror);
    if (!taken && scan->takes_wanted)
        TRY(local_has_mark(mirror, MARK_WANTED, identity, &taken));
    return taken ? add_row(mirror, row, identity) : NULL;
}

// The engine may take other keys for equal, which belong to another look-up.
static Error *take_looked_up(void *context, const HeldRow *row) {
    Scan *scan = context;
    Mirror *mirror = scan->mirror;
    TRY(local_split_row(mirror, row->text));
    Span identity = identity_of(scan);
    bool swept = scan->sweeps && local_row_in_range(mirror);
    return swept || keyset_find(&scan->keys, identity) == KEYSET_ABSENT
               ? NULL
               : add_row(mirror, row, identity);
}

// Leaves the least identity that may follow in scan->line.
static Error *list_key(void *context, LiteValues row) {
    Scan *scan = context;
    Span key = row.items[0].bytes;
    scan->count++;
    buffer_cut(&scan->line, 0);
    buffer_add_span(&scan->line, key);
    buffer_add_char(&scan->line, '\0');
    if (key.size == 0 || key.data[0] != UNFIT_KEY)
        keyset_keep(&scan->keys, &scan->arena, key);
    return NULL;
}

static Error *list_keys(Scan *scan, int64_t most) {
    keyset_free(&scan->keys);
    arena_free(&scan->arena);
    scan->count = 0;
    Span first = {arena_copy(&scan->arena, buffer_text(&scan->line), scan->line.size),
                  scan->line.size};
    return lite_run(scan->mirror->file, SQL_LIST_WANTED,
                    LITE_VALUES(lite_number(MARK_WANTED), lite_bytes(first),
                                lite_number(!scan->mirror->held.keys_may_repeat),
                                lite_number(most)),
                    list_key, scan);
}

static Error *look_up(Scan *scan) {
    do {
        TRY(list_keys(scan, LOOKED_UP_AT_ONCE));
        Wanted wanted = {.keys = {scan->keys.keys, scan->keys.count, false}};
        if (wanted.keys.count > 0)
            TRY(read_rows(scan, wanted, take_looked_up));
    } while (scan->count == LOOKED_UP_AT_ONCE);
    return NULL;
}

Error *local_gather(Mirror *mirror) {
    const Reach *reach = &mirror->reach;
    SCOPED(scan_free) Scan scan = {.mirror = mirror};
    scan.sweeps = local_is_keyless(mirror) || (reach->whole && reach_infers_deletes(reach));
    if (scan.sweeps && (reach->range_place == NO_PLACE || local_is_keyless(mirror)))
        return read_rows(&scan, in_range(mirror), take_scanned);
    TRY(lite_run(mirror->file, SQL_WANT_RIGHT_ROWS, LITE_VALUES(lite_number(MARK_WANTED)), NULL,
                 NULL));
    if (mirror->reader->looks_up && !mirror->held.unindexed && !mirror->null_doubted) {
        if (scan.sweeps)
            TRY(read_rows(&scan, in_range(mirror), take_scanned));
        return look_up(&scan);
    }
    TRY(list_keys(&scan, 1));
    scan.takes_wanted = scan.count > 0;
    return scan.sweeps || scan.takes_wanted ? read_rows(&scan, (Wanted){0}, take_scanned) : NULL;
}
