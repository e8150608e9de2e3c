#include "common/postgres/query.h"

#include <ctype.h>
#include <string.h>

// Each after_*() returns NULL if the thing has no end.

static const char *after_quoted(const char *text, bool escapes) {
    char quote = *text++;
    for (; *text; text++) {
        if ((*text == '\\' && escapes && text[1]) || (*text == quote && text[1] == quote))
            text++;
        else if (*text == quote)
            return text + 1;
    }
    return NULL;
}

static const char *after_block_comment(const char *text) {
    int depth = 0;
    do {
        int step = strncmp(text, "/*", 2) == 0 ? 1 : -(strncmp(text, "*/", 2) == 0);
        depth += step;
        text += step ? 2 : 1;
    } while (depth > 0 && *text);
    return depth == 0 ? text : NULL;
}

static bool is_letter(char c) {
    return isalnum((unsigned char)c) || c == '_' || (unsigned char)c >= 0x80;
}

static const char *after_dollar(const char *text) {
    size_t size = 1;
    while (is_letter(text[size]))
        size++;
    if (text[size++] != '$')
        return text + 1;
    const char *end = memmem(text + size, strlen(text + size), text, size);
    return end ? end + size : NULL;
}

static const char *after_token(const char *text) {
    if (strncmp(text, "--", 2) == 0)
        return text + strcspn(text, "\r\n");
    if (strncmp(text, "/*", 2) == 0)
        return after_block_comment(text);
    if (*text == '\'' || *text == '"')
        return after_quoted(text, false);
    if ((*text == 'e' || *text == 'E') && text[1] == '\'')
        return after_quoted(text + 1, true);
    if (*text == '$')
        return after_dollar(text);
    if (!is_letter(*text))
        return text + 1;
    while (is_letter(*text) || *text == '$')
        text++;
    return text;
}

static bool is_filler(const char *token) {
    return isspace((unsigned char)*token) || *token == ';' || strncmp(token, "--", 2) == 0 ||
           strncmp(token, "/*", 2) == 0;
}

static Error *malformed(const char *fault) {
    return error_hint(error_new(ERROR_USAGE, "the query %s", fault),
                      "write one SELECT, and indent its further lines");
}

Error *query_enclose(Arena *arena, const char *query, const char **enclosed) {
    const char *end = NULL;
    int depth = 0;
    for (const char *token = query; *token && depth >= 0;) {
        if (end && !is_filler(token))
            return malformed("is more than one statement");
        if (!end && *token == ';')
            end = token;
        depth += (*token == '(') - (*token == ')');
        token = after_token(token);
        if (!token)
            return malformed("has a quote or comment that is not closed");
    }
    if (depth != 0)
        return malformed("has a bracket without its partner");
    *enclosed =
        arena_format(arena, "(%.*s\n)", (int)(end ? end - query : (int)strlen(query)), query);
    return NULL;
}
