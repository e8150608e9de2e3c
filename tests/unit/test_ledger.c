#include "common/kafka/ledger.h"
#include "common/rows.h"
#include "common/sqlite/lite.h"
#include "tests/unit/support.h"

#include <string.h>

#define HOLDS(text) ck_assert_str_eq(contents(ledger), text)

static LedgerFile *file; // of the running test
static Ledger *ledger;

static void reopen(void) {
    ledger_file_close(file);
    ASSERT_OK(ledger_file_open("ledger.db", &file));
    ASSERT_OK(ledger_open(file, "t", &ledger));
}

// The row has blanks for tabs, and ? for an unchanged field. A key alone is a delete.
static Entry entry_of(int32_t partition, int64_t offset, int64_t timestamp, const char *text) {
    SCOPED_BUFFER(row);
    for (const char *c = text; *c; c++)
        buffer_add_span(&row,
                        *c == '?' ? span_of(ENTRY_UNCHANGED) : (Span){*c == ' ' ? "\t" : c, 1});
    Span kept = span_of(arena_text(test_arena(), buffer_text(&row)));
    bool partial = strchr(text, '?');
    return (Entry){strchr(text, ' ') ? ENTRY_ROW : ENTRY_DELETE,
                   {partition, offset, timestamp, 0},
                   row_prefix(kept, 1),
                   .row = kept,
                   .partial = partial,
                   .fault = partial ? "unchanged" : NULL};
}

static void take(int32_t partition, int64_t offset, int64_t timestamp, const char *text) {
    Entry entry = entry_of(partition, offset, timestamp, text);
    ASSERT_OK(ledger_take(ledger, &entry));
}

static Error *add_entry(void *text, const Entry *entry) {
    buffer_separate(text, ",");
    for (size_t i = 0; i < entry->row.size; i++)
        buffer_add_span(text, (Span){entry->row.data[i] == '\t' ? " " : &entry->row.data[i], 1});
    if (entry->fault)
        buffer_format(text, "!%s", entry->fault);
    return NULL;
}

// A row a step.
static const char *contents(Ledger *of) {
    SCOPED_BUFFER(text);
    for (LedgerScan scan = {0}; !scan.ended;) {
        scan.room = 1;
        ASSERT_OK(ledger_scan(of, &scan, add_entry, &text));
    }
    return span_text(buffer_span(&text));
}

static Error *add_change(void *text, const LedgerChange *change) {
    buffer_separate(text, ",");
    buffer_format(text, "%c%s", change->action, span_text(change->key));
    if (change->old_route.data)
        buffer_format(text, "<%s", span_text(change->old_route));
    return NULL;
}

static const char *changes(void) {
    SCOPED_BUFFER(text);
    ASSERT_OK(ledger_read_changes(ledger, 0, SIZE_MAX, add_change, &text));
    ASSERT_OK(ledger_forget_changes(ledger, ledger_last_change(ledger)));
    return span_text(buffer_span(&text));
}

TEST(the_offset_decides_within_a_partition_and_the_timestamp_across_them) {
    reopen();
    take(0, 1, 50, "a old");
    take(0, 2, 40, "a new");
    take(0, 1, 50, "a old");
    take(0, 3, 70, "b new");
    take(1, 9, 60, "b old");
    take(1, 10, 90, "c");
    take(0, 4, 80, "c old");
    HOLDS("a new,b new");
    ledger_set_width(ledger, 3);
    HOLDS("a new \\N,b new \\N");
}

TEST(an_unchanged_field_keeps_the_earlier_value_or_parks_its_row) {
    reopen();
    take(0, 1, 1, "a 1 x y");
    take(0, 2, 2, "a 2 ? z");
    take(0, 3, 3, "a 3 ? ?");
    take(0, 4, 4, "b 1 ? y");
    HOLDS("a 3 x z,b!unchanged");
    take(0, 5, 5, "b 2 x ?");
    take(0, 6, 6, "a");
    take(0, 7, 7, "a 4 ? z");
    HOLDS("a!unchanged,b 2 x y");
    Entry broken = {ENTRY_UNREADABLE, {0, 8, 8, 0}, span_of("b"), .fault = "broken"};
    ASSERT_OK(ledger_take(ledger, &broken));
    take(0, 9, 9, "b 3 ? y");
    HOLDS("a!unchanged,b!unchanged");
}

TEST(a_key_that_moved_gets_the_same_row_in_any_order_of_reading) {
    static const char *const RECORDS[2][3] = {{"a 1 x p", "a 2 y ?", "a 3 ? q"},
                                              {"a 4 ? ?", "a 5 ? r", "a 6 ? ?"}};
    reopen();
    for (unsigned turns = 0; turns < 64; turns++) {
        if (__builtin_popcount(turns) != 3)
            continue;
        ASSERT_OK(ledger_clear(ledger));
        int64_t next[2] = {0, 0};
        for (int i = 0; i < 12; i++) {
            int part = (int)(turns >> i % 6 & 1);
            int64_t offset = next[part]++ % 3;
            take(part, offset, 10 * part + offset, RECORDS[part][offset]);
            if (i >= 5)
                HOLDS("a 6 y r");
        }
    }
}

TEST_EACH(a_changed_key_inherits_unchanged_fields_in_any_order_of_reading, 4) {
    Entry end = entry_of(0, 2, 20, "a");
    end.heir = span_of("b");
    reopen();
    if (_i & 2)
        take(1, 1, 5, "b");
    if (_i & 1)
        take(1, 2, 20, "b 2 ?");
    take(0, 1, 10, "a 1 x");
    ASSERT_OK(ledger_take(ledger, &end));
    HOLDS(_i & 1 ? "b 2 x" : "");
    take(1, 2, 20, "b 2 ?");
    HOLDS("b 2 x");
}

TEST(a_truncate_also_ends_older_rows_that_are_read_after_it) {
    reopen();
    take(1, 1, 10, "a 1");
    take(2, 1, 30, "b 1");
    ledger_set_journal(ledger, INT64_MAX, LEDGER_NO_ROUTE);
    ASSERT_OK(ledger_take(ledger, &(Entry){ENTRY_TRUNCATE, .stamp = {0, 5, 20, 0}}));
    ck_assert_str_eq(changes(), "Da");
    ASSERT_OK(ledger_file_commit(file));
    reopen();
    take(1, 2, 15, "c 1");
    take(0, 6, 20, "a 2");
    HOLDS("a 2,b 1");
}

static void take_aliased(int64_t offset, const char *alias, Entry entry) {
    entry.stamp.offset = offset;
    entry.alias = span_of(alias);
    ASSERT_OK(ledger_take(ledger, &entry));
}

TEST(a_tombstone_deletes_the_rows_that_came_with_its_key) {
    reopen();
    take_aliased(1, "5", entry_of(0, 0, 0, "7 x"));
    take_aliased(2, "9", entry_of(0, 0, 0, "5 y"));
    take_aliased(3, "5", entry_of(0, 0, 0, "5"));
    HOLDS("5 y");
    take_aliased(4, "k", (Entry){ENTRY_UNREADABLE, .key = span_of("(k)"), true, .fault = "bad"});
    HOLDS("5 y,(k)!bad");
    take_aliased(5, "k", entry_of(0, 0, 0, "8 z"));
    HOLDS("5 y,8 z");
}

TEST(the_journal_lists_changes_of_scanned_keys_with_their_old_routes) {
    reopen();
    take(0, 1, 0, "a north");
    take(0, 2, 0, "b north");
    ledger_set_journal(ledger, 1, 1);
    take(0, 3, 0, "a south");
    take(0, 4, 0, "b south");
    ck_assert_str_eq(changes(), "Ua<north");
    ledger_set_journal(ledger, INT64_MAX, 1);
    take(0, 3, 0, "a south");
    take(0, 5, 0, "a");
    take(0, 6, 0, "a");
    take(0, 7, 0, "c east");
    take(0, 8, 0, "d");
    ck_assert_str_eq(changes(), "Da<south,Ic,Dd");
}

TEST(a_reread_drops_only_what_did_not_come_again) {
    reopen();
    take(0, 1, 0, "a x");
    take(0, 2, 0, "a ?");
    take(0, 3, 0, "b y");
    for (int drop = 0; drop <= 1; drop++) {
        uint64_t dropped = 0;
        ledger_begin_reread(ledger);
        take(0, 2, 0, "a ?");
        ASSERT_OK(ledger_file_commit(file));
        reopen();
        ledger_set_journal(ledger, INT64_MAX, LEDGER_NO_ROUTE);
        ASSERT_OK(ledger_end_reread(ledger, drop, &dropped));
        ck_assert_uint_eq(dropped, drop);
        ck_assert_str_eq(changes(), drop ? "Db" : "");
        HOLDS(drop ? "a x" : "a x,b y");
    }
}

TEST(a_record_left_in_an_old_partition_does_not_outlive_an_expired_tombstone) {
    reopen();
    take(0, 1, 10, "a old");
    take(2, 1, 20, "a new");
    for (int rereads = 0; rereads < 3; rereads++) {
        uint64_t dropped = 0;
        ledger_begin_reread(ledger);
        take(0, 1, 10, "a old");
        ASSERT_OK(ledger_end_reread(ledger, true, &dropped));
        HOLDS("");
    }
}

TEST(a_snapshot_and_a_restart_see_only_what_was_committed) {
    reopen();
    Ledger *other = NULL;
    ASSERT_OK(ledger_open(file, "u", &other));
    take(0, 1, 0, "a 1");
    ASSERT_OK(ledger_write_note(ledger, "offsets", span_of("2")));
    ASSERT_OK(ledger_file_commit(file));
    LedgerFile *snapshot = NULL;
    ASSERT_OK(ledger_file_snapshot("ledger.db", &snapshot));
    take(0, 2, 0, "a 2");
    ck_assert_str_eq(contents(other), "");
    ASSERT_OK(ledger_clear(other));
    ASSERT_OK(ledger_file_commit(file));
    ASSERT_OK(ledger_open(snapshot, "t", &other));
    ck_assert_str_eq(contents(other), "a 1");
    ledger_file_close(snapshot);

    take(0, 3, 0, "a 3");
    ASSERT_OK(ledger_write_note(ledger, "offsets", span_of("4")));
    reopen();
    HOLDS("a 2");
    SCOPED_BUFFER(note);
    ASSERT_OK(ledger_read_note(ledger, "offsets", &note));
    ck_assert_str_eq(note.data, "2");
    TextList names = {0};
    ASSERT_OK(ledger_file_list(file, test_arena(), &names));
    ck_assert_uint_eq(names.count, 2);
}

TEST(a_damaged_file_is_made_anew_and_a_newer_one_is_refused) {
    write_file("ledger.db", dice_bytes(&(Dice){1}, 8192));
    reopen();
    HOLDS("");
    Lite *lite = NULL;
    ASSERT_OK(lite_open("newer.db", "it", &lite));
    ASSERT_OK(lite_execute(lite, "PRAGMA user_version = 2"));
    lite_close(lite);
    LedgerFile *newer = NULL;
    ASSERT_FAILS(ledger_file_open("newer.db", &newer), "newer format 2");
}
