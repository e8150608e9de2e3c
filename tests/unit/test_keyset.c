#include "common/keyset.h"
#include "tests/unit/support.h"

TEST(keys_are_bytes_and_may_be_empty) {
    const Span keys[] = {{"", 0}, {"\0", 1}, {"a\0b", 3}, {"a\0c", 3}, {"a", 1}, {"A", 1}};
    SCOPED_KEYSET(set);
    for (size_t i = 0; i < COUNT_OF(keys); i++) {
        ck_assert_uint_eq(keyset_find(&set, keys[i]), KEYSET_ABSENT);
        ck_assert_uint_eq(keyset_add(&set, keys[i]), i);
    }
    keyset_free(&set);
    ck_assert_uint_eq(keyset_find(&set, keys[2]), KEYSET_ABSENT);
    ck_assert_uint_eq(keyset_add(&set, keys[2]), 0);
}

TEST(a_kept_key_outlasts_its_bytes) {
    char bytes[] = "ab";
    SCOPED_KEYSET(set);
    ck_assert_uint_eq(keyset_keep(&set, test_arena(), span_of(bytes)), 0);
    bytes[0] = 'b';
    ck_assert_uint_eq(keyset_keep(&set, test_arena(), span_of(bytes)), 1);
    ck_assert_uint_eq(keyset_keep(&set, test_arena(), span_of("ab")), 0);
    ck_assert_str_eq(set.keys[1].data, "bb");
}

// With this many keys, some share their 32-bit hash.
TEST(keys_keep_their_numbers_as_the_set_grows) {
    const size_t range = 400000;
    Dice dice = {2};
    size_t *numbers = ARENA_NEW(test_arena(), size_t, range); // plus one; 0 before it is added
    size_t count = 0;
    size_t wrong = 0;
    SCOPED_KEYSET(set);
    for (size_t i = 0; i < range; i++) {
        size_t value = dice_below(&dice, range);
        Span key = span_of(arena_format(test_arena(), "%zu", value));
        wrong += keyset_find(&set, key) != (numbers[value] ? numbers[value] - 1 : KEYSET_ABSENT);
        if (!numbers[value])
            numbers[value] = ++count;
        wrong += keyset_add(&set, key) != numbers[value] - 1;
        wrong += !span_equal(set.keys[numbers[value] - 1], key);
    }
    ck_assert_uint_eq(wrong, 0);
    ck_assert_uint_eq(set.count, count);
}
