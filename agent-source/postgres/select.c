#include "agent-source/postgres/select.h"

#include "agent-source/postgres/select.sql.h"
#include "agent-source/postgres/shape.h"
#include "common/postgres/sql.h"
#include "common/rows.h"

#include <inttypes.h>
#include <string.h>

#define SCANS_PAGE_RANGES 140000
#define FAILED "the source cannot read it: "

typedef struct {
    Arena *arena;
    const Plan *plan;
    bool careful;
} Select;

static bool may_have_twins(const Plan *plan) {
    return !plan->selection.key_unique && !plan->selection.keyless;
}

static bool reports_flaws(const Plan *plan, bool careful) {
    return careful || plan->selection.key_nullable || may_have_twins(plan);
}

static const char *filter_of(const Plan *plan) {
    return plan->selection.filter ? plan->selection.filter : "true";
}

static const char *kept(const Select *select, const Buffer *text) {
    return arena_text(select->arena, buffer_text(text));
}

static const char *base_type(const Select *select, const Column *column) {
    return sql_qualified(select->arena, column->base->schema, column->base->name);
}

// The comparison that the index serves. `value` has the column's base type.
static void add_match(const Select *select, const IndexPart *part, const char *value, Buffer *out) {
    buffer_separate(out, " and ");
    sql_add_name(out, part->column->name);
    if (part->column->base != part->column->type)
        buffer_format(out, "::%s", base_type(select, part->column));
    buffer_format(out, " %s %s%s", part->equal, value, part->collate);
}

static const char *has_twin(const Select *select) {
    const Plan *plan = select->plan;
    SCOPED_BUFFER(same_key);
    for (size_t i = 0; i < plan->selection.path_length; i++) {
        const Column *column = plan->path[i].column;
        add_match(select, &plan->path[i],
                  arena_format(select->arena, "\"rowcast row\".c%zu::%s",
                               plan_key_place(plan, column), base_type(select, column)),
                  &same_key);
    }
    return sql_fill(select->arena, plan->path ? SQL_HAS_TWIN_BY_INDEX : SQL_HAS_TWIN_BY_TEXT,
                    "from", relation_from(select->arena, plan->relation), "table",
                    plan->relation->name.table, "filter", filter_of(plan), "same_key",
                    buffer_text(&same_key), "key",
                    columns_list(select->arena, plan->key, ", ", "{{name|name}}"), "own_key",
                    columns_list(select->arena, plan->key, ", ", "c{{number}}"), NULL);
}

static void add_flaw(const Select *select, Buffer *out) {
    const Plan *plan = select->plan;
    buffer_add_text(out, ", case");
    if (select->careful)
        buffer_add_text(out, " when flaw is not null then '" FAILED "' || flaw");
    if (plan->selection.key_nullable)
        buffer_format(out, " when num_nulls(%s) > 0 then 'its key holds a NULL'",
                      columns_list(select->arena, plan->key, ", ", "c{{number}}"));
    if (may_have_twins(plan))
        buffer_format(out, " when %s then 'several rows have this key'", has_twin(select));
    buffer_add_text(out, " end");
}

static void add_output(const Select *select, const char *name, bool audited, Buffer *out) {
    const char *template = "{{name}}";
    if (select->careful && audited)
        template = "case when num_nulls({{name}}) = 0 then rowcast.legible(concat({{name}})) end";
    else if (select->careful)
        template = "case when flaw is null then {{name}} end";
    buffer_separate(out, ", ");
    sql_add(out, template, "name", name, NULL);
}

static const char *outputs(const Select *select) {
    const Plan *plan = select->plan;
    SCOPED_BUFFER(list);
    for (size_t i = 0; i < plan->columns.count; i++)
        add_output(select, arena_format(select->arena, "c%zu", i), i < plan->key.count, &list);
    if (plan->route)
        add_output(select, "route", true, &list);
    if (reports_flaws(plan, select->careful))
        add_flaw(select, &list);
    return kept(select, &list);
}

static const char *inputs(const Select *select) {
    const Plan *plan = select->plan;
    const char *table = plan->relation->name.table;
    SCOPED_BUFFER(list);
    buffer_add_text(
        &list, columns_list(select->arena, plan->columns, ", ", "{{name|name}} as c{{number}}"));
    if (plan->route)
        sql_add(&list, ", {{name|name}} as route", "name", plan->route->name, NULL);
    if (select->careful) {
        const char *probe =
            sql_fill(select->arena, SQL_PROBE, "filter", filter_of(plan), "table", table, "columns",
                     columns_list(select->arena, plan->columns, ", ", "{{name|name}}"), NULL);
        sql_add(&list, ", rowcast.probe({{probe|literal}}, {{table|name}}.*) as flaw", "probe",
                probe, "table", table, NULL);
    }
    return kept(select, &list);
}

static const char *select_rows(const Select *select, const char *keys, const char *from,
                               const char *wanted) {
    return sql_fill(select->arena, SQL_SELECT_ROWS, "outputs", outputs(select), "keys", keys,
                    "inputs", inputs(select), "from", from, "table",
                    select->plan->relation->name.table, "wanted", wanted, "filter",
                    select->careful ? "true" : filter_of(select->plan), "kept",
                    select->careful ? "flaw is distinct from ''" : "true", NULL);
}

static const char *parameters(const Select *select, size_t count) {
    SCOPED_BUFFER(list);
    for (size_t i = 0; i < count; i++) {
        buffer_separate(&list, ", ");
        buffer_format(&list, "$%zu::text[]", i + 1);
    }
    return kept(select, &list);
}

// For a key that one index column finds: a single index scan, which visits the keys in order.
static const char *select_by_array(const Select *select) {
    const Plan *plan = select->plan;
    const IndexPart *part = &plan->path[0];
    SCOPED_BUFFER(wanted);
    sql_add(&wanted, "{{name|name}} {{equal}} any ($1::{{type}}[]{{collate}})", "name",
            part->column->name, "equal", part->equal, "type", base_type(select, part->column),
            "collate", part->collate, NULL);
    return select_rows(select, "", relation_from(select->arena, plan->relation),
                       buffer_text(&wanted));
}

static const char *select_by_index(const Select *select) {
    const Plan *plan = select->plan;
    SCOPED_BUFFER(names);
    SCOPED_BUFFER(wanted);
    for (size_t i = 0; i < plan->selection.path_length; i++) {
        const char *name = arena_format(select->arena, "k%zu", i);
        const char *value =
            sql_fill(select->arena,
                     select->careful ? "(select rowcast.parsed(\"rowcast key\".{{name}}, "
                                       "null::{{type}}))"
                                     : "\"rowcast key\".{{name}}::{{type}}",
                     "name", name, "type", base_type(select, plan->path[i].column), NULL);
        buffer_separate(&names, ", ");
        buffer_add_text(&names, name);
        add_match(select, &plan->path[i], value, &wanted);
    }
    const char *keys =
        arena_format(select->arena, "unnest(%s) \"rowcast key\" (%s), lateral",
                     parameters(select, plan->selection.path_length), buffer_text(&names));
    return select_rows(select, keys, relation_from(select->arena, plan->relation),
                       buffer_text(&wanted));
}

static const char *select_by_text(const Select *select) {
    const Plan *plan = select->plan;
    const char *wanted = sql_fill(
        select->arena, SQL_WANTED_BY_TEXT, "texts",
        columns_list(select->arena, plan->key, ", ", "concat({{name|name}}) collate \"C\""),
        "parameters", parameters(select, plan->key.count), NULL);
    return select_rows(select, "", relation_from(select->arena, plan->relation), wanted);
}

// A type that only the engine knows may have no equality, so it goes by its text.
static const char *select_by_value(const Select *select) {
    const Plan *plan = select->plan;
    SCOPED_BUFFER(own);
    SCOPED_BUFFER(given);
    for (size_t i = 0; i < plan->key.count; i++) {
        const Column *column = plan->key.items[i];
        Wire__Logical logical = shape_logical(column->base);
        bool typed =
            logical != WIRE__LOGICAL__LOGICAL_NATIVE && logical != WIRE__LOGICAL__LOGICAL_JSON;
        buffer_separate(&own, ", ");
        buffer_separate(&given, ", ");
        sql_add(&own, typed ? "{{name|name}}" : "concat({{name|name}}) collate \"C\"", "name",
                column->name, NULL);
        sql_add(&given, typed ? "rowcast.parsed(k{{number}}, null::{{type}})" : "k{{number}}",
                "number", arena_format(select->arena, "%zu", i), "type", base_type(select, column),
                NULL);
    }
    const char *wanted =
        sql_fill(select->arena, SQL_WANTED_BY_VALUE, "own", own.data, "given", given.data,
                 "parameters", parameters(select, plan->key.count), "names",
                 columns_list(select->arena, plan->key, ", ", "k{{number}}"), NULL);
    return select_rows(select, "", relation_from(select->arena, plan->relation), wanted);
}

bool select_has_bitmap(const Table *table, bool careful) {
    const Plan *plan = &table->plan;
    return plan->selection.path_length == 1 && !careful && !plan->relation->partitioned &&
           shape_logical(plan->path[0].column->type) != WIRE__LOGICAL__LOGICAL_NATIVE;
}

static const char *select_by(const Select *select, const Table *table, Manner manner) {
    if (manner == BY_TEXT)
        return select_by_text(select);
    if (manner == BY_VALUE)
        return select_by_value(select);
    if (!select_has_bitmap(table, select->careful))
        return select_by_index(select);
    // A text of its own gives the statement a plan of its own.
    return arena_format(select->arena, "%s%s", select_by_array(select),
                        manner == BY_BITMAP ? "-- by bitmap" : "");
}

const char *select_keys(Table *table, bool careful, Manner manner) {
    const char **sql = &table->lookups[careful][manner];
    SCOPED_ARENA(arena);
    if (!*sql)
        *sql = arena_text(&table->tracked.arena,
                          select_by(&(Select){&arena, &table->plan, careful}, table, manner));
    return *sql;
}

const char *select_pages(Arena *arena, const Pg *pg, const Table *table, bool careful,
                         const Member *member, uint64_t first, uint64_t end,
                         const char *condition) {
    Select select = {arena, &table->plan, careful};
    bool ranges = PQserverVersion(pg_handle(pg)) >= SCANS_PAGE_RANGES;
    const char *wanted = sql_fill(arena, ranges ? SQL_WANTED_PAGES : SQL_WANTED_PLACES, "first",
                                  arena_format(arena, "%" PRIu64, first), "end",
                                  arena_format(arena, "%" PRIu64, end), NULL);
    wanted = arena_format(arena, "%s and %s", wanted, condition);
    const char *from = arena_format(arena, "only %s", member->sql_name);
    return arena_format(arena, "copy (%s) to stdout", select_rows(&select, "", from, wanted));
}

static bool starts_with(const char *text, const char *start) {
    return strncmp(text, start, strlen(start)) == 0;
}

// The messages for a value without a UTF-8 form name only the bytes at fault.
const char *select_gist(const char *message) {
    static const char *const GISTS[] = {"division by zero", "out of range", "invalid input syntax"};
    if (starts_with(message, "invalid byte sequence for encoding") ||
        starts_with(message, "character with byte sequence"))
        return message;
    for (size_t i = 0; i < COUNT_OF(GISTS); i++) {
        if (strstr(message, GISTS[i]))
            return GISTS[i];
    }
    return "an error that may quote a value; to see it, run the filter or query on this row";
}

static const char *reason_of(Arena *arena, Span flaw) {
    SCOPED_BUFFER(text);
    field_decode(&text, flaw);
    if (!starts_with(buffer_text(&text), FAILED))
        return arena_text(arena, buffer_text(&text));
    return arena_format(arena, FAILED "%s", select_gist(text.data + strlen(FAILED)));
}

Error *select_deliver(const Table *table, bool careful, Span line, RowSink sink) {
    Row row = {.table = &table->tracked.published};
    SCOPED_ARENA(arena);
    if (reports_flaws(&table->plan, careful)) {
        Span flaw = row_take_last_field(&line);
        row.unreadable = field_is_null(flaw) ? NULL : reason_of(&arena, flaw);
    }
    if (table->plan.route)
        row.route = row_take_last_field(&line);
    row.text = line;
    return sink.take(sink.context, &row);
}
