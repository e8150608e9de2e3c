#include "common/tally.h"
#include "tests/unit/support.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define MANY 200000 // rows, whose entries do not fit in memory

static const Wire__Form PLAIN[] = {WIRE__FORM__FORM_AS_IS, WIRE__FORM__FORM_AS_IS};
static const Wire__Form MIXED[] = {WIRE__FORM__FORM_NUMBER, WIRE__FORM__FORM_TRIMMED,
                                   WIRE__FORM__FORM_LEFT_OUT, WIRE__FORM__FORM_AS_IS};

static bool same_digest(const Tally *a, const Tally *b) {
    TallyDigest first = tally_digest(a);
    TallyDigest second = tally_digest(b);
    return first.rows == second.rows && memcmp(first.bytes, second.bytes, sizeof first.bytes) == 0;
}

static const struct {
    const char *rows[2];
    bool same;
} PAIRS[] = {
    {{"1.50\ta  \tx\tz", "1.5\ta\ty\tz"}, true}, {{"10.00\t \t\\N\t", "10\t\t\t"}, true},
    {{"10\ta\t\tz", "1\ta\t\tz"}, false},        {{"1.5e+10\ta\t\tz", "1.5e+1\ta\t\tz"}, false},
    {{"1\t a\t\tz", "1\ta\t\tz"}, false},        {{"1\t\\N\t\tz", "1\t\t\tz"}, false},
    {{"1\ta\t\t1.0", "1\ta\t\t1"}, false},       {{"1\ta\t\tz ", "1\ta\t\tz"}, false},
    {{"1\tab\t\t", "1\ta\t\tb"}, false},         {{"1", "1\t\t\t"}, false},
};

TEST_EACH(a_form_hides_only_what_a_wider_type_adds, COUNT_OF(PAIRS)) {
    Tally *tallies[2];
    for (size_t i = 0; i < 2; i++) {
        tallies[i] = tally_new(".", MIXED, COUNT_OF(MIXED), 1);
        ASSERT_OK(tally_add(tallies[i], span_of(PAIRS[_i].rows[i])));
    }
    ck_assert(same_digest(tallies[0], tallies[1]) == PAIRS[_i].same);
    for (uint32_t bucket = 0; PAIRS[_i].same && bucket < 256; bucket++)
        ck_assert_uint_eq(tally_bucket_digest(tallies[0], 8, bucket),
                          tally_bucket_digest(tallies[1], 8, bucket));
    tally_free(tallies[0]);
    tally_free(tallies[1]);
}

static Error *note_key(void *context, Span key, uint64_t hash) {
    (void)hash;
    buffer_add_span(context, key);
    return NULL;
}

TEST(an_entry_has_the_key_as_it_was_added) {
    SCOPED_BUFFER(keys);
    Tally *tally = tally_new(".", MIXED, COUNT_OF(MIXED), 2);
    ASSERT_OK(tally_add(tally, span_of("1.50\ta \tx\ty")));
    ASSERT_OK(tally_read(tally, 0, (uint32_t[]){0}, 1, note_key, &keys));
    ck_assert_str_eq(buffer_text(&keys), "1.50\ta ");
    tally_free(tally);
}

// The row with the key `odd` gets another value.
static Tally *tally_many(bool backwards, size_t odd) {
    Tally *tally = tally_new(".", PLAIN, COUNT_OF(PLAIN), 1);
    Error *error = NULL;
    for (size_t i = 0; !error && i < MANY; i++) {
        char row[32];
        size_t key = backwards ? MANY - 1 - i : i;
        (void)snprintf(row, sizeof row, "%zu\t%c", key, key == odd ? 'V' : 'v');
        error = tally_add(tally, span_of(row));
    }
    ASSERT_OK(error);
    return tally;
}

TEST(the_order_of_the_rows_does_not_count) {
    Tally *forwards = tally_many(false, MANY);
    Tally *backwards = tally_many(true, MANY);
    ck_assert(same_digest(forwards, backwards));
    ck_assert_uint_eq(tally_digest(forwards).rows, MANY);
    tally_free(forwards);
    tally_free(backwards);
}

typedef struct {
    uint64_t hashes[MANY];
    uint64_t count;
    uint64_t sum;
} Listed;

static Error *list(void *context, Span key, uint64_t hash) {
    Listed *listed = context;
    size_t number = 0;
    for (size_t i = 0; i < key.size; i++)
        number = 10 * number + (size_t)(key.data[i] - '0');
    listed->hashes[number] = hash;
    listed->count++;
    listed->sum += hash;
    return NULL;
}

static const unsigned BITS[] = {0, 3, 6, 11, TALLY_MOST_BITS};

TEST_EACH(one_bucket_leads_to_the_row_that_differs, COUNT_OF(BITS)) {
    unsigned bits = BITS[_i];
    Tally *tallies[] = {tally_many(false, MANY), tally_many(true, 4711)};
    VECTOR(uint32_t) differing = {0};
    for (uint32_t bucket = 0; bucket < 1U << bits; bucket++) {
        if (tally_bucket_digest(tallies[0], bits, bucket) !=
            tally_bucket_digest(tallies[1], bits, bucket))
            VECTOR_ADD(test_arena(), differing, bucket);
    }
    ck_assert(!same_digest(tallies[0], tallies[1]));
    ck_assert_uint_eq(differing.count, 1);
    Listed *listed = ARENA_NEW(test_arena(), Listed, 2);
    for (size_t i = 0; i < 2; i++) {
        ASSERT_OK(tally_read(tallies[i], bits, differing.items, 1, list, &listed[i]));
        tally_free(tallies[i]);
    }
    ck_assert_uint_ne(listed[0].hashes[4711], listed[1].hashes[4711]);
    listed[1].hashes[4711] = listed[0].hashes[4711];
    ck_assert_mem_eq(listed[0].hashes, listed[1].hashes, sizeof listed->hashes);
}

TEST_EACH(any_choice_of_buckets_gives_just_their_entries, COUNT_OF(BITS)) {
    Dice dice = {21};
    unsigned bits = BITS[_i];
    Tally *tally = tally_many(false, MANY);
    VECTOR(uint32_t) chosen = {0};
    uint64_t rows = 0;
    uint64_t sum = 0;
    for (uint32_t bucket = 0; bucket < 1U << bits; bucket += 1 + dice_below(&dice, 3)) {
        VECTOR_ADD(test_arena(), chosen, bucket);
        rows += tally_bucket_rows(tally, bits, bucket);
        sum += tally_bucket_digest(tally, bits, bucket);
    }
    Listed *listed = ARENA_NEW(test_arena(), Listed, 1);
    ASSERT_OK(tally_read(tally, bits, chosen.items, chosen.count, list, listed));
    ck_assert_uint_gt(rows, MANY / 4);
    ck_assert_uint_eq(listed->count, rows);
    ck_assert_uint_eq(listed->sum, sum);
    tally_free(tally);
}
