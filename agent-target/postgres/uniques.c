#include "agent-target/postgres/uniques.h"

#include "agent-target/postgres/uniques.sql.h"

#include <stdlib.h>

static Column *use_column(Arena *arena, const Layout *layout, Unique *unique, int64_t number) {
    for (size_t i = 0; i < layout->columns.count; i++) {
        Column *column = layout->columns.items[i];
        if (column->number != number)
            continue;
        if (!columns_find(unique->columns, column->name))
            VECTOR_ADD(arena, unique->columns, column);
        return column;
    }
    return NULL;
}

static Unique start_unique(Arena *arena, const Layout *layout, const PGresult *rows, int row) {
    Unique unique = {.name = arena_text(arena, PQgetvalue(rows, row, 1)),
                     .immediate = pg_boolean(rows, row, 2),
                     .nulls_collide = pg_boolean(rows, row, 3),
                     .predicate = arena_text(arena, PQgetvalue(rows, row, 4)),
                     .values = "",
                     .collide = "true"};
    for (char *numbers = PQgetvalue(rows, row, 5); *numbers;)
        use_column(arena, layout, &unique, strtol(numbers, &numbers, 10));
    return unique;
}

static void add_part(Arena *arena, const Layout *layout, Unique *unique, const PGresult *rows,
                     int row) {
    const Column *column = use_column(arena, layout, unique, pg_integer(rows, row, 6));
    const char *name = arena_format(arena, "x%d", row);
    unique->values =
        arena_format(arena, "%s%s(%s)%s as %s", unique->values, *unique->values ? ", " : "",
                     column ? column_operand(arena, column, "") : PQgetvalue(rows, row, 7),
                     PQgetvalue(rows, row, 8), name);
    unique->collide = sql_fill(
        arena,
        unique->nulls_collide
            ? "{{rest}} and (a.{{x}} {{operator}} b.{{x}} or num_nulls(a.{{x}}, b.{{x}}) = 2)"
            : "{{rest}} and a.{{x}} {{operator}} b.{{x}}",
        "rest", unique->collide, "x", name, "operator", PQgetvalue(rows, row, 9), NULL);
}

Error *uniques_read(Destination *destination, const Layout *layout, Arena *arena,
                    Uniques *uniques) {
    SCOPED_RESULT(rows);
    TRY(pg_query(destination->pg, SQL_UNIQUES, PG_PARAMS(layout->relation.oid), &rows));
    for (int row = 0; row < PQntuples(rows); row++) {
        if (row == 0 || pg_integer(rows, row, 0) != pg_integer(rows, row - 1, 0))
            VECTOR_ADD(arena, *uniques, start_unique(arena, layout, rows, row));
        add_part(arena, layout, &uniques->items[uniques->count - 1], rows, row);
    }
    return NULL;
}
