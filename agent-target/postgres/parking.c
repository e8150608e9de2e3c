#include "agent-target/postgres/parking.h"

#include "agent-target/postgres/parking.sql.h"

static void add_bytes(Buffer *array, Span bytes) {
    SCOPED_BUFFER(text);
    if (bytes.data)
        bytea_add(&text, bytes);
    sql_array_add(array, (Span){text.data, text.size});
}

static void add_shown(const Destination *destination, Buffer *array, Span text, const char *tab) {
    SCOPED_BUFFER(shown);
    for (size_t i = 0; i < text.size; i++)
        destination_add_shown(destination, &shown,
                              text.data[i] == '\t' ? span_of(tab) : (Span){text.data + i, 1});
    sql_array_add(array, span_of(buffer_text(&shown)));
}

Error *parking_add(Destination *destination, Table *table, uint64_t round, const ParkedRow *rows,
                   size_t count) {
    Buffer arrays[7] = {0};
    for (size_t i = 0; i < count; i++) {
        add_bytes(&arrays[0], rows[i].key);
        add_shown(destination, &arrays[1], rows[i].key, ", ");
        sql_array_add(&arrays[2], span_of(TRUTH(rows[i].is_delete)));
        add_bytes(&arrays[3], rows[i].row);
        sql_array_add(&arrays[4], span_of(TRUTH(rows[i].entangled)));
        add_shown(destination, &arrays[5], span_of(rows[i].error), "\t");
        sql_array_add(&arrays[6], span_of(NUMBER(rows[i].since_cut)));
    }
    SCOPED_RESULT(added);
    Error *error =
        pg_query(destination->pg, SQL_PARK,
                 PG_PARAMS(destination->stream, NUMBER(table->id), NUMBER(round), arrays[0].data,
                           arrays[1].data, arrays[2].data, arrays[3].data, arrays[4].data,
                           arrays[5].data, arrays[6].data),
                 &added);
    for (size_t i = 0; i < COUNT_OF(arrays); i++)
        buffer_free(&arrays[i]);
    if (!error)
        table->parked += (uint64_t)pg_integer(added, 0, 0);
    return error;
}

static Error *look_up(Destination *destination, const char *sql, PgParams params,
                      PGresult **result) {
    pg_queue(destination->pg, SQL_ALLOW_SORTS, PG_PARAMS("off"), NULL);
    pg_queue(destination->pg, sql, params, result);
    return pg_query(destination->pg, SQL_ALLOW_SORTS, PG_PARAMS("on"), NULL);
}

Error *parking_remove(Destination *destination, Table *table, Rows keys) {
    SCOPED_BUFFER(array);
    for (size_t i = 0; i < keys.count; i++)
        add_bytes(&array, keys.items[i]);
    SCOPED_RESULT(removed);
    TRY(look_up(destination, SQL_UNPARK,
                PG_PARAMS(destination->stream, NUMBER(table->id), sql_array_text(&array)),
                &removed));
    table->parked -= MIN(table->parked, (uint64_t)pg_integer(removed, 0, 0));
    return NULL;
}

Error *parking_clear(Destination *destination, Table *table) {
    table->parked = 0;
    return pg_query(destination->pg, SQL_UNPARK_ALL,
                    PG_PARAMS(destination->stream, NUMBER(table->id)), NULL);
}

Error *parking_count(Destination *destination, Table *table) {
    SCOPED_RESULT(count);
    TRY(pg_query(destination->pg, SQL_COUNT_PARKED,
                 PG_PARAMS(destination->stream, NUMBER(table->id)), &count));
    table->parked = (uint64_t)pg_integer(count, 0, 0);
    return NULL;
}

Error *parking_read(Destination *destination, const Table *table, ParkedFilter filter,
                    Buffer *cursor, Arena *arena, ParkedRows *page) {
    static const char *const KINDS[] = {[PARKED_UPSERTS] = "row_text is not null",
                                        [PARKED_DELETES] = "is_delete",
                                        [PARKED_LISTING] = "true"};
    const char *sql = sql_fill(arena, SQL_READ_PARKED, "kind", KINDS[filter.kind], "row",
                               filter.kind == PARKED_UPSERTS ? "row_text" : "null::bytea", "round",
                               filter.round ? "round" : "0::bigint", NULL);
    SCOPED_RESULT(rows);
    TRY(look_up(destination, sql,
                PG_PARAMS(destination->stream, NUMBER(table->id), buffer_text(cursor),
                          NUMBER(filter.round), TRUTH(filter.entangled)),
                &rows));
    for (int i = 0; i < PQntuples(rows); i++) {
        VECTOR_ADD(arena, *page,
                   (ParkedRow){.key = bytea_read(arena, rows, i, 1),
                               .row = bytea_read(arena, rows, i, 2),
                               .is_delete = pg_boolean(rows, i, 3),
                               .entangled = pg_boolean(rows, i, 4),
                               .error = arena_text(arena, PQgetvalue(rows, i, 5)),
                               .attempts = (uint32_t)pg_integer(rows, i, 6),
                               .since_cut = (uint64_t)pg_integer(rows, i, 7),
                               .parked_at = pg_integer(rows, i, 8)});
        buffer_cut(cursor, 0);
        buffer_add_text(cursor, PQgetvalue(rows, i, 0));
    }
    return NULL;
}
