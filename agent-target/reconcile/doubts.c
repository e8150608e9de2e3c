#include "agent-target/reconcile/doubts.h"

#include "agent-target/reconcile/intake.h"
#include "common/fault.h"
#include "common/keyset.h"
#include "common/rows.h"

#include <sodium.h>
#include <string.h>

#define ROWS_PER_BUCKET 8
#define PROGRESS_ROWS 4096
// The entries of a group of buckets are in memory at once.
#define GROUP_SIZE (6 * MIB)
#define ENTRY_OVERHEAD 64
#define HASH_DIGITS 16

typedef struct {
    Attempt *attempt;
    Inquiry *inquiry;
    Intake own; // holds the tally of the target's rows
    uint64_t scanned;
    size_t longest_key; // of those that were sampled
    unsigned bits;
    KeySpool keys; // those in doubt
} Doubts;

typedef enum {
    ENTRY_UNMATCHED,
    ENTRY_REPEATED, // the target has the key twice
    ENTRY_JUDGED
} EntryState;

typedef struct {
    uint64_t hash;
    EntryState state;
} Entry;

// The target's entries in some buckets.
typedef struct {
    Doubts *doubts;
    Arena arena;
    KeySet keys;
    Entry *entries; // by the key's number
} Group;

static void doubts_free(Doubts *doubts) {
    intake_free(&doubts->own);
    keyspool_free(&doubts->keys);
}

static void group_free(Group *group) {
    keyset_free(&group->keys);
    arena_free(&group->arena);
}

static size_t key_columns(const Doubts *doubts) {
    return doubts->attempt->table->mapping->shape->key_columns;
}

static Error *tally_row(void *context, Span row) {
    Doubts *doubts = context;
    if (doubts->scanned++ % PROGRESS_ROWS == 0) {
        doubts->longest_key = MAX(doubts->longest_key, row_prefix(row, key_columns(doubts)).size);
        TRY(attempt_progress(doubts->attempt, "reading the table", doubts->scanned - 1, 0));
    }
    return tally_add(doubts->own.tally, row);
}

// Both ends scan at the same time.
static Error *compare_digests(Doubts *doubts, bool *equal) {
    Attempt *attempt = doubts->attempt;
    Wire__Question__Tally question = WIRE__QUESTION__TALLY__INIT;
    question.forms = intake_start_tally(&doubts->own);
    question.n_forms = attempt->table->mapping->shape->n_columns;
    TRY(inquiry_ask(doubts->inquiry, &question.base));
    TRY(attempt->driver->scan(attempt->mirror, tally_row, doubts));
    Wire__Answer *answer = NULL;
    SCOPED_ARENA(arena);
    TRY(inquiry_await(doubts->inquiry, "reading the source", &arena, &answer));
    Span digest = wire_span(answer->digest);
    TallyDigest own = tally_digest(doubts->own.tally);
    *equal = answer->rows == own.rows &&
             span_equal(digest, (Span){(const char *)own.bytes, sizeof own.bytes});
    attempt->finding->rows = answer->rows;
    attempt->finding->digest =
        wire_bytes((Span){arena_copy(&attempt->arena, digest.data, digest.size), digest.size});
    return NULL;
}

static Error *hold_entry(void *context, Span key, uint64_t hash) {
    Group *group = context;
    size_t known = group->keys.count;
    size_t number = keyset_keep(&group->keys, &group->arena, key);
    group->entries[number] = (Entry){hash, number == known ? ENTRY_UNMATCHED : ENTRY_REPEATED};
    return NULL;
}

static bool read_entry(Span line, Span *key, uint64_t *hash) {
    uint8_t bytes[sizeof *hash];
    if (line.size <= HASH_DIGITS)
        return false;
    *key = (Span){line.data, line.size - HASH_DIGITS - 1};
    if (sodium_hex2bin(bytes, sizeof bytes, line.data + key->size + 1, HASH_DIGITS, NULL, NULL,
                       NULL) != 0)
        return false;
    for (size_t i = 0; i < sizeof bytes; i++)
        *hash = *hash << 8 | bytes[i];
    return true;
}

static Error *match_entries(void *context, Wire__Chunk__Kind kind, Span text) {
    Group *group = context;
    for (Span line; rows_next(&text, &line);) {
        Span key;
        uint64_t hash = 0;
        if (kind != WIRE__CHUNK__KIND__ENTRIES || !read_entry(line, &key, &hash))
            return error_new(ERROR_BUG, "the source sent something other than entries");
        size_t number = keyset_find(&group->keys, key);
        Entry *entry = number == KEYSET_ABSENT ? NULL : &group->entries[number];
        if (!entry || entry->state == ENTRY_REPEATED || entry->hash != hash)
            TRY(keyspool_add(&group->doubts->keys, key));
        if (entry)
            entry->state = ENTRY_JUDGED;
    }
    return NULL;
}

static Error *compare_group(Doubts *doubts, uint32_t *buckets, size_t count, uint64_t rows) {
    Wire__Question__Entries question = WIRE__QUESTION__ENTRIES__INIT;
    question.bits = doubts->bits;
    question.buckets = buckets;
    question.n_buckets = count;
    TRY(inquiry_ask(doubts->inquiry, &question.base));
    SCOPED(group_free) Group group = {.doubts = doubts};
    group.entries = ARENA_NEW(&group.arena, Entry, rows);
    TRY(tally_read(doubts->own.tally, doubts->bits, buckets, count, hold_entry, &group));
    TRY(inquiry_read(doubts->inquiry, NULL, match_entries, &group));
    for (size_t i = 0; i < group.keys.count; i++) {
        if (group.entries[i].state != ENTRY_JUDGED)
            TRY(keyspool_add(&doubts->keys, group.keys.keys[i]));
    }
    return NULL;
}

static Error *compare_entries(Doubts *doubts, uint32_t *buckets, size_t count) {
    const Tally *tally = doubts->own.tally;
    uint64_t most_rows = GROUP_SIZE / (doubts->longest_key + ENTRY_OVERHEAD) + 1;
    uint64_t all = 0;
    for (size_t i = 0; i < count; i++)
        all += tally_bucket_rows(tally, doubts->bits, buckets[i]);
    uint64_t done = 0;
    for (size_t first = 0, end = 0; first < count; first = end) {
        TRY(attempt_progress(doubts->attempt, "finding the keys that differ", done, all));
        uint64_t rows = 0;
        while (end < count && rows < most_rows)
            rows += tally_bucket_rows(tally, doubts->bits, buckets[end++]);
        TRY(compare_group(doubts, buckets + first, end - first, rows));
        done += rows;
    }
    return NULL;
}

static Error *compare_buckets(Doubts *doubts) {
    // Where one end has far fewer rows, every bucket differs anyway.
    uint64_t rows = MAX(doubts->scanned, MIN(doubts->attempt->finding->rows, 2 * doubts->scanned));
    while (doubts->bits < TALLY_MOST_BITS && rows >> doubts->bits > ROWS_PER_BUCKET)
        doubts->bits++;
    Wire__Question__Buckets question = WIRE__QUESTION__BUCKETS__INIT;
    question.bits = doubts->bits;
    SCOPED_ARENA(arena);
    Wire__Answer *answer = NULL;
    TRY(inquiry_ask(doubts->inquiry, &question.base));
    TRY(inquiry_await(doubts->inquiry, NULL, &arena, &answer));
    if (answer->n_buckets != (size_t)1 << doubts->bits)
        return error_new(ERROR_BUG, "the source sent a wrong number of buckets");
    uint32_t *differing = ARENA_NEW(&arena, uint32_t, answer->n_buckets);
    size_t count = 0;
    for (uint32_t i = 0; i < answer->n_buckets; i++) {
        if (answer->buckets[i] != tally_bucket_digest(doubts->own.tally, doubts->bits, i))
            differing[count++] = i;
    }
    return compare_entries(doubts, differing, count);
}

Error *doubts_stage(Attempt *attempt, Inquiry *inquiry) {
    SCOPED(doubts_free)
    Doubts doubts = {attempt, inquiry, .own = {.attempt = attempt},
                     .keys = {.folder = config_text(attempt->agent->config, "spool")}};
    bool equal = false;
    TRY(compare_digests(&doubts, &equal));
    if (equal)
        return NULL;
    fault_crash("target-in-doubt");
    TRY(compare_buckets(&doubts));
    intake_free(&doubts.own);
    Intake intake = {attempt, inquiry, .estimated_rows = doubts.keys.count};
    return keyspool_read(&doubts.keys, intake_doubt, &intake);
}
