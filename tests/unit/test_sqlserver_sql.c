#include "common/sqlserver/sql.h"
#include "tests/unit/support.h"

#include <stdio.h>
#include <string.h>

static const char *text_literal(Span text) {
    SCOPED_BUFFER(sql);
    tsql_add_text(&sql, text);
    return span_text(buffer_span(&sql));
}

TEST(tsql_names_and_texts_cannot_end_their_quotes_or_lose_a_character) {
    ck_assert_str_eq(tsql_qualified(test_arena(), "a.[b", "]; --'"), "[a.[b].[]]; --']");
    ck_assert_str_eq(text_literal(span_of("")), "N''");
    ck_assert_str_eq(text_literal(span_of("it's\n\\")), "N'it''s\n\\'");
    ck_assert_str_eq(text_literal((Span){"a\0b", 3}),
                     "(cast(N'' as nvarchar(max)) + N'a' + nchar(0) + N'b')");
    char marks[3][32];
    ck_assert_int_eq(sscanf(text_literal(span_of("a\\\nb\\\rc")),
                            "replace(N'a\\%31[~0-9]\nb\\%31[~0-9]\rc', N'%31[~0-9]', N'')",
                            marks[0], marks[1], marks[2]),
                     3);
    ck_assert(strcmp(marks[0], marks[2]) == 0 && strcmp(marks[1], marks[2]) == 0);
}
