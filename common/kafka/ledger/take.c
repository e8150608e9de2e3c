#include "common/kafka/ledger/ledger.sql.h"
#include "common/kafka/ledger/state.h"
#include "common/rows.h"

#include <string.h>

// In place of a partition: a key that has no row yet, but holds that of the key which it replaces.
#define BEQUEATHED (-2)

// A key only moves to another partition when partitions are added, so of two records that nothing
// else tells apart, the one in the higher partition is more likely the newer.
static bool is_newer(Stamp a, Stamp b) {
    if (a.partition == b.partition)
        return a.offset > b.offset;
    if (a.timestamp != b.timestamp)
        return a.timestamp > b.timestamp;
    if (a.rank && b.rank && a.rank != b.rank)
        return a.rank > b.rank;
    return a.partition > b.partition;
}

static LiteValue optional(Span bytes) {
    return (LiteValue){.bytes = bytes};
}

static Error *write(Ledger *ledger, const char *sql, const Stored *stored) {
    ledger->unsaved = true;
    return ledger_run(
        ledger->file, sql,
        LITE_VALUES(ledger_spanned(ledger, stored->place), lite_number(ledger->id),
                    lite_bytes(stored->key), lite_number(stored->kind),
                    lite_number(stored->nameless), lite_number(ledger->epoch),
                    lite_number(stored->stamp.partition), lite_number(stored->stamp.offset),
                    lite_number(stored->stamp.timestamp), lite_number(stored->stamp.rank),
                    optional(stored->alias), optional(stored->route), optional(stored->fault),
                    lite_number(stored->filled_at), optional(stored->holes), optional(stored->row)),
        NULL, NULL);
}

// `old` is NULL for a new key.
static Error *note_change(Ledger *ledger, const Stored *old, const Stored *now) {
    bool lived = old && old->kind != ENTRY_DELETE;
    ledger->bytes += (int64_t)now->row.size - (int64_t)(old ? old->row.size : 0);
    if (now->place > ledger->journal_up_to || (old && !lived && now->kind == ENTRY_DELETE))
        return NULL;
    int action = now->kind == ENTRY_DELETE ? 'D' : lived ? 'U' : 'I';
    ledger->changes++;
    return ledger_run(ledger->file, SQL_ADD_CHANGE,
                      LITE_VALUES(ledger_spanned(ledger, ledger->changes), lite_number(action),
                                  lite_bytes(now->key), lite_number(now->nameless),
                                  lite_number(now->stamp.partition), lite_number(now->stamp.offset),
                                  lite_number(now->stamp.timestamp),
                                  optional(old ? stored_route(ledger, old) : (Span){0})),
                      NULL, NULL);
}

static Error *replace(Ledger *ledger, const Stored *old, Stored now) {
    now.place = old->place;
    now.key = old->key;
    now.nameless = old->nameless;
    now.route = now.kind == ENTRY_ROW ? (Span){0} : stored_route(ledger, old);
    TRY(write(ledger, SQL_WRITE_ENTRY, &now));
    return note_change(ledger, old, &now);
}

typedef struct {
    Arena *arena;
    Stored *stored;
} Finding;

static Error *copy_found(void *context, LiteValues row) {
    const Finding *finding = context;
    Stored *stored = finding->stored;
    *stored = stored_from(row);
    Span *spans[] = {&stored->key,   &stored->alias, &stored->route,
                     &stored->fault, &stored->holes, &stored->row};
    for (size_t i = 0; i < COUNT_OF(spans); i++) {
        if (spans[i]->data)
            spans[i]->data = arena_copy(finding->arena, spans[i]->data, spans[i]->size);
    }
    return NULL;
}

// Its place is 0 if there is none. It lasts until the next call.
static Error *find(Ledger *ledger, const char *sql, LiteValues parameters, Stored *stored) {
    arena_free(&ledger->file->found);
    *stored = (Stored){0};
    return ledger_run(ledger->file, sql, parameters, copy_found,
                      &(Finding){&ledger->file->found, stored});
}

// Adds the row with its unchanged fields taken from `earlier`, and returns whether some are left.
// A large value is not NULL, so an earlier NULL is not the value that was left out.
static bool fill(Buffer *out, Span row, Span earlier) {
    bool left = false;
    buffer_cut(out, 0);
    for (Span field, old; row_next_field(&row, &field);) {
        bool known = row_next_field(&earlier, &old) && !field_is_null(old);
        if (known && span_equal(field, span_of(ENTRY_UNCHANGED)))
            field = old;
        left |= span_equal(field, span_of(ENTRY_UNCHANGED));
        buffer_add_span(out, field);
        if (row.data)
            buffer_add_char(out, '\t');
    }
    return left;
}

// The entry as it stands if its key has nothing earlier.
static Stored stored_of(const Entry *entry) {
    Stored stored = {.key = entry->key,
                     .kind = entry->partial ? ENTRY_UNREADABLE : entry->kind,
                     .nameless = entry->nameless,
                     .stamp = entry->stamp,
                     .alias = entry->alias};
    if (entry->kind == ENTRY_ROW || entry->stamp.partition == BEQUEATHED)
        stored.row = entry->row;
    if (entry->partial)
        stored.holes = entry->row;
    if (entry->fault)
        stored.fault = (Span){entry->fault, strlen(entry->fault) + 1};
    return stored;
}

static Error *supersede(Ledger *ledger, const Stored *old, const Entry *entry) {
    Stored now = stored_of(entry);
    if (!entry->partial)
        return replace(ledger, old, now);
    LedgerFile *file = ledger->file;
    now.kind = fill(&file->row, entry->row, old->row) ? ENTRY_UNREADABLE : ENTRY_ROW;
    now.row = buffer_span(&file->row);
    now.filled_at = old->stamp.timestamp;
    if (old->stamp.partition == entry->stamp.partition && old->kind != ENTRY_DELETE) {
        bool open = old->holes.data && fill(&file->holes, entry->row, old->holes);
        now.holes = open ? buffer_span(&file->holes) : (Span){0};
        now.filled_at = old->filled_at;
    }
    if (now.kind == ENTRY_ROW && !now.holes.data)
        now.fault = (Span){0};
    return replace(ledger, old, now);
}

// An older record, read later, has the values that the newest one left out.
static Error *fill_in(Ledger *ledger, const Stored *old, const Entry *older) {
    LedgerFile *file = ledger->file;
    Span earlier = {0};
    if (older->kind == ENTRY_ROW || older->stamp.partition == BEQUEATHED) {
        (void)fill(&file->holes, older->row, old->row);
        earlier = buffer_span(&file->holes);
    }
    Stored now = *old;
    now.kind = fill(&file->row, old->holes, earlier) ? ENTRY_UNREADABLE : ENTRY_ROW;
    now.row = buffer_span(&file->row);
    now.filled_at = older->stamp.timestamp;
    return replace(ledger, old, now);
}

static Error *meet(Ledger *ledger, const Stored *old, const Entry *entry) {
    if (is_newer(entry->stamp, old->stamp))
        return supersede(ledger, old, entry);
    if (old->holes.data && entry->stamp.partition != old->stamp.partition &&
        entry->stamp.timestamp >= old->filled_at)
        return fill_in(ledger, old, entry);
    // Compaction never removes what a key left in another partition, so that proves no row alive.
    if (old->epoch == ledger->epoch ||
        (old->kind != ENTRY_DELETE && old->stamp.partition != entry->stamp.partition))
        return NULL;
    return ledger_run(ledger->file, SQL_SEE_ENTRY,
                      LITE_VALUES(ledger_spanned(ledger, old->place), lite_number(ledger->epoch)),
                      NULL, NULL);
}

// Most keys are new, so the insert comes first.
static Error *take_by_key(Ledger *ledger, const Entry *entry) {
    Stored now = stored_of(entry);
    now.place = ledger->places + 1;
    if (entry->kind == ENTRY_DELETE && entry->fault)
        now.kind = ENTRY_UNREADABLE;
    TRY(write(ledger, SQL_ADD_ENTRY, &now));
    if (lite_changes(ledger->file->lite) > 0) {
        ledger->places++;
        return note_change(ledger, NULL, &now);
    }
    Stored old;
    TRY(find(ledger, SQL_FIND_ENTRY, LITE_VALUES(lite_number(ledger->id), lite_bytes(entry->key)),
             &old));
    bool anothers = entry->kind != ENTRY_ROW && entry->alias.data && old.alias.data;
    return anothers ? NULL : meet(ledger, &old, entry);
}

// A row only ends the entries of records with its alias that were too broken to name it.
static Error *take_by_alias(Ledger *ledger, const Entry *entry, bool *met) {
    Entry end = {.kind = ENTRY_DELETE, .stamp = entry->stamp};
    for (Stored old = {0};;) {
        TRY(find(ledger, SQL_FIND_NEXT_ALIAS,
                 LITE_VALUES(lite_number(ledger->id), lite_bytes(entry->alias),
                             ledger_spanned(ledger, old.place)),
                 &old));
        if (!old.place)
            return NULL;
        if (entry->kind != ENTRY_ROW) {
            *met = true;
            TRY(meet(ledger, &old, entry));
        } else if (old.kind == ENTRY_UNREADABLE && old.nameless) {
            TRY(meet(ledger, &old, &end));
        }
    }
}

// The deleted row counts as its heir's earlier one, whichever of the two keys is read first.
static Error *bequeath(Ledger *ledger, const Entry *end) {
    Stored old;
    TRY(find(ledger, SQL_FIND_ENTRY, LITE_VALUES(lite_number(ledger->id), lite_bytes(end->key)),
             &old));
    if (!old.row.data || old.kind == ENTRY_DELETE || !is_newer(end->stamp, old.stamp))
        return NULL;
    SCOPED_BUFFER(row);
    buffer_add_span(&row, old.row);
    Stamp stamp = {BEQUEATHED, end->stamp.timestamp, end->stamp.timestamp, 0};
    return take_by_key(ledger, &(Entry){ENTRY_DELETE, stamp, end->heir, .row = buffer_span(&row)});
}

static Error *truncate_before(Ledger *ledger, Stamp stamp) {
    ledger->truncation = stamp;
    ledger->unsaved = true;
    for (Stored old = {0};;) {
        TRY(find(ledger, SQL_FIND_NEXT_LIVING,
                 LITE_VALUES(ledger_spanned(ledger, old.place), ledger_spanned(ledger, INT64_MAX),
                             lite_number(ENTRY_DELETE)),
                 &old));
        if (!old.place)
            return NULL;
        if (is_newer(stamp, old.stamp))
            TRY(replace(ledger, &old, (Stored){.kind = ENTRY_DELETE, .stamp = stamp}));
    }
}

Error *ledger_take(Ledger *ledger, const Entry *entry) {
    if (entry->kind == ENTRY_NONE ||
        (ledger->truncation.partition >= 0 && !is_newer(entry->stamp, ledger->truncation)))
        return NULL;
    if (entry->kind == ENTRY_TRUNCATE)
        return truncate_before(ledger, entry->stamp);
    if (entry->heir.data)
        TRY(bequeath(ledger, entry));
    bool met = false;
    if (entry->alias.data)
        TRY(take_by_alias(ledger, entry, &met));
    return met ? NULL : take_by_key(ledger, entry);
}

void ledger_begin_reread(Ledger *ledger) {
    ledger->epoch++;
    ledger->unsaved = true;
}

static Error *forget(Ledger *ledger, const Stored *old) {
    ledger->unsaved = true;
    TRY(note_change(ledger, old,
                    &(Stored){.place = old->place,
                              .key = old->key,
                              .kind = ENTRY_DELETE,
                              .nameless = old->nameless,
                              .stamp = old->stamp}));
    return ledger_run(
        ledger->file, SQL_DROP_ENTRIES,
        LITE_VALUES(ledger_spanned(ledger, old->place - 1), ledger_spanned(ledger, old->place)),
        NULL, NULL);
}

Error *ledger_end_reread(Ledger *ledger, bool drop, uint64_t *dropped) {
    *dropped = 0;
    for (Stored old = {0};;) {
        TRY(find(ledger, SQL_FIND_NEXT_UNSEEN,
                 LITE_VALUES(ledger_spanned(ledger, old.place), ledger_spanned(ledger, INT64_MAX),
                             lite_number(ledger->epoch)),
                 &old));
        if (!old.place)
            return NULL;
        // A record without a key was never a row, so it may go from any topic.
        if (!drop && old.kind != ENTRY_DELETE && !old.nameless)
            continue;
        *dropped += old.kind != ENTRY_DELETE;
        // The delete stays for one more re-read, which may meet such a leftover.
        TRY(old.kind == ENTRY_DELETE || old.nameless
                ? forget(ledger, &old)
                : replace(ledger, &old, (Stored){.kind = ENTRY_DELETE, .stamp = old.stamp}));
    }
}
