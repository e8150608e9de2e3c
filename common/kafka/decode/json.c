#include "common/kafka/decode/json.h"

#include "common/memory.h"
#include "common/utf8.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <yajl/yajl_parse.h>

#define QUOTED(number) #number
#define TEXT_OF(macro) QUOTED(macro)

static const char MALFORMED[] = "is not valid JSON";

struct JsonParser {
    yajl_handle handle; // takes one text after another, until one is wrong
    Buffer wrapped;
    Arena strings; // those with escapes
    Span text;
    const char *piece; // of it, that the library has in hand
    Json *values;
    size_t count;
    size_t capacity;
    size_t open[JSON_MOST_DEPTH];
    size_t depth;
    Span name;
    const char *fault;
};

static int add(JsonParser *parser, JsonKind kind, Span text) {
    if (parser->count == JSON_MOST_VALUES) {
        parser->fault = "has more than " TEXT_OF(JSON_MOST_VALUES) " JSON values";
        return false;
    }
    if (parser->count == parser->capacity) {
        parser->capacity = MAX(2 * parser->capacity, 64);
        parser->values = memory_resize(parser->values, parser->capacity * sizeof(Json));
    }
    parser->values[parser->count++] = (Json){kind, 1, parser->name, text};
    parser->name = (Span){0};
    return true;
}

static Span keep(JsonParser *parser, const void *data, size_t size) {
    bool borrowed = (uintptr_t)data - (uintptr_t)parser->text.data < parser->text.size;
    return (Span){borrowed ? data : arena_copy(&parser->strings, data, size), size};
}

static int on_null(void *parser) {
    return add(parser, JSON_NULL, span_of("null"));
}

static int on_boolean(void *parser, int value) {
    return add(parser, JSON_BOOLEAN, span_of(value ? "true" : "false"));
}

static int on_number(void *parser, const char *text, size_t size) {
    return add(parser, JSON_NUMBER, keep(parser, text, size));
}

static int on_string(void *parser, const unsigned char *text, size_t size) {
    return add(parser, JSON_STRING, keep(parser, text, size));
}

static int on_name(void *context, const unsigned char *text, size_t size) {
    JsonParser *parser = context;
    parser->name = keep(parser, text, size);
    return true;
}

static const char *after_token(const JsonParser *parser) {
    return parser->piece + yajl_get_bytes_consumed(parser->handle);
}

static int begin(JsonParser *parser, JsonKind kind) {
    if (parser->depth == JSON_MOST_DEPTH) {
        parser->fault = "is nested more than " TEXT_OF(JSON_MOST_DEPTH) " deep";
        return false;
    }
    parser->open[parser->depth++] = parser->count;
    return add(parser, kind, (Span){after_token(parser) - 1, 0});
}

static int on_object(void *parser) {
    return begin(parser, JSON_OBJECT);
}

static int on_array(void *parser) {
    return begin(parser, JSON_ARRAY);
}

static int on_end(void *context) {
    JsonParser *parser = context;
    size_t place = parser->open[--parser->depth];
    Json *value = &parser->values[place];
    value->extent = (uint32_t)(parser->count - place);
    value->text.size = (size_t)(after_token(parser) - value->text.data);
    return true;
}

static const yajl_callbacks CALLBACKS = {.yajl_null = on_null,
                                         .yajl_boolean = on_boolean,
                                         .yajl_number = on_number,
                                         .yajl_string = on_string,
                                         .yajl_start_map = on_object,
                                         .yajl_map_key = on_name,
                                         .yajl_end_map = on_end,
                                         .yajl_start_array = on_array,
                                         .yajl_end_array = on_end};

static void renew_handle(JsonParser *parser) {
    if (parser->handle)
        yajl_free(parser->handle);
    parser->handle = yajl_alloc(&CALLBACKS, NULL, parser);
    yajl_config(parser->handle, yajl_allow_multiple_values, true);
    yajl_config(parser->handle, yajl_dont_validate_strings, true); // it lets some bad UTF-8 pass
}

JsonParser *json_parser_new(void) {
    JsonParser *parser = memory_new(sizeof *parser);
    renew_handle(parser);
    return parser;
}

void json_parser_free(JsonParser *parser) {
    yajl_free(parser->handle);
    buffer_free(&parser->wrapped);
    arena_free(&parser->strings);
    free(parser->values);
    free(parser);
}

// Whether there is an escape \uDx.. here, with x among these.
static bool is_surrogate(const char *at, const char *end, const char *digits) {
    return end - at >= 6 && at[0] == '\\' && at[1] == 'u' && tolower((unsigned char)at[2]) == 'd' &&
           at[3] && strchr(digits, tolower((unsigned char)at[3]));
}

// The library would make a question mark of it, or another character.
static bool has_lone_surrogate(Span text) {
    const char *end = text.data + text.size;
    for (const char *at = text.data; (at = memchr(at, '\\', (size_t)(end - at))) && end - at > 2;) {
        bool high = is_surrogate(at, end, "89ab");
        if (high ? !is_surrogate(at + 6, end, "cdef") : is_surrogate(at, end, "cdef"))
            return true;
        at += high ? 12 : 2;
    }
    return false;
}

static Span trimmed(Span text) {
    while (text.size > 0 && isspace((unsigned char)text.data[0]))
        text = (Span){text.data + 1, text.size - 1};
    while (text.size > 0 && isspace((unsigned char)text.data[text.size - 1]))
        text.size--;
    return text;
}

static bool feed(JsonParser *parser, const char *start, const char *end) {
    parser->piece = start;
    return yajl_parse(parser->handle, (const unsigned char *)start, (size_t)(end - start)) ==
           yajl_status_ok;
}

// The end of an object that has no other in it, or NULL.
static const char *end_of_flat(const char *at, const char *end) {
    for (; at < end && *at != '{'; at++) {
        if (*at == '}')
            return at;
        if (*at != '"')
            continue;
        for (at++; at < end - 1 && *at != '"'; at++)
            at += *at == '\\';
        if (at >= end - 1)
            return NULL;
    }
    return NULL;
}

static bool feed_around(JsonParser *parser, Span text, Span hollow) {
    const char *end = text.data + text.size;
    const char *found = hollow.size ? memmem(text.data, text.size, hollow.data, hollow.size) : NULL;
    if (!found)
        return feed(parser, text.data, end);
    const char *inside = found + hollow.size;
    if (!feed(parser, text.data, inside))
        return false;
    bool member = parser->depth == 2 && parser->values[parser->open[1]].text.data == inside - 1;
    const char *close = member ? end_of_flat(inside, end) : NULL;
    return feed(parser, close ? close : inside, end);
}

static const char *parse_container(JsonParser *parser, Span text, Span hollow) {
    arena_free(&parser->strings);
    parser->text = text;
    parser->count = parser->depth = 0;
    parser->name = (Span){0};
    parser->fault = MALFORMED;
    if (feed_around(parser, text, hollow) && parser->values[0].text.size == text.size)
        return NULL;
    renew_handle(parser);
    return parser->fault;
}

const char *json_parse(JsonParser *parser, Span text, const Json **root) {
    return json_parse_around(parser, text, (Span){0}, root);
}

const char *json_parse_around(JsonParser *parser, Span text, Span hollow, const Json **root) {
    text = trimmed(text);
    if (text.size == 0)
        return MALFORMED;
    if (!utf8_is_valid(text))
        return "is not valid UTF-8";
    if (has_lone_surrogate(text))
        return "has half of a UTF-16 surrogate pair";
    // Only a bracket tells the library that a value has ended.
    bool bare = text.data[0] != '{' && text.data[0] != '[';
    if (bare) {
        buffer_cut(&parser->wrapped, 0);
        buffer_add_char(&parser->wrapped, '[');
        buffer_add_span(&parser->wrapped, text);
        buffer_add_char(&parser->wrapped, ']');
        text = buffer_span(&parser->wrapped);
    }
    const char *fault = parse_container(parser, text, hollow);
    if (fault || (bare && parser->count != 2))
        return fault ? fault : MALFORMED;
    *root = &parser->values[bare];
    return NULL;
}

const Json *json_member(const Json *object, const char *name) {
    if (!json_is(object, JSON_OBJECT))
        return NULL;
    Span wanted = span_of(name);
    JSON_EACH (member, object) {
        if (member->name.size == wanted.size && span_equal(member->name, wanted))
            return member;
    }
    return NULL;
}

size_t json_count(const Json *parent) {
    size_t count = 0;
    JSON_EACH (member, parent) {
        count++;
    }
    return count;
}

bool json_is(const Json *value, JsonKind kind) {
    return value && value->kind == kind;
}

bool json_is_text(const Json *value, const char *text) {
    return json_is(value, JSON_STRING) && span_equal(value->text, span_of(text));
}
