#include "agent-source/sqlserver/mentions.h"

#include "agent-source/sqlserver/tokens.h"

#include <strings.h>

// With these a read leaves the snapshot.
#define ISOLATION_HINTS                                                                            \
    "nolock readuncommitted readcommitted readcommittedlock readpast repeatableread serializable " \
    "holdlock"
#define BEFORE_A_TABLE "from join apply"
#define AFTER_THE_TABLES                                                                           \
    "select where group having order union except intersect option values set return ;"

typedef struct {
    Arena *arena;
    TextList own_tables;  // that WITH has defined
    VECTOR(bool) in_from; // for the text itself, and for each open bracket
    bool table_next;
    MsMentions *mentions;
} Scan;

// Whether the name begins "name AS (" or "name (columns) AS (".
static bool defines_table(const MsToken *name) {
    const MsToken *next = name + 1;
    if (ms_token_is(next, "(")) {
        do
            next++;
        while (ms_token_is_name(next) || ms_token_is(next, ","));
        next += ms_token_is(next, ")");
    }
    return ms_token_is(next, "as") && ms_token_is(next + 1, "(");
}

static bool is_own_table(const Scan *scan, const char *name) {
    for (size_t i = 0; i < scan->own_tables.count; i++) {
        if (strcasecmp(scan->own_tables.items[i], name) == 0)
            return true;
    }
    return false;
}

// Returns the last token of the name.
static const MsToken *take_name(Scan *scan, const MsToken *token) {
    MsMention mention = {0};
    VECTOR_ADD(scan->arena, mention.parts, token->text);
    while (ms_token_is(token + 1, ".")) {
        bool named = ms_token_is_name(++token + 1);
        token += named;
        VECTOR_ADD(scan->arena, mention.parts, named ? token->text : "");
    }
    bool bare = mention.parts.count == 1;
    // The method nodes() of an xml column stands where a table may.
    mention.called =
        !scan->table_next || (!bare && ms_token_is(token, "nodes") && ms_token_is(token + 1, "("));
    if (scan->table_next ? !(bare && is_own_table(scan, token->text))
                         : !bare && ms_token_is(token + 1, "("))
        VECTOR_ADD(scan->arena, *scan->mentions, mention);
    scan->table_next = false;
    return token;
}

// A bracket where a table may stand holds either joins or a SELECT.
static const MsToken *take(Scan *scan, const MsToken *token) {
    bool *in_from = &scan->in_from.items[scan->in_from.count - 1];
    if (ms_token_is(token, "(")) {
        VECTOR_ADD(scan->arena, scan->in_from, scan->table_next);
    } else if (ms_token_is(token, ")")) {
        scan->in_from.count -= scan->in_from.count > 1;
        scan->table_next = false;
    } else if (ms_token_is(token, BEFORE_A_TABLE)) {
        *in_from = scan->table_next = true;
    } else if (ms_token_is(token, AFTER_THE_TABLES)) {
        *in_from = scan->table_next = false;
    } else if (ms_token_is(token, ", with")) {
        scan->table_next = *in_from && token->kind == MS_SIGN;
        if (ms_token_is_name(token + 1) && defines_table(token + 1))
            VECTOR_ADD(scan->arena, scan->own_tables, token[1].text);
    } else if (ms_token_is(token, "@") && token[1].kind == MS_WORD) {
        scan->table_next = false;
        return token + 1; // a variable's name is no keyword
    } else if (ms_token_is_name(token)) {
        return take_name(scan, token);
    } else {
        scan->table_next = false;
    }
    return token;
}

Error *ms_mentions_find(Arena *arena, const char *text, MsMentions *mentions) {
    bool commented = false;
    const MsToken *token = ms_tokens(arena, text, &commented);
    Scan scan = {arena, .mentions = mentions};
    VECTOR_ADD(arena, scan.in_from, false);
    for (; token && token->kind != MS_END; token = take(&scan, token) + 1) {
        if (ms_token_is_volatile(token) || ms_token_is(token, ISOLATION_HINTS))
            return error_hint(error_new(ERROR_USAGE, "it uses %s", token->text),
                              "the result must follow from the committed rows of the watched "
                              "tables alone");
    }
    return NULL;
}
