#include "agent-source/postgres/reader.h"

#include "agent-source/postgres/reader.sql.h"
#include "agent-source/postgres/select.h"
#include "common/clock.h"
#include "common/postgres/sql.h"
#include "common/rows.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

// After a row has failed a read, cuts are read carefully for this long.
#define CAREFUL_TIME (5 * SECOND)
// A long cut looks this often for DDL that waits behind it, and then starts again: but only so many
// times in a row, or frequent DDL would stop the stream.
#define YIELD_INTERVAL (50 * MILLISECOND)
#define MOST_YIELDS 3
#define FEWEST_BY_BITMAP 1000 // keys

// A scan's steps grow from one page, since a page may stand for any amount of row text.
#define STEP_GROWTH 8
#define LONGEST_STEP 1024
#define LEAST_PAGE_COST KIB // of a slice's room, even if the filter leaves nothing of it
#define CURSOR_FORMAT "pages1"

struct Reader {
    Group *group;
    Audits *audits;
    int64_t careful_until;
    int yields;

    // Of the cut in hand, or of the last one if that failed.
    Arena arena;
    VECTOR(Table *) touched;
    bool careful;
    int64_t next_yield;
    bool committed;
    bool lock_first; // a table was truncated under it
    AuditReader *take;
    void *context;
};

Reader *reader_new(Group *group, Audits *audits) {
    Reader *reader = memory_new(sizeof *reader);
    reader->group = group;
    reader->audits = audits;
    return reader;
}

void reader_free(Reader *reader) {
    if (reader)
        arena_free(&reader->arena);
    free(reader);
}

static Table *touch(Reader *reader, const Published *published) {
    Table *table = table_of(published);
    if (!table->touched)
        VECTOR_ADD(&reader->arena, reader->touched, table);
    table->touched = true;
    return table;
}

// Sees to a failed read. A value that is too large for the server may give an internal error.
static Error *watch(Reader *reader, Error *error) {
    if (error && (error->class == ERROR_ROW || strcmp(error->code, "XX000") == 0)) {
        reader->careful_until = clock_steady() + CAREFUL_TIME;
        error->class = ERROR_OPERATOR;
    }
    if (!error || strcmp(error->code, "55P03") != 0)
        return error;
    error_free(error);
    return error_hint(error_new(ERROR_RETRY, "another transaction has locked a table of the group"),
                      "the stream goes on when that transaction ends; pg_locks shows it");
}

static Error *yield_to_ddl(Reader *reader) {
    if (reader->yields >= MOST_YIELDS || clock_steady() < reader->next_yield)
        return NULL;
    bool in_the_way = false;
    TRY(locks_in_the_way(reader->group->pg, &in_the_way));
    reader->next_yield = clock_steady() + YIELD_INTERVAL;
    if (!in_the_way)
        return NULL;
    reader->yields++;
    return error_new(ERROR_RETRY, "the cut gave way to a change of the schema");
}

// The definitions are read after the commit: the cut's statements went by the catalog as it was
// when they ran, which may be later than the snapshot.
static Error *commit_and_check(Reader *reader) {
    Pg *pg = reader->group->pg;
    size_t count = reader->touched.count;
    const Relation **relations = ARENA_NEW(&reader->arena, const Relation *, count);
    SCOPED_BUFFER(members);
    for (size_t i = 0; i < count; i++) {
        relations[i] = reader->touched.items[i]->relation;
        relation_add_members(relations[i], &members);
    }
    SCOPED_RESULT(replaced);
    if (count > 0)
        pg_queue(pg, SQL_REPLACED_FILES, PG_PARAMS(sql_array_text(&members)), &replaced);
    pg_queue(pg, "commit", PG_NO_PARAMS, NULL);
    reader->committed = true;
    bool same = false;
    TRY(relation_compare_layouts(pg, relations, count, &same));
    reader->lock_first = count > 0 && pg_boolean(replaced, 0, 0);
    if (reader->lock_first || !same)
        return error_new(ERROR_RETRY, "a table was altered or truncated during the cut");
    return NULL;
}

static Error *take_audit(void *context, const Audit *audit) {
    Reader *reader = context;
    if (audit->table)
        touch(reader, audit->table);
    return reader->take(reader->context, audit);
}

Error *reader_begin(Reader *reader, BulkOrder order, AuditReader *take, void *context,
                    BulkProgress *progress) {
    Pg *pg = reader->group->pg;
    pg_queue(pg, "begin isolation level repeatable read read only", PG_NO_PARAMS, NULL);
    for (size_t i = 0; i < reader->touched.count; i++) {
        Table *table = reader->touched.items[i];
        table->touched = false;
        if (reader->lock_first && table->shape)
            pg_queue(pg,
                     arena_format(&reader->arena, "lock table %s in access share mode",
                                  relation_from(&reader->arena, table->relation)),
                     PG_NO_PARAMS, NULL);
    }
    arena_free(&reader->arena);
    memset(&reader->touched, 0, sizeof reader->touched);
    reader->lock_first = reader->committed = false;
    reader->careful = clock_steady() < reader->careful_until;
    reader->next_yield = clock_steady() + YIELD_INTERVAL;
    reader->take = take;
    reader->context = context;
    return watch(reader,
                 audits_read(reader->audits, reader->careful, order, take_audit, reader, progress));
}

// Where the rows of one statement go.
typedef struct {
    const Table *table;
    bool careful;
    RowSink sink;
    Buffer *line;
    size_t size; // of the row text so far
} Delivery;

static Error *deliver_line(void *context, Span line) {
    Delivery *delivery = context;
    delivery->size += line.size;
    return select_deliver(delivery->table, delivery->careful, line, delivery->sink);
}

static Error *deliver_result(void *context, const PGresult *row) {
    Buffer *line = ((Delivery *)context)->line;
    buffer_cut(line, 0);
    for (int i = 0; i < PQnfields(row); i++) {
        if (i > 0)
            buffer_add_char(line, '\t');
        if (PQgetisnull(row, 0, i))
            buffer_add_text(line, "\\N");
        else
            field_encode(line, (Span){PQgetvalue(row, 0, i), (size_t)PQgetlength(row, 0, i)});
    }
    return deliver_line(context, buffer_span(line));
}

static bool has_null_key(const Lookup *lookup) {
    for (size_t i = 0; i < lookup->count; i++) {
        for (Span key = lookup->keys[i], field; row_next_field(&key, &field);) {
            if (field_is_null(field))
                return true;
        }
    }
    return false;
}

// The values that the keys have in one column, as an array.
static const char *values_at(Arena *arena, const Lookup *lookup, size_t place) {
    SCOPED_BUFFER(array);
    SCOPED_BUFFER(value);
    for (size_t i = 0; i < lookup->count; i++) {
        Span key = lookup->keys[i];
        Span field = {0};
        for (size_t j = 0; j <= place; j++)
            row_next_field(&key, &field);
        buffer_cut(&value, 0);
        if (!field_is_null(field))
            field_decode(&value, field);
        sql_array_add(&array, buffer_span(&value));
    }
    return arena_text(arena, sql_array_text(&array));
}

static void queue_lookup(Reader *reader, Table *table, const Lookup *lookup, Delivery *delivery) {
    SCOPED_ARENA(arena);
    const Plan *plan = &table->plan;
    bool by_index = plan->path && !(plan->key_nullable && has_null_key(lookup));
    size_t count = by_index ? plan->path_length : plan->key.count;
    const char **arrays = ARENA_NEW(&arena, const char *, count);
    for (size_t i = 0; i < count; i++)
        arrays[i] =
            values_at(&arena, lookup, by_index ? plan_key_place(plan, plan->path[i].column) : i);
    Manner manner = by_index ? BY_INDEX : BY_TEXT;
    if (by_index && lookup->count >= FEWEST_BY_BITMAP && select_has_bitmap(table, reader->careful))
        manner = BY_BITMAP;
    Pg *pg = reader->group->pg;
    if (manner == BY_BITMAP)
        pg_queue(pg, SQL_CHOOSE_SCANS, PG_PARAMS("on", "off"), NULL);
    pg_queue_rows(pg, select_keys(table, reader->careful, manner), (PgParams){arrays, count},
                  deliver_result, delivery);
    if (manner == BY_BITMAP)
        pg_queue(pg, SQL_CHOOSE_SCANS, PG_PARAMS("off", "on"), NULL);
}

Error *reader_look_up(Reader *reader, const Lookup *lookups, size_t count, RowSink sink,
                      bool last) {
    SCOPED_ARENA(arena);
    SCOPED_BUFFER(line);
    TRY(yield_to_ddl(reader));
    Delivery *deliveries = ARENA_NEW(&arena, Delivery, count);
    for (size_t i = 0; i < count; i++) {
        Table *table = touch(reader, lookups[i].table);
        deliveries[i] = (Delivery){table, reader->careful, sink, &line, 0};
        queue_lookup(reader, table, &lookups[i], &deliveries[i]);
    }
    return watch(reader, last ? commit_and_check(reader) : pg_sync(reader->group->pg));
}

// A scan goes through the pages of each member, in the order of their oids. A row that moves
// meanwhile is audited, and so is one beyond the pages that the member had at first.
typedef struct {
    uint64_t member;
    uint64_t file; // the pages mean nothing in another one
    uint64_t page;
    uint64_t end;
} Cursor;

static Cursor read_cursor(const Buffer *text) {
    Cursor cursor = {0};
    if (strncmp(buffer_text(text), CURSOR_FORMAT " ", sizeof CURSOR_FORMAT) != 0)
        return cursor;
    char *rest = text->data + sizeof CURSOR_FORMAT;
    cursor.member = strtoull(rest, &rest, 10);
    cursor.file = strtoull(rest, &rest, 10);
    cursor.page = strtoull(rest, &rest, 10);
    cursor.end = strtoull(rest, &rest, 10);
    return cursor;
}

static const Member *member_from(const Relation *relation, uint64_t oid) {
    for (size_t i = 0; i < relation->members.count; i++) {
        if (relation->members.items[i].has_rows && relation->members.items[i].oid >= oid)
            return &relation->members.items[i];
    }
    return NULL;
}

static Error *enter_member(Pg *pg, const Member *member, Cursor *cursor) {
    SCOPED_ARENA(arena);
    SCOPED_RESULT(extent);
    TRY(pg_query(pg, SQL_EXTENT, PG_PARAMS(arena_format(&arena, "%u", member->oid)), &extent));
    uint64_t file = (uint64_t)pg_integer(extent, 0, 0);
    if (cursor->member != member->oid || cursor->file != file)
        *cursor = (Cursor){member->oid, file, 0, (uint64_t)pg_integer(extent, 0, 1)};
    return NULL;
}

static Error *scan_member(Reader *reader, const Member *member, Cursor *cursor, Slice *slice,
                          RowSink sink) {
    Pg *pg = reader->group->pg;
    TRY(enter_member(pg, member, cursor));
    for (uint64_t pages = 1; cursor->page < cursor->end && slice->room > 0;) {
        SCOPED_ARENA(arena);
        TRY(yield_to_ddl(reader));
        uint64_t end = MIN(cursor->page + pages, cursor->end);
        Delivery delivery = {table_of(slice->table), reader->careful, sink, NULL, 0};
        const char *sql =
            select_pages(&arena, pg, delivery.table, reader->careful, member, cursor->page, end);
        TRY(watch(reader, pg_copy_out(pg, sql, deliver_line, &delivery)));
        size_t page_cost = MAX(delivery.size / (end - cursor->page), LEAST_PAGE_COST);
        slice->room -= MIN(slice->room, page_cost * (end - cursor->page));
        cursor->page = end;
        pages = MIN(MIN(pages * STEP_GROWTH, LONGEST_STEP), slice->room / page_cost + 1);
    }
    return NULL;
}

Error *reader_scan(Reader *reader, Slice *slice, RowSink sink) {
    const Relation *relation = touch(reader, slice->table)->relation;
    Cursor cursor = read_cursor(&slice->cursor);
    const Member *member = member_from(relation, cursor.member);
    while (member && slice->room > 0) {
        TRY(error_context(scan_member(reader, member, &cursor, slice, sink), "cannot scan %s",
                          relation->text));
        if (cursor.page >= cursor.end) {
            cursor = (Cursor){.member = cursor.member + 1};
            member = member_from(relation, cursor.member);
        }
    }
    slice->ended = !member;
    buffer_cut(&slice->cursor, 0);
    buffer_format(&slice->cursor, CURSOR_FORMAT " %" PRIu64 " %" PRIu64 " %" PRIu64 " %" PRIu64,
                  cursor.member, cursor.file, cursor.page, cursor.end);
    return NULL;
}

Error *reader_estimate(Reader *reader, const Published *table, TableSize *size) {
    SCOPED_BUFFER(members);
    SCOPED_RESULT(result);
    relation_add_members(table_of(table)->relation, &members);
    TRY(pg_query(reader->group->pg, SQL_TABLE_SIZE, PG_PARAMS(sql_array_text(&members)), &result));
    *size = (TableSize){(uint64_t)pg_integer(result, 0, 0), (uint64_t)pg_integer(result, 0, 1)};
    return NULL;
}

Error *reader_finish(Reader *reader, Buffer *bookmark) {
    if (!reader->committed)
        TRY(commit_and_check(reader));
    reader->yields = 0;
    audits_bookmark(reader->audits, bookmark);
    return NULL;
}

void reader_abandon(Reader *reader) {
    pg_abandon(reader->group->pg);
}
