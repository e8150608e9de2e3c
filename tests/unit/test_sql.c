#include "common/postgres/sql.h"
#include "tests/unit/support.h"

static const char *literal(const char *text) {
    return sql_fill(test_arena(), "{{text|literal}}", "text", text, NULL);
}

TEST(a_name_cannot_end_its_quotes) {
    ck_assert_str_eq(sql_name(test_arena(), "a\"; --\\'"), "\"a\"\"; --\\'\"");
    ck_assert_str_eq(sql_qualified(test_arena(), "a.b", "\""), "\"a.b\".\"\"\"\"");
}

TEST(a_literal_cannot_end_its_quotes) {
    ck_assert_str_eq(literal(""), "''");
    ck_assert_str_eq(literal("it's \"x\""), "'it''s \"x\"'");
    ck_assert_str_eq(literal("\\'; --"), "E'\\\\''; --'");
}

TEST(text_that_looks_like_a_hole_or_a_format_stays_text) {
    ck_assert_str_eq(sql_fill(test_arena(), "{{a|name}} {{ab}} {{a|literal}} '{}' %s", "ab",
                              "{{a}}", "a", "%s{{ab}}", NULL),
                     "\"%s{{ab}}\" {{a}} '%s{{ab}}' '{}' %s");
}

TEST(array_elements_keep_null_empty_and_punctuation_apart) {
    SCOPED_BUFFER(array);
    ck_assert_str_eq(sql_array_text(&array), "{}");
    sql_array_add(&array, (Span){0});
    ck_assert_str_eq(sql_array_text(&array), "{NULL}");
    sql_array_add(&array, span_of("NULL"));
    sql_array_add(&array, span_of(""));
    sql_array_add(&array, span_of("\"},\\"));
    ck_assert_str_eq(sql_array_text(&array), "{NULL,\"NULL\",\"\",\"\\\"},\\\\\"}");
}
