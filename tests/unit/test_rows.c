#include "common/rows.h"
#include "tests/unit/support.h"

static const char *encoded(const char *value) {
    SCOPED_BUFFER(field);
    field_encode(&field, span_of(value));
    return span_text(buffer_span(&field));
}

TEST(only_the_seven_listed_characters_are_escaped) {
    ck_assert_str_eq(encoded("\\\b\f\n\r\t\v"), "\\\\\\b\\f\\n\\r\\t\\v");
    ck_assert_str_eq(encoded("\a\x0e\x7f\"' größe"), "\a\x0e\x7f\"' größe");
}

TEST(a_value_that_looks_like_null_is_not_null) {
    ck_assert(field_is_null(span_of("\\N")));
    ck_assert(!field_is_null(span_of(encoded("\\N"))));
    ck_assert(!field_is_null(span_of("")));
    ck_assert(!field_is_null(span_of("\\NN")));
}

TEST(empty_rows_and_fields_count) {
    Span text = span_of("\n\t\t\nlast");
    Span row;
    ck_assert(rows_next(&text, &row) && row_field_count(row) == 1);
    ck_assert(rows_next(&text, &row) && row_field_count(row) == 3);
    ck_assert(rows_next(&text, &row) && span_equal(row, span_of("last")));
    ck_assert(!rows_next(&text, &row));
}

TEST(a_key_is_a_prefix_of_its_row) {
    static const char *const prefixes[] = {"", "a\\tb", "a\\tb\t", "a\\tb\t\tc", "a\\tb\t\tc"};
    for (size_t count = 0; count < COUNT_OF(prefixes); count++)
        ck_assert_str_eq(span_text(row_prefix(span_of("a\\tb\t\tc"), count)), prefixes[count]);
}

TEST(a_backslash_at_the_end_of_a_field_reads_nothing_beyond_it) {
    SCOPED_BUFFER(value);
    field_decode(&value, (Span){"a\\n", 2});
    ck_assert_str_eq(buffer_text(&value), "a\\");
}

TEST(any_values_survive_row_text) {
    enum {
        FIELDS = 4,
        VALUES = 2000 * FIELDS
    };
    Dice dice = {1};
    Span *values = ARENA_NEW(test_arena(), Span, VALUES);
    SCOPED_BUFFER(packed);
    for (size_t i = 0; i < VALUES; i++) {
        values[i] =
            i % 3 ? span_of(dice_text(&dice, "\\\t\n\rNnt.", 5)) : dice_bytes(&dice, i % 40);
        field_encode(&packed, values[i]);
        buffer_add_char(&packed, (i + 1) % FIELDS ? '\t' : '\n');
    }
    size_t seen = 0;
    Span text = buffer_span(&packed);
    for (Span row; rows_next(&text, &row);) {
        ck_assert_uint_eq(row_field_count(row), FIELDS);
        for (Span field; row_next_field(&row, &field); seen++) {
            SCOPED_BUFFER(value);
            field_decode(&value, field);
            ck_assert(!field_is_null(field) && span_equal(buffer_span(&value), values[seen]));
        }
    }
    ck_assert_uint_eq(seen, VALUES);
}
