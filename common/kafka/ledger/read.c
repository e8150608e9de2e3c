#include "common/kafka/ledger/ledger.sql.h"
#include "common/kafka/ledger/state.h"
#include "common/rows.h"

Stored stored_from(LiteValues row) {
    const LiteValue *value = row.items;
    return (Stored){
        .place = value[0].number % LEDGER_SPAN,
        .key = value[2].bytes,
        .kind = (EntryKind)value[3].number,
        .nameless = value[4].number,
        .epoch = value[5].number,
        .stamp = {(int32_t)value[6].number, value[7].number, value[8].number, value[9].number},
        .alias = value[10].bytes,
        .route = value[11].bytes,
        .fault = value[12].bytes,
        .filled_at = value[13].number,
        .holes = value[14].bytes,
        .row = value[15].bytes};
}

Span stored_route(const Ledger *ledger, const Stored *stored) {
    if (ledger->route == LEDGER_NO_ROUTE)
        return (Span){0};
    if (stored->kind != ENTRY_ROW)
        return stored->route;
    Span field = row_field(stored->row, ledger->route);
    return field.data ? field : span_of("\\N");
}

void ledger_set_width(Ledger *ledger, size_t fields) {
    ledger->width = fields;
}

void ledger_set_journal(Ledger *ledger, int64_t up_to, size_t route) {
    ledger->journal_up_to = up_to;
    ledger->route = route;
}

typedef struct {
    Ledger *ledger;
    LedgerScan *scan; // or NULL
    EntryReader *reader;
    void *context;
} Reading;

static Span widened(const Ledger *ledger, Span row) {
    size_t fields = ledger->width ? row_field_count(row) : 0;
    if (fields >= ledger->width)
        return row;
    Buffer *wide = &ledger->file->row;
    buffer_cut(wide, 0);
    buffer_add_span(wide, row);
    for (; fields < ledger->width; fields++)
        buffer_add_text(wide, "\t\\N");
    return buffer_span(wide);
}

static Error *hand_over(const Reading *reading, const Stored *stored) {
    if (stored->kind == ENTRY_DELETE && !(reading->scan && reading->scan->deletes))
        return NULL;
    Entry entry = {.kind = stored->kind,
                   .stamp = stored->stamp,
                   .key = stored->key,
                   .nameless = stored->nameless,
                   .row = stored->kind == ENTRY_ROW ? widened(reading->ledger, stored->row)
                                                    : stored->key,
                   .fault = stored->kind == ENTRY_UNREADABLE ? stored->fault.data : NULL,
                   .route = stored_route(reading->ledger, stored)};
    return reading->reader(reading->context, &entry);
}

static Error *take_found(void *context, LiteValues row) {
    Stored stored = stored_from(row);
    return hand_over(context, &stored);
}

Error *ledger_look_up(Ledger *ledger, Span key, EntryReader *reader, void *context) {
    return ledger_run(ledger->file, SQL_FIND_ENTRY,
                      LITE_VALUES(lite_number(ledger->id), lite_bytes(key)), take_found,
                      &(Reading){ledger, NULL, reader, context});
}

// Only an error ends a statement early.
static Error room_used_up;

static Error *take_scanned(void *context, LiteValues row) {
    const Reading *reading = context;
    LedgerScan *scan = reading->scan;
    Stored stored = stored_from(row);
    TRY(hand_over(reading, &stored));
    scan->cursor = stored.place;
    scan->room -= MIN(scan->room, MAX(stored.key.size, stored.row.size) + 1);
    return scan->room > 0 ? NULL : &room_used_up;
}

Error *ledger_scan(Ledger *ledger, LedgerScan *scan, EntryReader *reader, void *context) {
    Error *error = ledger_run(
        ledger->file, SQL_READ_ENTRIES,
        LITE_VALUES(ledger_spanned(ledger, scan->cursor), ledger_spanned(ledger, INT64_MAX)),
        take_scanned, &(Reading){ledger, scan, reader, context});
    scan->ended = !error;
    return error == &room_used_up ? NULL : error;
}

void ledger_size(const Ledger *ledger, uint64_t *keys, uint64_t *bytes) {
    *keys = (uint64_t)ledger->places;
    *bytes = (uint64_t)ledger->bytes;
}

int64_t ledger_last_change(const Ledger *ledger) {
    return ledger->changes;
}

typedef struct {
    ChangeReader *reader;
    void *context;
} Listening;

static Error *take_change(void *context, LiteValues row) {
    const Listening *listening = context;
    const LiteValue *value = row.items;
    LedgerChange change = {.number = value[0].number % LEDGER_SPAN,
                           .action = (char)value[1].number,
                           .key = value[2].bytes,
                           .nameless = value[3].number,
                           .stamp = {(int32_t)value[4].number, value[5].number, value[6].number, 0},
                           .old_route = value[7].bytes};
    return listening->reader(listening->context, &change);
}

Error *ledger_read_changes(Ledger *ledger, int64_t after, size_t most, ChangeReader *reader,
                           void *context) {
    return ledger_run(ledger->file, SQL_READ_CHANGES,
                      LITE_VALUES(ledger_spanned(ledger, after), ledger_spanned(ledger, INT64_MAX),
                                  lite_number((int64_t)MIN(most, INT64_MAX))),
                      take_change, &(Listening){reader, context});
}
