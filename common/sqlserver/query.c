#include "common/sqlserver/query.h"

#include "common/matching.h"
#include "common/query.h"
#include "common/sqlserver/query.sql.h"
#include "common/sqlserver/sql.h"

#include <ctype.h>
#include <string.h>

#define NO_PERMISSION 229
#define NO_COLUMN_PERMISSION 230

// Syntax, names and constants are the config's fault. A permission is not.
Error *ms_query_blame(Error *error) {
    int number = ms_error_number(error);
    return number == NO_PERMISSION || number == NO_COLUMN_PERMISSION ? error : dataset_blame(error);
}

static const char *after_own_token(const char *text) {
    return *text == '[' ? query_after_quoted(text, ']', false) : text;
}

const char *ms_after_token(const char *text) {
    return query_after_token(after_own_token, text);
}

// Where the word first stands outside all brackets, or NULL.
static const char *find_word(const char *text, const char *word) {
    int depth = 0;
    for (const char *after; *text; text = after) {
        after = ms_after_token(text);
        depth += (*text == '(') - (*text == ')');
        if (depth == 0 && (size_t)(after - text) == strlen(word) &&
            strncasecmp(text, word, strlen(word)) == 0)
            return text;
    }
    return NULL;
}

// The word must be the first thing in the text but for blanks and comments.
static bool begins_with(const char *text, const char *word) {
    while (isspace((unsigned char)*text) || strncmp(text, "--", 2) == 0 ||
           strncmp(text, "/*", 2) == 0)
        text = ms_after_token(text);
    return find_word(text, word) == text;
}

// T-SQL needs no semicolon between statements, so one that writes could stand before the SELECT.
static bool writes(const char *preamble) {
    return find_word(preamble, "insert") || find_word(preamble, "update") ||
           find_word(preamble, "delete") || find_word(preamble, "merge");
}

// A derived table may not have an ORDER BY that limits nothing.
Error *ms_query_split(Arena *arena, const char *given, MsQuery *query) {
    Span statement;
    TRY(query_statement(after_own_token, given, &statement));
    const char *text = arena_copy(arena, statement.data, statement.size);
    const char *select = find_word(text, "select");
    const char *start = select && begins_with(text, "with") ? select : text;
    bool ordered =
        find_word(start, "order") && !find_word(start, "top") && !find_word(start, "offset");
    query->preamble = arena_copy(arena, text, (size_t)(start - text));
    query->body = arena_format(arena, "%s%s", start, ordered ? "\noffset 0 rows" : "");
    return writes(query->preamble)
               ? dataset_blame(error_new(ERROR_USAGE, "the query may only read"))
               : NULL;
}

const char *ms_query_own_tables(MsQuery query) {
    return query.preamble[0] ? find_word(query.preamble, "with") + strlen("with") : "";
}

static Error *check_field(MsField field) {
    if (!field.name[0])
        return error_hint(error_new(ERROR_USAGE, "the query has a column without a name"),
                          "give each column its own name with AS");
    if (field.type.kind == MS_UNSUPPORTED)
        return error_hint(error_new(ERROR_USAGE,
                                    "the query's column %s is an sql_variant or of a CLR type",
                                    field.name),
                          "cast it to a type that docs/sqlserver.md lists");
    return NULL;
}

Error *ms_query_describe(Ms *ms, Arena *arena, MsQuery query, MsFields *fields) {
    const char *sql =
        tsql_fill(arena, SQL_DESCRIBE_QUERY, "preamble", query.preamble, "query", query.body, NULL);
    TRY(ms_query_blame(ms_describe(ms, arena, sql, fields)));
    for (size_t i = 0; i < fields->count; i++)
        TRY(check_field(fields->items[i]));
    return NULL;
}

typedef struct {
    MsLineReader *reader;
    void *context;
    Buffer line;
} Relay;

static Error *relay_row(void *context, const MsRow *row) {
    Relay *relay = context;
    if (row->flaw)
        return error_hint(error_new(ERROR_ROW, "%s", row->flaw),
                          "correct the row, or leave it out of the query");
    buffer_cut(&relay->line, 0);
    ms_add_row_text(&relay->line, row, 0, row->count);
    return relay->reader(relay->context, buffer_span(&relay->line));
}

Error *ms_query_read(Ms *ms, const char *sql, MsLineReader *reader, void *context) {
    Relay relay = {reader, context, {0}};
    Error *error = ms_stream(ms, sql, MS_NO_PARAMS, relay_row, &relay);
    buffer_free(&relay.line);
    return error;
}
