#include "common/postgres/range.h"

#include "common/postgres/range.sql.h"
#include "common/postgres/sql.h"

bool pg_range_is_set(const Wire__Range *range) {
    return range && range->column[0];
}

Error *pg_range_column(const Wire__Range *range, TextList columns, size_t *place) {
    *place = names_find(range->column, columns.items, columns.count);
    if (*place < columns.count)
        return NULL;
    const char *nearest = names_nearest(range->column, columns.items, columns.count);
    Error *error =
        error_new(ERROR_USAGE, "the rows have no column %s for the range", range->column);
    return nearest ? error_hint(error, "did you mean %s?", nearest)
                   : error_hint(error, "name a published column, as the source calls it");
}

static Error *unsuitable(const Wire__Range *range, Error *error) {
    if (!error || error->class == ERROR_RETRY || error->class == ERROR_STOPPED)
        return error;
    error->class = ERROR_USAGE;
    return error_hint(error_context(error, "the range does not suit the column %s", range->column),
                      "write COLUMN=LOW..HIGH with values of the column's type, which must have "
                      "an order");
}

Error *pg_range_bind(Pg *pg, Arena *arena, const Wire__Range *range, const char *column, Oid type,
                     const char **condition) {
    const struct {
        const char *value;
        const char *setting;
        const char *comparison;
    } ends[] = {{range->low, "rowcast.low", ">="}, {range->high, "rowcast.high", "<="}};
    SCOPED_RESULT(base);
    SCOPED_BUFFER(parts);
    PgParams params = PG_PARAMS(range->low, range->high, arena_format(arena, "%u", type));
    TRY(unsuitable(range, pg_query(pg, SQL_BIND_RANGE, params, &base)));
    for (size_t i = 0; i < COUNT_OF(ends); i++) {
        if (!ends[i].value[0])
            continue;
        const char *bound = sql_fill(
            arena, SQL_RANGE_BOUND, "setting", ends[i].setting, "type", PQgetvalue(base, 0, 0),
            "collate", pg_boolean(base, 0, 1) ? " collate pg_catalog.\"C\"" : "", NULL);
        TRY(unsuitable(range,
                       pg_run(pg, sql_fill(arena, SQL_TRY_BOUND, "bound", bound, NULL), NULL)));
        buffer_separate(&parts, " and ");
        buffer_format(&parts, "%s %s %s", column, ends[i].comparison, bound);
    }
    *condition = parts.size > 0 ? arena_format(arena, "(%s)", parts.data) : "true";
    return NULL;
}
