#include "agent-target/kafka/connect.h"

#include "agent-target/kafka/values.h"
#include "common/canonical.h"
#include "common/kafka/decode/numbers.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#define NO_FORM "has no form in format = debezium"
#define DIGITS_A_STEP 9

static bool has_nanos(const Wire__Type *type) {
    return type->scale > 6;
}

static unsigned integer_bits(const Wire__Type *type) {
    if (type->size == 0 || type->size > 4)
        return 64;
    return type->size > 2 ? 32 : 16;
}

static void add_named(Buffer *out, const char *type, const char *name) {
    buffer_format(out, "\"type\":\"%s\",\"name\":\"%s\",\"version\":1", type, name);
}

static void add_decimal_schema(Buffer *out, const Wire__Type *type) {
    if (type->size == 0) {
        add_named(out, "struct", "io.debezium.data.VariableScaleDecimal");
        buffer_add_text(out, ",\"fields\":[{\"type\":\"int32\",\"optional\":false,\"field\":"
                             "\"scale\"},{\"type\":\"bytes\",\"optional\":false,\"field\":"
                             "\"value\"}]");
        return;
    }
    add_named(out, "bytes", "org.apache.kafka.connect.data.Decimal");
    buffer_format(out, ",\"parameters\":{\"scale\":\"%u\",\"connect.decimal.precision\":\"%u\"}",
                  type->scale, type->size);
}

static const struct {
    const char *type;
    const char *name;
    const char *name_for_nanos;
} SCHEMAS[] = {
    [WIRE__LOGICAL__LOGICAL_BOOLEAN] = {"boolean", NULL, NULL},
    [WIRE__LOGICAL__LOGICAL_BYTES] = {"bytes", NULL, NULL},
    [WIRE__LOGICAL__LOGICAL_DATE] = {"int32", "io.debezium.time.Date", NULL},
    [WIRE__LOGICAL__LOGICAL_TIME] = {"int64", "io.debezium.time.MicroTime",
                                     "io.debezium.time.NanoTime"},
    [WIRE__LOGICAL__LOGICAL_TIMESTAMP] = {"int64", "io.debezium.time.MicroTimestamp",
                                          "io.debezium.time.NanoTimestamp"},
    [WIRE__LOGICAL__LOGICAL_INSTANT] = {"string", "io.debezium.time.ZonedTimestamp", NULL},
    [WIRE__LOGICAL__LOGICAL_INTERVAL] = {"string", "io.debezium.time.Interval", NULL},
    [WIRE__LOGICAL__LOGICAL_UUID] = {"string", "io.debezium.data.Uuid", NULL},
    [WIRE__LOGICAL__LOGICAL_JSON] = {"string", "io.debezium.data.Json", NULL},
};

void connect_add_schema(Buffer *out, const Wire__Type *type) {
    size_t logical = (size_t)type->logical;
    if (logical == WIRE__LOGICAL__LOGICAL_DECIMAL)
        add_decimal_schema(out, type);
    else if (logical == WIRE__LOGICAL__LOGICAL_INTEGER)
        buffer_format(out, "\"type\":\"int%u\"", integer_bits(type));
    else if (logical == WIRE__LOGICAL__LOGICAL_FLOAT)
        buffer_format(out, "\"type\":\"%s\"", type->size == 4 ? "float" : "double");
    else if (logical >= COUNT_OF(SCHEMAS) || !SCHEMAS[logical].type)
        buffer_add_text(out, "\"type\":\"string\"");
    else if (!SCHEMAS[logical].name)
        buffer_format(out, "\"type\":\"%s\"", SCHEMAS[logical].type);
    else
        add_named(out, SCHEMAS[logical].type,
                  has_nanos(type) && SCHEMAS[logical].name_for_nanos
                      ? SCHEMAS[logical].name_for_nanos
                      : SCHEMAS[logical].name);
}

// The converter would cut a larger one without a word.
static Error *add_integer(Buffer *out, const Wire__Type *type, Span value) {
    const char *fault = number_add_integer(out, value, type);
    return fault ? json_unfit(value, fault) : NULL;
}

// Multiplies a number whose lowest byte comes first, and adds to it.
static void grow(Buffer *number, uint64_t factor, uint64_t carry) {
    for (size_t i = 0; i < number->size || carry > 0; i++, carry >>= 8) {
        if (i == number->size)
            buffer_add_char(number, 0);
        carry += factor * (unsigned char)number->data[i];
        number->data[i] = (char)(carry & 0xff);
    }
}

static void negate(Buffer *number) {
    for (size_t i = 0; i < number->size; i++)
        number->data[i] = (char)~number->data[i];
    size_t size = number->size;
    grow(number, 1, 1);
    buffer_cut(number, size);
}

// As Java's BigInteger has it: two's complement in the fewest bytes, the highest first.
static void add_unscaled(Buffer *out, const Numeral *numeral, int64_t scale) {
    SCOPED_BUFFER(number);
    for (int64_t power = numeral->highest; power >= -scale;) {
        uint64_t factor = 1;
        uint64_t digits = 0;
        for (int i = 0; i < DIGITS_A_STEP && power >= -scale; i++, factor *= 10)
            digits = digits * 10 + (uint64_t)numeral_digit(numeral, power--);
        grow(&number, factor, digits);
    }
    buffer_add_char(&number, 0);
    if (numeral->negative)
        negate(&number);
    const signed char *bytes = (const signed char *)number.data;
    size_t size = number.size;
    while (size > 1 && bytes[size - 1] == (bytes[size - 2] < 0 ? -1 : 0))
        size--;
    SCOPED_BUFFER(turned);
    while (size > 0)
        buffer_add_char(&turned, number.data[--size]);
    json_add_base64(out, buffer_span(&turned));
}

static Error *add_decimal(Buffer *out, const Wire__Type *type, Span value) {
    Numeral numeral;
    if (!numeral_read(value, &numeral))
        return json_unfit(value, NO_FORM);
    int64_t own_scale = MAX((int64_t)numeral.fraction.size - numeral.exponent, 0);
    int64_t scale = type->size > 0 ? type->scale : own_scale;
    if (numeral.lowest < -scale || numeral.highest + scale > NUMBER_MOST_DIGITS)
        return json_unfit(value, "has more digits than its type");
    if (type->size == 0)
        buffer_format(out, "{\"scale\":%" PRId64 ",\"value\":", scale);
    add_unscaled(out, &numeral, scale);
    if (type->size == 0)
        buffer_add_char(out, '}');
    return NULL;
}

// Before 1970 the day is counted back from its end, so that no step overflows before the sum does.
static bool count_units(Moment moment, int64_t unit, int64_t *count) {
    int64_t units_a_day = NANOS_A_DAY / unit;
    bool early = moment.days < 0;
    return moment.nanos % unit == 0 &&
           !__builtin_mul_overflow(moment.days + early, units_a_day, count) &&
           !__builtin_add_overflow(*count, moment.nanos / unit - early * units_a_day, count);
}

static Error *add_count(Buffer *out, const Wire__Type *type, Span value) {
    bool is_date = type->logical == WIRE__LOGICAL__LOGICAL_DATE;
    int64_t unit = has_nanos(type) ? 1 : 1000;
    Moment moment;
    int64_t count = 0;
    if (!moment_read(value, &moment) ||
        !count_units(moment, is_date ? NANOS_A_DAY : unit, &count) ||
        (is_date && (count < INT32_MIN || count > INT32_MAX)))
        return json_unfit(value, NO_FORM);
    integer_add(out, count);
    return NULL;
}

// ISO 8601, which has a year 0, and a sign before a year of five digits. Debezium has words for the
// infinities.
static Error *add_instant(Buffer *out, Span value) {
    Moment moment;
    if (value_is_special(value)) {
        json_add_string(out, value);
        return NULL;
    }
    if (!moment_read(value, &moment))
        return json_unfit(value, NO_FORM);
    SCOPED_BUFFER(text);
    moment_add(&text, WIRE__LOGICAL__LOGICAL_TIMESTAMP, moment);
    char *day = NULL;
    long year = strtol(text.data, &day, 10);
    char *time = strchr(day, ' ');
    *time = 'T';
    char *era = strchr(time, ' ');
    if (era) {
        year = 1 - year;
        *era = '\0';
    }
    buffer_format(out, year < 0 || year > 9999 ? "\"%+05ld%sZ\"" : "\"%04ld%sZ\"", year, day);
    return NULL;
}

typedef struct {
    long long years;
    long long months;
    long long days;
} Calendar;

// Takes the counts that come before an interval's time, and returns the rest.
static const char *take_calendar(const char *text, Calendar *calendar) {
    for (;;) {
        char *end = NULL;
        long long count = strtoll(text, &end, 10);
        if (end == text || *end++ != ' ')
            return text;
        if (strncmp(end, "year", 4) == 0)
            calendar->years = count;
        else if (strncmp(end, "mon", 3) == 0)
            calendar->months = count;
        else if (strncmp(end, "day", 3) == 0)
            calendar->days = count;
        else
            return text;
        text = end + strcspn(end, " ");
        text += *text == ' ';
    }
}

// Each part has the sign of the whole time.
static bool add_clock(Buffer *out, const char *text) {
    bool negative = *text == '-';
    text += negative || *text == '+';
    for (const char *unit = "HMS"; *unit; unit++) {
        size_t size = strspn(text, *unit == 'S' ? "0123456789." : "0123456789");
        if (size == 0 || text[size] != (*unit == 'S' ? '\0' : ':'))
            return false;
        size_t zeros = size > 1 && text[0] == '0' && isdigit((unsigned char)text[1]);
        buffer_format(out, "%s%.*s%c", negative && strspn(text, "0.") < size ? "-" : "",
                      (int)(size - zeros), text + zeros, *unit);
        text += size + (*unit != 'S');
    }
    return true;
}

static Error *add_interval(Buffer *out, Span value) {
    SCOPED_BUFFER(text);
    buffer_add_span(&text, value);
    Calendar calendar = {0};
    const char *time = take_calendar(buffer_text(&text), &calendar);
    buffer_format(out, "\"P%lldY%lldM%lldDT", calendar.years, calendar.months, calendar.days);
    if (value.size == 0 || !add_clock(out, *time ? time : "00:00:00"))
        return json_unfit(value, NO_FORM);
    buffer_add_char(out, '"');
    return NULL;
}

Error *connect_add_value(Buffer *out, const Wire__Type *type, Span value) {
    switch (type->logical) {
    case WIRE__LOGICAL__LOGICAL_INTEGER:
        return add_integer(out, type, value);
    case WIRE__LOGICAL__LOGICAL_DECIMAL:
        return add_decimal(out, type, value);
    case WIRE__LOGICAL__LOGICAL_FLOAT:
        // The converter writes these as strings, and reads them back as 0.
        return value_is_special(value) ? json_unfit(value, NO_FORM)
                                       : json_add_value(out, type, value);
    case WIRE__LOGICAL__LOGICAL_DATE:
    case WIRE__LOGICAL__LOGICAL_TIME:
    case WIRE__LOGICAL__LOGICAL_TIMESTAMP:
        return add_count(out, type, value);
    case WIRE__LOGICAL__LOGICAL_INSTANT:
        return add_instant(out, value);
    case WIRE__LOGICAL__LOGICAL_INTERVAL:
        return add_interval(out, value);
    default:
        return json_add_value(out, type, value);
    }
}
