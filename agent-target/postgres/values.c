#include "agent-target/postgres/values.h"

#include "agent-target/postgres/foreign.h"
#include "agent-target/postgres/values.sql.h"
#include "common/postgres/types.h"

#include <string.h>

static bool is(Capacity capacity, const char *name) {
    return strcmp(capacity.builtin, name) == 0;
}

// The digits that an integer type needs, or 0 for other types.
static int integer_digits(Capacity capacity) {
    if (is(capacity, "int2"))
        return 5;
    if (is(capacity, "int4"))
        return 10;
    return is(capacity, "int8") ? 19 : 0;
}

static bool is_number(Capacity capacity) {
    return integer_digits(capacity) || is(capacity, "numeric") || is(capacity, "float4") ||
           is(capacity, "float8");
}

static bool is_text(Capacity capacity) {
    return is(capacity, "text") || is(capacity, "varchar") || is(capacity, "bpchar");
}

static bool names_object(Capacity capacity) {
    return strncmp(capacity.builtin, "reg", 3) == 0 || is(capacity, "aclitem");
}

// Whether the column adds blanks to values in which they would count.
static bool pads(const Column *column, const Wire__Type *type) {
    Capacity target = column->capacity;
    return is(target, "bpchar") && target.modifier >= 0 && !target.array &&
           type->logical != WIRE__LOGICAL__LOGICAL_PADDED_TEXT;
}

static int scale(Capacity numeric) {
    return pg_numeric_scale(numeric.modifier);
}

static int whole_digits(Capacity numeric) {
    return pg_numeric_precision(numeric.modifier) - scale(numeric);
}

Capacity capacity_of(const Wire__Type *type) {
    Wire__Type here = type_here(type);
    return (Capacity){strcmp(here.schema, "pg_catalog") == 0 ? here.name : "", here.array,
                      here.modifier};
}

static bool modifier_covers(Capacity wide, Capacity narrow) {
    if (wide.modifier == narrow.modifier || wide.modifier < 0)
        return true;
    if (narrow.modifier < 0 || is(wide, "interval") || is(wide, "bit"))
        return false;
    if (is(wide, "numeric"))
        return scale(wide) >= scale(narrow) && whole_digits(wide) >= whole_digits(narrow);
    return wide.modifier > narrow.modifier;
}

bool capacity_covers(Capacity wide, Capacity narrow) {
    if (!*wide.builtin || !*narrow.builtin || wide.array != narrow.array)
        return false;
    if (is(wide, narrow.builtin) || (is(wide, "varbit") && is(narrow, "bit")) ||
        (is_text(narrow) && is_text(wide) && !is(wide, "bpchar")))
        return modifier_covers(wide, narrow);
    if (integer_digits(narrow) && is(wide, "numeric"))
        return wide.modifier < 0 ||
               (scale(wide) >= 0 && whole_digits(wide) >= integer_digits(narrow));
    if (integer_digits(narrow))
        return integer_digits(wide) > integer_digits(narrow);
    return (is(wide, "float8") && is(narrow, "float4")) ||
           (is(narrow, "date") && (is(wide, "timestamp") || is(wide, "timestamptz")));
}

bool value_is_plain(const Column *column, const Wire__Type *type) {
    Capacity target = column->capacity;
    Capacity source = capacity_of(type);
    bool takes_any_text = is_text(target) && target.modifier < 0 && !target.array;
    // Choosing jsonb means choosing its normal form.
    bool normalises = is(target, "jsonb") && is(source, "json");
    bool covers = type_fits_here(type) && capacity_covers(target, source);
    return !column->base && !names_object(target) &&
           (takes_any_text || normalises || column->is_enum || covers);
}

Error *value_check_nul(const Column *column, Span field) {
    if (field.size == 0 || !memchr(field.data, 0, field.size))
        return NULL;
    return error_new(ERROR_ROW,
                     "the value for the column %s has a NUL character, which PostgreSQL "
                     "cannot hold",
                     column->sql);
}

bool value_loses_scale(const Column *column, const Wire__Type *type) {
    Capacity target = column->capacity;
    return type_has_free_scale(type) && !target.array && is_number(target) &&
           !(is(target, "numeric") && target.modifier < 0);
}

// The logical type sees through a domain at the source.
static bool is_logical_text(const Wire__Type *type) {
    return type->logical == WIRE__LOGICAL__LOGICAL_TEXT ||
           type->logical == WIRE__LOGICAL__LOGICAL_PADDED_TEXT;
}

bool type_is_plain_text(const Wire__Type *type) {
    return is_text(capacity_of(type)) || is_logical_text(type);
}

bool value_sorts_alike(const Column *column, const Wire__Type *type) {
    return (is_text(column->capacity) && !column->capacity.array) == is_logical_text(type);
}

static const char *brackets(Capacity capacity) {
    return capacity.array ? "[]" : "";
}

static bool holds_numbers(const Wire__Type *type) {
    return is_number(capacity_of(type)) || type->logical == WIRE__LOGICAL__LOGICAL_INTEGER ||
           type->logical == WIRE__LOGICAL__LOGICAL_DECIMAL ||
           type->logical == WIRE__LOGICAL__LOGICAL_FLOAT;
}

const char *value_cast(Arena *arena, const Column *column, const Wire__Type *type,
                       const char *text) {
    if (names_object(column->capacity))
        return arena_format(arena, "rowcast.look_up(%s, null::%s)", text, column->type);
    // An integer cannot be read from 5.00.
    if (integer_digits(column->capacity) && holds_numbers(type) &&
        !integer_digits(capacity_of(type)))
        text = arena_format(arena, "%s::numeric%s", text, brackets(column->capacity));
    return arena_format(arena, "%s::%s", text, column->type);
}

// Digits and characters that the source's type has no room for stay.
static const char *respell(Arena *arena, const Column *column, const Wire__Type *type,
                           const char *value) {
    Capacity target = column->capacity;
    Capacity source = capacity_of(type);
    bool fixed = target.modifier >= 0;
    bool scaled = is(source, "numeric") && source.modifier >= 0;
    if (target.array || source.array)
        return value;
    if ((is(target, "numeric") && fixed &&
         (scaled || type->logical == WIRE__LOGICAL__LOGICAL_INTEGER)) ||
        (integer_digits(target) && scaled))
        return arena_format(arena, "round(%s::numeric, greatest(%d, min_scale(%s::numeric)))",
                            value, scaled ? scale(source) : 0, value);
    if (is(target, "numeric") && value_loses_scale(column, type))
        return arena_format(arena, "trim_scale(%s::numeric)", value);
    if (is(target, "bpchar") && fixed && is(source, "bpchar") && source.modifier >= 0)
        return arena_format(arena, "rpad(%s::text, greatest(%d, length(%s::text)))", value,
                            source.modifier - PG_MODIFIER_OFFSET, value);
    if (is(target, "date") && (is(source, "timestamp") || is(source, "timestamptz")))
        return arena_format(arena, "%s::%s", value, source.builtin);
    return value;
}

const char *value_in_notation(Arena *arena, const Column *column, const Wire__Type *type,
                              const char *value) {
    Capacity target = column->capacity;
    if (target.array)
        return value;
    const char *template = "{{value}}";
    if (type->logical == WIRE__LOGICAL__LOGICAL_DATE &&
        (is(target, "timestamp") || is(target, "timestamptz")))
        template = SQL_AS_DATE;
    else if ((type->logical == WIRE__LOGICAL__LOGICAL_TIMESTAMP && is(target, "timestamptz")) ||
             (type->logical == WIRE__LOGICAL__LOGICAL_INSTANT && is(target, "timestamp")))
        template = "({{value}} at time zone 'UTC')";
    else if (pads(column, type))
        template = "{{value}}::text";
    return sql_fill(arena, template, "value", value, NULL);
}

const char *value_as_key(Arena *arena, const Column *column, const Wire__Type *type,
                         const char *value) {
    return value_in_notation(arena, column, type, respell(arena, column, type, value));
}

// A value that prints differently may be the same one all the same.
static const char *same_in_substance(Arena *arena, const Column *column, const Wire__Type *type,
                                     const char *printed, const char *text) {
    Capacity target = column->capacity;
    Capacity source = capacity_of(type);
    if (is_number(target) && holds_numbers(type))
        return arena_format(arena, "%s::numeric%s = %s::numeric%s", printed, brackets(target), text,
                            brackets(target));
    if (type->logical == WIRE__LOGICAL__LOGICAL_PADDED_TEXT)
        return arena_format(arena, "rtrim(%s) = rtrim(%s)", printed, text);
    if (is(target, "bpchar") && !target.array)
        return arena_format(arena, "rtrim(%s) = %s", printed, text);
    if (!*source.builtin)
        return "false";
    return arena_format(arena, "format('%%s', %s::%s%s) = %s", printed,
                        sql_qualified(arena, "pg_catalog", source.builtin), brackets(source), text);
}

const char *value_check(Arena *arena, const Column *column, const Wire__Type *type, bool key,
                        const char *text) {
    // A name prints as the search path has it. Two keys of text may name one object, though.
    if (names_object(column->capacity) && !(key && is_logical_text(type)))
        return NULL;
    const char *printed =
        arena_format(arena, "format('%%s', %s)", value_cast(arena, column, type, text));
    const char *same = same_in_substance(arena, column, type, printed, text);
    // A key that brings its own padding would be taken for the one without it.
    if (!key || !pads(column, type))
        same = arena_format(arena, "%s = %s or %s", printed, text, same);
    const char *reason =
        arena_format(arena, "the column %s (%s) would %s", column->sql, column->type,
                     key ? "change the key, or take it for another; give it the source's type"
                         : "round or cut the value; widen it, or set lossy = yes");
    return sql_fill(arena, SQL_IS_EXACT, "text", text, "same", same, "reason", reason, NULL);
}
