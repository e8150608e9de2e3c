#include "agent-target/postgres/mirror/findings.h"

#include "agent-target/postgres/mirror/findings.sql.h"
#include "agent-target/postgres/mirror/scan.h"
#include "common/rows.h"

#include <inttypes.h>
#include <stdlib.h>

#define LONGEST_VALUE 200 // in a sample, in bytes

typedef struct {
    const Mirror *mirror;
    DifferenceReader *reader;
    void *context;
} Listing;

typedef struct {
    const Mirror *mirror;
    Arena *arena;
    VECTOR(Wire__Difference *) samples;
} Sampling;

static Span value_at(const PGresult *row, int column) {
    return (Span){PQgetvalue(row, 0, column), (size_t)PQgetlength(row, 0, column)};
}

const char *findings_key(Arena *arena, const Mirror *mirror) {
    SCOPED_BUFFER(list);
    buffer_add_text(&list, "d.rowcast_key");
    for (size_t i = 0; i < mirror->mapping->shape->key_columns; i++)
        buffer_format(&list, ", d.rowcast_printed_key[%zu]", i + 1);
    return arena_text(arena, list.data);
}

void findings_add_field(const PGresult *row, int column, Buffer *out) {
    if (PQgetisnull(row, 0, column))
        buffer_add_text(out, "\\N");
    else
        field_encode(out, value_at(row, column));
}

void findings_add_key(const Mirror *mirror, const PGresult *row, int *next, Buffer *out) {
    int count = (int)mirror->mapping->shape->key_columns;
    int first = *next + 1;
    *next = first + count;
    if (!PQgetisnull(row, 0, first - 1)) {
        SCOPED_ARENA(arena);
        buffer_add_span(out, bytea_read(&arena, row, 0, first - 1));
        return;
    }
    for (int i = 0; i < count; i++) {
        buffer_add_text(out, i > 0 ? "\t" : "");
        findings_add_field(row, first + i, out);
    }
}

static ProtobufCBinaryData keep(Arena *arena, const Buffer *text) {
    return wire_bytes((Span){arena_copy(arena, buffer_text(text), text->size), text->size});
}

static const char *difference_sql(Arena *arena, const Mirror *mirror) {
    return sql_fill(arena, SQL_DIFFERENCE, "key", findings_key(arena, mirror), NULL);
}

static Wire__Difference *read_difference(const Mirror *mirror, const PGresult *row, Arena *arena,
                                         int *next) {
    Wire__Difference *difference = wire_new(arena, &wire__difference__descriptor);
    difference->kind = (Wire__Difference__Kind)pg_integer(row, 0, 0);
    difference->columns = ARENA_NEW(arena, uint32_t, mirror->compared.count + 1);
    for (char *rest = PQgetvalue(row, 0, 1); *rest;)
        difference->columns[difference->n_columns++] = (uint32_t)strtoul(rest, &rest, 10);
    SCOPED_BUFFER(key);
    *next = 2;
    findings_add_key(mirror, row, next, &key);
    difference->key = keep(arena, &key);
    return difference;
}

static Error *list_difference(void *context, const PGresult *row) {
    const Listing *listing = context;
    SCOPED_ARENA(arena);
    int next = 0;
    return listing->reader(listing->context, read_difference(listing->mirror, row, &arena, &next));
}

Error *findings_list(Mirror *mirror, DifferenceReader *reader, void *context) {
    SCOPED_ARENA(arena);
    return pg_stream(mirror->pg,
                     sql_fill(&arena, SQL_LIST, "difference", difference_sql(&arena, mirror), NULL),
                     PG_NO_PARAMS, list_difference, &(Listing){mirror, reader, context});
}

static void add_shortened(Buffer *out, Span value) {
    size_t size = MIN(value.size, LONGEST_VALUE);
    while (size < value.size && ((unsigned char)value.data[size] & 0xc0) == 0x80)
        size--;
    field_encode(out, (Span){value.data, size});
    buffer_add_text(out, size < value.size ? "..." : "");
}

// A value that does not fit the table is only in the row's text.
static void add_right_value(Buffer *out, Span line, const Field *field) {
    Span text = row_field(line, (size_t)field->place);
    SCOPED_BUFFER(value);
    field_decode(&value, text);
    if (field_is_null(text))
        buffer_add_span(out, text);
    else
        add_shortened(out, (Span){buffer_text(&value), value.size});
}

// The result has each column's right value, then its value in the table.
static ProtobufCBinaryData read_row(Sampling *sampling, const PGresult *row, int first, Span line) {
    const Mirror *mirror = sampling->mirror;
    SCOPED_BUFFER(text);
    for (int i = 0; first + 2 * i < PQnfields(row); i++) {
        buffer_add_text(&text, i > 0 ? "\t" : "");
        if (line.data && (size_t)i < mirror->compared.count)
            add_right_value(&text, line, mirror->compared.items[i]);
        else if (PQgetisnull(row, 0, first + 2 * i))
            buffer_add_text(&text, "\\N");
        else
            add_shortened(&text, value_at(row, first + 2 * i));
    }
    return keep(sampling->arena, &text);
}

static Error *read_sample(void *context, const PGresult *row) {
    Sampling *sampling = context;
    SCOPED_ARENA(arena);
    int next = 0;
    Wire__Difference *sample = read_difference(sampling->mirror, row, sampling->arena, &next);
    if (pg_boolean(row, 0, next))
        sample->right_row = read_row(sampling, row, next + 3, bytea_read(&arena, row, 0, next + 1));
    if (pg_boolean(row, 0, next + 2))
        sample->target_row = read_row(sampling, row, next + 4, (Span){0});
    VECTOR_ADD(sampling->arena, sampling->samples, sample);
    return NULL;
}

static void add_sampled(Arena *arena, Buffer *values, const char *value) {
    buffer_format(values, ", left(%s, %d)", mirror_text(arena, value), LONGEST_VALUE + 1);
}

static Error *take_samples(Mirror *mirror, Arena *arena, Wire__Finding *finding) {
    const Binding *binding = mirror->binding;
    SCOPED_ARENA(scratch);
    SCOPED_BUFFER(values);
    for (size_t i = 0; i < 2 * mirror->compared.count; i++) {
        const Field *field = mirror->compared.items[i / 2];
        const char *value = arena_format(&scratch, "%s.%s", i % 2 ? "t" : "d", field->column->sql);
        add_sampled(&scratch, &values, scan_printed(&scratch, mirror, field, value));
    }
    if (binding->flag) {
        add_sampled(&scratch, &values, binding_flag(&scratch, binding, false));
        add_sampled(&scratch, &values, arena_format(&scratch, "t.%s", binding->flag->sql));
    }
    Sampling sampling = {mirror, arena, {0}};
    TRY(pg_stream(mirror->pg,
                  sql_fill(&scratch, SQL_SAMPLES, MIRROR_HOLES(&scratch, mirror), "difference",
                           difference_sql(&scratch, mirror), "values", buffer_text(&values), NULL),
                  PG_NO_PARAMS, read_sample, &sampling));
    finding->samples = sampling.samples.items;
    finding->n_samples = sampling.samples.count;
    return NULL;
}

static Error *count_columns(Mirror *mirror, Arena *arena, Wire__Finding *finding) {
    const Wire__Table *shape = mirror->mapping->shape;
    size_t count = mirror->compared.count;
    finding->key_columns = shape->key_columns;
    finding->n_columns = finding->n_column_counts = count + (mirror->binding->flag != NULL);
    finding->columns = ARENA_NEW(arena, char *, count + 1);
    finding->column_counts = ARENA_NEW(arena, uint64_t, count + 1);
    for (size_t i = 0; i < count; i++)
        finding->columns[i] =
            arena_text(arena, shape->columns[mirror->compared.items[i]->place]->name);
    if (mirror->binding->flag)
        finding->columns[count] = arena_text(arena, mirror->binding->flag->name);
    SCOPED_RESULT(counts);
    TRY(mirror_run(mirror, SQL_COUNT_COLUMNS, &counts));
    for (int i = 0; i < PQntuples(counts); i++)
        finding->column_counts[pg_integer(counts, i, 0)] = (uint64_t)pg_integer(counts, i, 1);
    return NULL;
}

static void list_conditions(const Mirror *mirror, bool kept, bool overtaken, Arena *arena,
                            Wire__Finding *finding) {
    static const char *const DELETES[] = {NULL, "delete = soft", "delete = rigid",
                                          "delete = ignore"};
    const Mapping *mapping = mirror->mapping;
    const char *all[] = {
        DELETES[mapping->delete_mode],
        mapping->source_column
            ? arena_format(arena, "only rows with %s = %s", mapping->source_column, mapping->source)
            : NULL,
        mapping->age_column ? arena_format(arena, "keep_older_than = %" PRId64 "s, by %s",
                                           mapping->keep_older_than / 1000000, mapping->age_column)
                            : NULL,
        kept ? "existing_rows = keep" : NULL,
        mapping->lossy ? "lossy = yes" : NULL,
        mirror->reach.order->partition[0]
            ? arena_format(arena, "only the partition %s", mirror->reach.order->partition)
            : NULL,
        overtaken && mirror->reach.dataset ? "without the keys that changed meanwhile" : NULL};
    finding->conditions = ARENA_NEW(arena, char *, COUNT_OF(all));
    finding->n_conditions = 0;
    for (size_t i = 0; i < COUNT_OF(all); i++) {
        if (all[i])
            finding->conditions[finding->n_conditions++] = arena_text(arena, all[i]);
    }
}

Error *findings_fill(Mirror *mirror, Arena *arena, Wire__Finding *finding) {
    SCOPED_RESULT(counts);
    TRY(mirror_run(mirror, SQL_COUNT_VERDICTS, &counts));
    finding->missing = (uint64_t)pg_integer(counts, 0, 0);
    finding->redundant = (uint64_t)pg_integer(counts, 0, 1);
    finding->different = (uint64_t)pg_integer(counts, 0, 2);
    finding->parked = (uint64_t)pg_integer(counts, 0, 3);
    list_conditions(mirror, pg_boolean(counts, 0, 4), pg_boolean(counts, 0, 5), arena, finding);
    TRY(count_columns(mirror, arena, finding));
    return take_samples(mirror, arena, finding);
}
