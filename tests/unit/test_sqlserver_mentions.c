#include "agent-source/sqlserver/mentions.h"
#include "tests/unit/support.h"

// With blanks between them, and a pair of brackets after each that is called.
static const char *mentions_of(Arena *arena, const char *text) {
    MsMentions mentions = {0};
    SCOPED_BUFFER(list);
    ASSERT_OK(ms_mentions_find(arena, text, &mentions));
    for (size_t i = 0; i < mentions.count; i++) {
        buffer_separate(&list, " ");
        for (size_t j = 0; j < mentions.items[i].parts.count; j++)
            buffer_format(&list, "%s%s", j > 0 ? "." : "", mentions.items[i].parts.items[j]);
        buffer_add_text(&list, mentions.items[i].called ? "()" : "");
    }
    return arena_text(arena, buffer_text(&list));
}

TEST(no_table_of_a_query_is_overlooked_and_no_column_is_taken_for_one) {
    static const char *const QUERIES[][2] = {
        {"select a, b from t x, dbo.u as y where c in (1, 2) order by a, b", "t dbo.u"},
        {"select 1 FROM t LEFT HASH JOIN [o]]d].\"u v\" on t.a = b, w", "t o]d.u v w"},
        {"select 1 from ((t join u on a = b) join (select c, d from v) x on 1 = 1), w", "t u v w"},
        {"select (select max(a) from t), b from u where exists (select c, d from v)", "t u v"},
        {"select 1 from t with (index(i), forceseek), u", "t u"},
        {"select 1 from t for system_time as of '20260101' x, u", "t u"},
        {"select 1 from t cross apply dbo.f(a, b) outer apply (values (c), (d)) v (e)", "t dbo.f"},
        {"select dbo.f(a), max(b), t.c from shop..t group by a, t.c", "dbo.f() shop..t"},
        {"select 1 from t join u on a = @order and b = @user, v", "t u v"},
        {"select 1 from t cross apply t.doc.nodes('/a') n (x), dbo.nodes",
         "t t.doc.nodes() dbo.nodes"},
        {"select a from t union all select b, c from u", "t u"},
        {"select 'from a', [from] /* from /* b */ c */ from -- d\n t", "t"},
        {"with a as (select 1 from b), b (x, y) as (select 1, 2 from a) select 1 from b, dbo.a",
         "b dbo.a"},
        {"create function f() returns int as begin declare @n int, @m int "
         "select @n = a from t set @m = 1 select b, c from @rows, u return @n end",
         "t u"},
    };
    for (size_t i = 0; i < COUNT_OF(QUERIES); i++) {
        SCOPED_ARENA(arena);
        ck_assert_str_eq(mentions_of(&arena, QUERIES[i][0]), QUERIES[i][1]);
    }
}

TEST(a_query_that_no_audit_could_keep_current_is_refused) {
    static const char *const QUERIES[][2] = {
        {"select GETDATE /* now */ () from t", "it uses GETDATE"},
        {"select current_timestamp from t", "it uses current_timestamp"},
        {"select a from t with (nolock)", "it uses nolock"},
        {"select a from openquery(other, 'select 1')", "it uses openquery"},
    };
    SCOPED_ARENA(arena);
    for (size_t i = 0; i < COUNT_OF(QUERIES); i++)
        ASSERT_FAILS(ms_mentions_find(&arena, QUERIES[i][0], &(MsMentions){0}), QUERIES[i][1]);
    ck_assert_str_eq(mentions_of(&arena, "select rand, [user], 'getdate()' from t"), "t");
}
