#include "common/postgres/query.h"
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

static const char *const QUERIES[][2] = {
    {"select 1; -- it's done;\n /* ; */ ;", "(select 1\n)"},
    {"select 1 -- a; b'", "(select 1 -- a; b'\n)"},
    {"select ';''', \";\"\"\", e'\\';', '\\';", "(select ';''', \";\"\"\", e'\\';', '\\'\n)"},
    {"select $$;$$, $a$ $$; $a$, a$b$, date'\\';", "(select $$;$$, $a$ $$; $a$, a$b$, date'\\'\n)"},
    {"select /* /* ; */ ; */ (1)", "(select /* /* ; */ ; */ (1)\n)"},
    {"select 1; select 2", "usage: the query is more than one statement"},
    {"select 1) a, (select 2", "usage: the query has a bracket without its partner"},
    {"select (1", "usage: the query has a bracket without its partner"},
    {"select 'a", "usage: the query has a quote or comment that is not closed"},
    {"select 1 /* a", "usage: the query has a quote or comment that is not closed"},
    {"select $x$ a", "usage: the query has a quote or comment that is not closed"},
};

TEST_EACH(only_a_semicolon_outside_quotes_and_comments_ends_a_query, COUNT_OF(QUERIES)) {
    const char *enclosed = NULL;
    Error *error = query_enclose(test_arena(), QUERIES[_i][0], &enclosed);
    ASSERT_HAS(error ? error_text(error) : enclosed, QUERIES[_i][1]);
}
