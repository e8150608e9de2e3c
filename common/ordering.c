#include "common/ordering.h"

#include "common/canonical.h"
#include "common/rows.h"

#include <string.h>
#include <strings.h>

#define COMPARE(a, b) (((a) > (b)) - ((a) < (b)))

typedef enum {
    RANK_LOWEST, // an infinity
    RANK_FINITE,
    RANK_HIGHEST,
    RANK_NAN,
    RANK_UNREADABLE,
} Rank;

typedef struct {
    Rank rank;
    Numeral numeral;
    Moment moment;
} Value;

static bool is_word(Span field, const char *word) {
    return field.size == strlen(word) && strncasecmp(field.data, word, field.size) == 0;
}

static bool is_number(Wire__Logical logical) {
    return logical == LOGICAL(INTEGER) || logical == LOGICAL(DECIMAL) || logical == LOGICAL(FLOAT);
}

static bool is_moment(Wire__Logical logical) {
    return logical == LOGICAL(DATE) || logical == LOGICAL(TIME) || logical == LOGICAL(TIMESTAMP) ||
           logical == LOGICAL(INSTANT);
}

bool ordering_exists(Wire__Logical logical) {
    return logical != LOGICAL(NATIVE) && logical != LOGICAL(JSON) && logical != LOGICAL(INTERVAL);
}

static Rank rank_word(Wire__Logical logical, Span field) {
    if (logical == LOGICAL(INTEGER) || logical == LOGICAL(TIME))
        return RANK_UNREADABLE;
    if (is_word(field, "-infinity"))
        return RANK_LOWEST;
    if (is_word(field, "infinity"))
        return RANK_HIGHEST;
    return is_number(logical) && is_word(field, "nan") ? RANK_NAN : RANK_UNREADABLE;
}

static Value read_value(Wire__Logical logical, Span field) {
    Value value = {0};
    bool bare_time = field.size > 2 && field.data[2] == ':';
    bool finite = is_number(logical) ? numeral_read(field, &value.numeral)
                                     : bare_time == (logical == LOGICAL(TIME)) &&
                                           moment_read(field, &value.moment);
    value.rank = finite ? RANK_FINITE : rank_word(logical, field);
    return value;
}

static bool is_true(Span field) {
    return is_word(field, "t") || is_word(field, "true") || is_word(field, "1");
}

static bool is_uuid(Span field) {
    SCOPED_BUFFER(lower);
    return uuid_read(&lower, field);
}

static bool is_bytes(Span field) {
    SCOPED_BUFFER(text);
    SCOPED_BUFFER(bytes);
    field_decode(&text, field);
    return bytes_read(&bytes, buffer_span(&text));
}

bool ordering_reads(Wire__Logical logical, Span field) {
    if (logical == LOGICAL(BOOLEAN))
        return is_true(field) || is_word(field, "f") || is_word(field, "false") ||
               is_word(field, "0");
    if (logical == LOGICAL(UUID))
        return is_uuid(field);
    if (logical == LOGICAL(BYTES))
        return is_bytes(field);
    if (!is_number(logical) && !is_moment(logical))
        return true;
    Value value = read_value(logical, field);
    Span whole = value.numeral.whole;
    return value.rank != RANK_UNREADABLE &&
           (logical != LOGICAL(INTEGER) || whole.data + whole.size == field.data + field.size);
}

static int sign_of(const Numeral *numeral) {
    if (numeral->highest < numeral->lowest)
        return 0;
    return numeral->negative ? -1 : 1;
}

static int compare_numerals(const Numeral *a, const Numeral *b) {
    if (sign_of(a) != sign_of(b))
        return COMPARE(sign_of(a), sign_of(b));
    int order = COMPARE(a->highest, b->highest);
    for (int64_t power = a->highest; order == 0 && power >= MIN(a->lowest, b->lowest); power--)
        order = COMPARE(numeral_digit(a, power), numeral_digit(b, power));
    return sign_of(a) * order;
}

static int compare_values(Wire__Logical logical, Value a, Value b) {
    if (a.rank != RANK_FINITE || b.rank != RANK_FINITE)
        return COMPARE(a.rank, b.rank);
    if (is_number(logical))
        return compare_numerals(&a.numeral, &b.numeral);
    return a.moment.days != b.moment.days ? COMPARE(a.moment.days, b.moment.days)
                                          : COMPARE(a.moment.nanos, b.moment.nanos);
}

static Span decode(Wire__Logical logical, Span field, Buffer *room) {
    while (logical == LOGICAL(PADDED_TEXT) && field.size > 0 && field.data[field.size - 1] == ' ')
        field.size--;
    if (field.size == 0 || !memchr(field.data, '\\', field.size))
        return field;
    field_decode(room, field);
    return buffer_span(room);
}

static int compare_texts(Wire__Logical logical, Span a, Span b) {
    SCOPED_BUFFER(room_a);
    SCOPED_BUFFER(room_b);
    a = decode(logical, a, &room_a);
    b = decode(logical, b, &room_b);
    size_t shared = MIN(a.size, b.size);
    int order = 0;
    if (logical == LOGICAL(UUID) || logical == LOGICAL(BYTES))
        order = strncasecmp(a.data, b.data, shared);
    else if (shared > 0)
        order = memcmp(a.data, b.data, shared);
    return order ? order : COMPARE(a.size, b.size);
}

int ordering_compare(Wire__Logical logical, Span a, Span b) {
    if (logical == LOGICAL(BOOLEAN))
        return is_true(a) - is_true(b);
    if (is_number(logical) || is_moment(logical))
        return compare_values(logical, read_value(logical, a), read_value(logical, b));
    return compare_texts(logical, a, b);
}

static Error *read_bound(Arena *arena, const char *text, Wire__Logical logical, Span *bound) {
    SCOPED_BUFFER(field);
    field_encode(&field, span_of(text));
    *bound = (Span){text[0] ? arena_copy(arena, field.data, field.size) : NULL, field.size};
    return !text[0] || ordering_reads(logical, *bound)
               ? NULL
               : error_new(ERROR_USAGE, "\"%s\" is not a value of its type", text);
}

Error *range_filter_init(Arena *arena, const Wire__Range *range, Wire__Logical logical,
                         RangeFilter *filter) {
    RangeEnds ends = range_ends(arena, range, logical);
    *filter = (RangeFilter){.logical = logical, .high_excluded = ends.high_excluded};
    if (!ordering_exists(logical))
        return range_blame(range, error_new(ERROR_USAGE, "its values have no order"));
    TRY(range_blame(range, read_bound(arena, ends.low, logical, &filter->low)));
    return range_blame(range, read_bound(arena, ends.high, logical, &filter->high));
}

bool range_filter_takes(const RangeFilter *filter, Span field) {
    if (field_is_null(field) ||
        (filter->low.data && ordering_compare(filter->logical, field, filter->low) < 0))
        return false;
    int order = filter->high.data ? ordering_compare(filter->logical, field, filter->high) : -1;
    return order < 0 || (order == 0 && !filter->high_excluded);
}
