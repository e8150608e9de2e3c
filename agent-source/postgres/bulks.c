#include "agent-source/postgres/bulks.h"

#include "agent-source/postgres/bulks.sql.h"
#include "common/postgres/sql.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#define MOST_XIDS 64 // in one bulk's list
#define ALL_XIDS "{}"
#define BULK_PARAMETERS 5

Bulks bulks_prepare(Arena *arena, Pg *pg, const char *audits, const char *unread) {
    const char *rest = sql_fill(arena, SQL_REST, "audits", audits, NULL);
    return (Bulks){
        .pg = pg,
        .exceeds = sql_fill(arena, SQL_EXCEEDS, "unread", unread, NULL),
        .split = sql_fill(arena, SQL_SPLIT, "unread", unread, NULL),
        .live = sql_fill(arena, SQL_LIVE, "unread", unread, NULL),
        .rest = rest,
        .slice_end = sql_fill(arena, SQL_SLICE_END, "rest", rest, NULL),
        .slice = sql_fill(arena, SQL_SLICE, "rest", rest, NULL),
    };
}

static const char *number_text(Arena *arena, uint64_t number) {
    return arena_format(arena, "%" PRIu64, MIN(number, (uint64_t)INT64_MAX - 1));
}

// The large transactions are put off. So are the small ones, if together they are a backlog.
Error *bulks_split(const Bulks *bulks, Arena *arena, const char *after, uint64_t limit,
                   Split *split) {
    SCOPED_RESULT(result);
    PgParams params = PG_PARAMS(after, number_text(arena, limit));
    TRY(pg_query(bulks->pg, bulks->exceeds, params, &result));
    if (!pg_boolean(result, 0, 0))
        return NULL;
    TRY(pg_query(bulks->pg, bulks->split, params, &result));
    uint64_t keys = (uint64_t)pg_integer(result, 0, 2);
    uint64_t large_keys = (uint64_t)pg_integer(result, 0, 3);
    bool all = keys - large_keys > limit || pg_integer(result, 0, 4) > MOST_XIDS;
    split->all = (Witness){.count = pg_integer(result, 0, 0), .latest = pg_integer(result, 0, 1)};
    split->keys = all ? keys : large_keys;
    split->xids = all ? ALL_XIDS : arena_text(arena, PQgetvalue(result, 0, 5));
    const char **values = ARENA_NEW(arena, const char *, 2);
    values[0] = after;
    values[1] = split->xids;
    split->live = (Choice){bulks->live, {values, 2}};
    return NULL;
}

// A full list's last bulk grows to cover everything since its start. That sends some keys twice.
void bulks_add(Bookmark *bookmark, const char *after, const Split *split) {
    Bulk bulk = {after, bookmark->snapshot, split->xids, .keys = split->keys,
                 .serial = bookmark->serial};
    if (bookmark->bulk_count == MOST_BULKS) {
        const Bulk *last = &bookmark->bulks[--bookmark->bulk_count];
        bulk = (Bulk){last->after, bookmark->snapshot, ALL_XIDS, .keys = last->keys + split->keys,
                      .serial = last->serial};
    }
    bulk.xid = strtoull(bulk.after, NULL, 10) - 1; // a snapshot's text starts with its xmin
    bookmark->bulks[bookmark->bulk_count++] = bulk;
}

Error *bulks_take(const Bulks *bulks, Arena *arena, Bookmark *bookmark, uint64_t room,
                  Choice *slice, uint64_t *taken) {
    Bulk *bulk = &bookmark->bulks[0];
    const char **values = ARENA_NEW(arena, const char *, BULK_PARAMETERS + 2);
    values[0] = bulk->after;
    values[1] = bulk->until;
    values[2] = bulk->xids;
    values[3] = number_text(arena, bulk->xid);
    values[4] = arena_format(arena, "%" PRId64, bulk->time);
    values[BULK_PARAMETERS] = number_text(arena, room);
    SCOPED_RESULT(end);
    TRY(pg_query(bulks->pg, bulks->slice_end, (PgParams){values, BULK_PARAMETERS + 1}, &end));
    if (PQntuples(end) == 0) {
        *slice = (Choice){bulks->rest, {values, BULK_PARAMETERS}};
        *taken += bulk->keys;
        memmove(bulk, bulk + 1, --bookmark->bulk_count * sizeof *bulk);
        return NULL;
    }
    bulk->xid = (uint64_t)pg_integer(end, 0, 0);
    bulk->time = pg_integer(end, 0, 1);
    values[BULK_PARAMETERS] = arena_text(arena, PQgetvalue(end, 0, 0));
    values[BULK_PARAMETERS + 1] = arena_text(arena, PQgetvalue(end, 0, 1));
    *slice = (Choice){bulks->slice, {values, BULK_PARAMETERS + 2}};
    // The count may be too low, so only the audits' own end takes the last key.
    uint64_t keys = (uint64_t)pg_integer(end, 0, 2);
    bulk->keys -= MIN(keys, bulk->keys - 1);
    *taken += keys;
    return NULL;
}
