#include "agent-hub/cli/csv.h"

#include "agent-hub/cli/output.h"
#include "common/buffer.h"

#include <string.h>

#define DIGITS "0123456789"

static void add_quoted(Buffer *out, const char *text, bool always) {
    bool quoted = always || strpbrk(text, ",\"\r\n");
    buffer_add_text(out, quoted ? "\"" : "");
    for (; *text; text++)
        buffer_add(out, *text == '"' ? "\"\"" : text, *text == '"' ? 2 : 1);
    buffer_add_text(out, quoted ? "\"" : "");
}

static bool is_negative_number(const char *text) {
    size_t whole = text[0] == '-' ? strspn(text + 1, DIGITS) : 0;
    const char *rest = text + 1 + whole;
    return whole > 0 && (!*rest || (*rest == '.' && !rest[1 + strspn(rest + 1, DIGITS)]));
}

// Apostrophes before such a text count too, so that taking one off always gives the text back.
static bool looks_like_formula(const char *text) {
    const char *start = text + strspn(text, "' ");
    return *start && strchr("=+-@\t\r\n", *start) && !is_negative_number(text);
}

// A spreadsheet may be set to split at semicolons or tabs, so those are quoted too.
static void add_cell(Buffer *line, const char *text) {
    SCOPED_BUFFER(cell);
    buffer_format(&cell, "%s%s", looks_like_formula(text) ? "'" : "", text);
    add_quoted(line, buffer_text(&cell), strpbrk(text, ";\t") != NULL);
}

// A list of values within one cell, in the form that --key takes.
static void add_member(Buffer *list, size_t place, const char *text) {
    buffer_add_text(list, place > 0 ? "," : "");
    add_quoted(list, text ? text : "", text && !text[0]);
}

static void add_value(Buffer *out, json_t *value) {
    if (json_is_integer(value))
        buffer_format(out, "%lld", json_integer_value(value));
    if (json_is_boolean(value))
        buffer_add_text(out, json_is_true(value) ? "true" : "false");
    if (json_is_string(value))
        buffer_add_text(out, json_string_value(value));
    for (size_t i = 0; i < json_array_size(value); i++)
        add_member(out, i, json_string_value(json_array_get(value, i)));
    size_t place = 0;
    for (void *at = json_object_iter(value); at; at = json_object_iter_next(value, at)) {
        SCOPED_ARENA(arena);
        const json_t *member = json_object_iter_value(at);
        add_member(out, place++,
                   json_is_integer(member)
                       ? arena_format(&arena, "%s=%lld", json_object_iter_key(at),
                                      json_integer_value(member))
                       : json_string_value(member));
    }
}

// main() checks the stream for errors at the end.
static void print_record(const char *const *names, size_t count, const json_t *object) {
    SCOPED_BUFFER(line);
    for (size_t i = 0; i < count; i++) {
        SCOPED_BUFFER(text);
        if (object)
            add_value(&text, json_object_get(object, names[i]));
        buffer_add_text(&line, i > 0 ? "," : "");
        add_cell(&line, object ? buffer_text(&text) : names[i]);
    }
    puts(buffer_text(&line));
}

void csv_print_difference(const json_t *difference) {
    static const char *const names[] = {"source", "target",  "table",  "difference",
                                        "key",    "columns", "problem"};
    print_record(names, COUNT_OF(names), difference);
}

void csv_print_result(const json_t *result) {
    static const char *const names[] = {"time",        "source",    "target",    "table",
                                        "destination", "result",    "cut",       "rows",
                                        "missing",     "redundant", "different", "parked",
                                        "columns",     "digest",    "filter",    "compared_columns",
                                        "job",         "from",      "pattern",   "dry_run",
                                        "inserted",    "updated",   "deleted",   "overtaken",
                                        "refused",     "problem"};
    json_auto_t *flat = json_copy((json_t *)result);
    json_object_update(flat, json_object_get(result, "repair"));
    json_object_set_new(flat, "problem", json_string(problem_at(result, "message")));
    print_record(names, COUNT_OF(names), flat);
}
