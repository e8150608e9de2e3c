// A query from a config. It runs as a derived table, where it can only read.
#pragma once

#include "common/sqlserver/connection.h"

// A derived table may not begin with WITH, so that part goes before the statement that uses it.
typedef struct {
    const char *preamble; // from WITH on, or empty
    const char *body;     // may end in a comment
} MsQuery;

// NULL if the token that the text starts with has no end.
const char *ms_after_token(const char *text);

// What follows the WITH of its preamble.
const char *ms_query_own_tables(MsQuery query);

// A fault of the query, in both of these, has the class ERROR_USAGE.
MUST_CHECK Error *ms_query_split(Arena *arena, const char *text, MsQuery *query);
// Gives its columns without running it. Fails if one has no name, or a type that cannot travel.
MUST_CHECK Error *ms_query_describe(Ms *ms, Arena *arena, MsQuery query, MsFields *fields);
// Takes over the outcome of a statement that holds a query, and classes it.
MUST_CHECK Error *ms_query_blame(Error *error);

// Gets a row's text without its newline.
typedef Error *MsLineReader(void *context, Span row);
// Runs such a statement. A row with a flaw ends it, with the class ERROR_ROW.
MUST_CHECK Error *ms_query_read(Ms *ms, const char *sql, MsLineReader *reader, void *context);
