// Puts large runs of audits off, and picks the slices in which they are sent later. The audits stay
// where they are: the bookmark says which are still owed.
#pragma once

#include "agent-source/postgres/bookmark.h"
#include "common/postgres/connection.h"

// One group's statements.
typedef struct {
    Pg *pg;
    const char *exceeds;
    const char *split;
    const char *live;
    const char *rest;
    const char *slice_end;
    const char *slice;
} Bulks;

// Some audits, as a subquery.
typedef struct {
    const char *sql;
    PgParams params;
} Choice;

typedef struct {
    Choice live;
    uint64_t keys;    // that are put off
    const char *xids; // as in a Bulk
    Witness all;      // the count and the latest time of both parts together
} Split;

// `audits` and `unread` are the subqueries of those names in audits.sql.
Bulks bulks_prepare(Arena *arena, Pg *pg, const char *audits, const char *unread);

// Leaves *split as it is unless more than `limit` keys have come since the snapshot `after`.
MUST_CHECK Error *bulks_split(const Bulks *bulks, Arena *arena, const char *after, uint64_t limit,
                              Split *split);
// Notes what was put off between `after` and the bookmark's snapshot.
void bulks_add(Bookmark *bookmark, const char *after, const Split *split);
// Takes about `room` keys, or fewer, off the bookmark's oldest bulk, and adds their number to
// *taken.
MUST_CHECK Error *bulks_take(const Bulks *bulks, Arena *arena, Bookmark *bookmark, uint64_t room,
                             Choice *slice, uint64_t *taken);
