#include "common/sqlserver/url.h"

#include "common/utf8.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#define SCHEME "sqlserver://"
#define DEFAULT_PORT 1433
#define LONGEST_NAME 128    // in bytes: FreeTDS takes no more
#define LONGEST_SETTING 200 // for a line of FreeTDS's config

static const char *const MODES[] = {"disable", "allow", "require", "verify-ca", "verify-full"};

static Error *malformed(const char *fault) {
    return error_hint(error_new(ERROR_USAGE, "the URL %s", fault),
                      "write sqlserver://USER:PASSWORD@HOST:PORT/DATABASE, with any of "
                      "@ : / ? %% in a part written as %%40 %%3A %%2F %%3F %%25");
}

// Ends the text at the first such mark, and returns the rest, or NULL if there is none.
static char *split(char *text, char mark) {
    char *found = strchr(text, mark);
    if (found)
        *found++ = '\0';
    return found;
}

static bool unescape(char *text) {
    char *out = text;
    for (const char *in = text; *in; out++) {
        *out = *in++;
        if (*out != '%')
            continue;
        if (!isxdigit((unsigned char)in[0]) || !isxdigit((unsigned char)in[1]))
            return false;
        *out = (char)strtol((char[]){in[0], in[1], '\0'}, NULL, 16);
        in += 2;
    }
    *out = '\0';
    return out == text + strlen(text) && utf8_is_valid(span_of(text));
}

static Error *read_name(char *text, const char **name) {
    *name = text;
    if (!unescape(text))
        return malformed("has a bad % escape, or is not UTF-8");
    if (strlen(text) > LONGEST_NAME)
        return malformed("has a user, password or database of more than 128 bytes");
    return NULL;
}

static Error *read_address(char *text, MsUrl *url) {
    bool bracketed = text[0] == '[';
    char *rest = bracketed ? split(++text, ']') : text;
    char *port = rest ? split(rest, ':') : NULL;
    if (strchr(text, '\\') || strcasestr(text, "%5C"))
        return error_hint(error_new(ERROR_USAGE, "the URL names an instance"),
                          "write the instance's TCP port in its place, as HOST:PORT");
    bool sound = rest && (!bracketed || !rest[0]) && text[0] && strlen(text) <= LONGEST_SETTING;
    for (const char *c = text; *c; c++)
        sound = sound && (isalnum((unsigned char)*c) || strchr(".-_:", *c));
    if (!sound)
        return malformed("has no valid host");
    long number = port ? strtol(port, NULL, 10) : DEFAULT_PORT;
    if (number < 1 || number > UINT16_MAX || (port && port[strspn(port, "0123456789")]))
        return malformed("has no valid port");
    url->host = text;
    url->port = (int)number;
    return NULL;
}

static Error *read_mode(const char *value, MsUrl *url) {
    for (size_t i = 0; i < COUNT_OF(MODES); i++) {
        url->tls = (MsTls)i;
        if (strcmp(value, MODES[i]) == 0)
            return NULL;
    }
    return error_hint(error_new(ERROR_USAGE, "the URL has an unknown sslmode"),
                      "write disable, allow, require, verify-ca or verify-full");
}

// The path goes into FreeTDS's config, which has comments and folds blanks.
static Error *read_authorities(const char *value, MsUrl *url) {
    size_t size = strlen(value);
    url->authorities = value;
    if (strcmp(value, "system") == 0 || (value[0] == '/' && size <= LONGEST_SETTING &&
                                         !strpbrk(value, ";#\t\n\v\f\r") && !strstr(value, "  ")))
        return NULL;
    return error_hint(error_new(ERROR_USAGE, "the URL's sslrootcert is no path that FreeTDS takes"),
                      "write an absolute path of at most 200 bytes, without ; # or double blanks");
}

static Error *read_parameters(char *text, MsUrl *url) {
    bool has_mode = false;
    for (char *next = NULL; text && text[0]; text = next) {
        next = split(text, '&');
        char *value = split(text, '=');
        bool mode = strcmp(text, "sslmode") == 0;
        if (!value || (!mode && strcmp(text, "sslrootcert") != 0))
            return error_hint(error_new(ERROR_USAGE, "the URL has an unknown parameter"),
                              "it takes sslmode=MODE and sslrootcert=FILE; sslmode=verify-full "
                              "requires encryption and checks the certificate");
        if (!unescape(value))
            return malformed("has a bad % escape, or is not UTF-8");
        TRY(mode ? read_mode(value, url) : read_authorities(value, url));
        has_mode |= mode;
    }
    if (url->authorities && !has_mode)
        url->tls = MS_TLS_VERIFY_FULL;
    if (url->authorities && url->tls < MS_TLS_VERIFY_CA)
        return error_hint(error_new(ERROR_USAGE, "the URL's sslmode would ignore its sslrootcert"),
                          "write sslmode=verify-full or sslmode=verify-ca");
    if (!url->authorities && url->tls >= MS_TLS_VERIFY_CA)
        url->authorities = "system";
    return NULL;
}

// A stray @, / or ? could make part of a password the host or database, which messages show.
Error *ms_url_parse(Arena *arena, const char *text, MsUrl *url) {
    *url = (MsUrl){.tls = MS_TLS_ALLOW};
    if (strncasecmp(text, SCHEME, strlen(SCHEME)) != 0)
        return malformed("does not start with " SCHEME);
    char *user = arena_text(arena, text + strlen(SCHEME));
    char *address = split(user, '@');
    if (!address || !user[0] || user[0] == ':')
        return malformed("has no user");
    if (strchr(address, '@') || strpbrk(user, "/?"))
        return malformed("has a stray @, / or ?");
    char *password = split(user, ':');
    char *parameters = split(address, '?');
    char *database = split(address, '/');
    if (!database || !database[0])
        return malformed("names no database");
    TRY(read_name(user, &url->user));
    TRY(read_name(password ? password : arena_text(arena, ""), &url->password));
    TRY(read_name(database, &url->database));
    TRY(read_address(address, url));
    return read_parameters(parameters, url);
}
