#include "common/sqlserver/values.h"

#include "common/sqlserver/calendar.h"
#include "common/sqlserver/encoding.h"

#include <float.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

// In days since 1970.
#define FIRST_DAY (-719162)         // 0001-01-01
#define LAST_DAY 2932896            // 9999-12-31
#define FIRST_DATETIME_DAY (-79257) // 1753-01-01
#define LAST_SMALLDATETIME_DAY (UINT16_MAX - MS_DAYS_BEFORE_1970)

typedef struct {
    MsFit fit;
    const char *reason;
} Verdict;

static const Verdict EXACT = {MS_EXACT, NULL};
static const Verdict OUT_OF_RANGE = {MS_REFUSED, "is out of range"};
static const Verdict TOO_FINE = {MS_ROUNDED, "would be rounded"};
static const Verdict TOO_LONG = {MS_CUT, "is too long"};

static Verdict refused(const char *reason) {
    return (Verdict){MS_REFUSED, reason};
}

static bool is(Span value, const char *text) {
    return span_equal(value, span_of(text));
}

static Verdict no_number(Span value) {
    if (is(value, "NaN"))
        return refused("is NaN, which SQL Server cannot hold");
    if (is(value, "Infinity") || is(value, "-Infinity"))
        return refused("is infinity, which SQL Server cannot hold");
    return refused("is not a number");
}

// The greatest magnitude of a kind that has no precision, in units of its last digit.
static const char *limit_of(MsKind kind, bool negative) {
    switch (kind) {
    case MS_BIT:
        return negative ? "0" : "1";
    case MS_TINYINT:
        return negative ? "0" : "255";
    case MS_SMALLINT:
        return negative ? "32768" : "32767";
    case MS_INT:
    case MS_SMALLMONEY:
        return negative ? "2147483648" : "2147483647";
    default:
        return negative ? "9223372036854775808" : "9223372036854775807";
    }
}

static bool is_within(MsType column, const char *digits, bool negative) {
    size_t count = strlen(digits);
    if (column.kind == MS_DECIMAL || column.kind == MS_NUMERIC)
        return count <= column.size;
    const char *limit = limit_of(column.kind, negative);
    return count < strlen(limit) || (count == strlen(limit) && strcmp(digits, limit) <= 0);
}

static void add_scaled(Buffer *out, const char *digits, size_t scale) {
    size_t count = strlen(digits);
    size_t whole = count > scale ? count - scale : 0;
    buffer_add(out, whole ? digits : "0", MAX(whole, 1));
    if (scale > 0)
        buffer_add_char(out, '.');
    for (size_t i = count; i < scale; i++)
        buffer_add_char(out, '0');
    buffer_add_text(out, digits + whole);
}

// The server rounds halves away from zero, but drops the fraction for an integer.
static Verdict hold_fixed(MsType column, Span value, Buffer *held) {
    Numeral numeral;
    if (!numeral_read(value, &numeral))
        return no_number(value);
    bool decimal = ms_logical(column) == LOGICAL(DECIMAL);
    int64_t last = decimal ? -(int64_t)column.scale : 0;
    if (numeral.highest - last >= MS_MOST_DIGITS && numeral.highest >= numeral.lowest)
        return OUT_OF_RANGE;
    char room[MS_MOST_DIGITS + 2] = {0};
    int carry = decimal && numeral_digit(&numeral, last - 1) >= 5;
    for (int i = 0; i <= MS_MOST_DIGITS; i++) {
        int digit = numeral_digit(&numeral, last + i) + carry;
        room[MS_MOST_DIGITS - i] = (char)('0' + digit % 10);
        carry = digit / 10;
    }
    const char *digits = room + strspn(room, "0");
    bool exact = numeral.lowest >= last;
    if (!is_within(column, digits, numeral.negative) || (column.kind == MS_BIT && !exact))
        return OUT_OF_RANGE;
    if (column.kind == MS_BIT) {
        buffer_add_char(held, digits[0] ? 't' : 'f');
        return EXACT;
    }
    if (numeral.negative && digits[0])
        buffer_add_char(held, '-');
    add_scaled(held, digits, (size_t)-last);
    return exact ? EXACT : TOO_FINE;
}

// The server has no numbers below the least normal one, and reads -0 as 0.
static Verdict hold_float(MsType column, const Wire__Type *from, Span value, Buffer *held) {
    Numeral given;
    Numeral kept;
    if (!numeral_read(value, &given))
        return no_number(value);
    SCOPED_BUFFER(text);
    buffer_add_span(&text, value);
    bool single = column.kind == MS_REAL;
    double number = single ? strtof(text.data, NULL) : strtod(text.data, NULL);
    if (isinf(number))
        return OUT_OF_RANGE;
    if (fabs(number) < (single ? FLT_MIN : DBL_MIN))
        number = 0;
    size_t start = held->size;
    float_add(held, number, single);
    numeral_read((Span){held->data + start, held->size - start}, &kept);
    bool alike = from->logical == LOGICAL(FLOAT) && (from->size == 4) == single && number != 0;
    return alike || numeral_equal(&given, &kept) ? EXACT : TOO_FINE;
}

static Verdict hold_number(MsType column, const Wire__Type *from, Span value, Buffer *held) {
    if (from->logical == LOGICAL(BOOLEAN) && (is(value, "t") || is(value, "f")))
        value = span_of(is(value, "t") ? "1" : "0");
    return ms_logical(column) == LOGICAL(FLOAT) ? hold_float(column, from, value, held)
                                                : hold_fixed(column, value, held);
}

static void add_repeated(Buffer *out, char c, size_t count) {
    memset(buffer_extend(out, count), c, count);
}

static Verdict hold_text(MsType column, const Wire__Type *from, Span value, Buffer *held) {
    bool padded = ms_logical(column) == LOGICAL(PADDED_TEXT);
    size_t unit = column.code_page ? 1 : 2;
    // Unicode text has no more units than bytes.
    if (!column.code_page && !padded && (column.size == 0 || value.size <= column.size)) {
        buffer_add_span(held, value);
        return utf8_is_valid(value) ? EXACT : refused("is not UTF-8");
    }
    SCOPED_BUFFER(stored);
    size_t taken = 0;
    size_t limit = column.size ? column.size * unit : SIZE_MAX;
    if (!ms_encode(&stored, column.code_page, value, limit, &taken))
        return refused(column.code_page ? "has a character that the column's code page lacks"
                                        : "is not UTF-8");
    buffer_add(held, value.data, taken);
    if (padded)
        add_repeated(held, ' ', (limit - stored.size) / unit);
    while (from->logical == LOGICAL(PADDED_TEXT) && taken < value.size && value.data[taken] == ' ')
        taken++;
    return taken == value.size ? EXACT : TOO_LONG;
}

static Verdict hold_bytes(MsType column, Span value, Buffer *held) {
    SCOPED_BUFFER(bytes);
    column = ms_type_plain(column);
    if (!bytes_read(&bytes, value))
        return refused("is not binary");
    size_t given = bytes.size;
    if (column.kind == MS_BINARY && given < column.size)
        add_repeated(&bytes, 0, column.size - given);
    if (column.size > 0 && given > column.size)
        buffer_cut(&bytes, column.size);
    bytes_add(held, buffer_span(&bytes));
    if (bytes.size > given)
        return (Verdict){MS_ROUNDED, "would be padded with zero bytes"};
    return bytes.size < given ? TOO_LONG : EXACT;
}

static int64_t step_of(MsType column) {
    int64_t step = NANOS_A_SECOND;
    for (uint32_t i = 0; i < column.scale; i++)
        step /= 10;
    return column.kind == MS_SMALLDATETIME ? MS_NANOS_A_MINUTE : step;
}

static Moment round_moment(MsType column, Moment moment) {
    if (column.kind == MS_DATE)
        return (Moment){moment.days, 0};
    int64_t step = step_of(column);
    if (column.kind == MS_DATETIME || column.kind == MS_SMALLDATETIME)
        moment.nanos = ms_nanos_of(ms_ticks_of(moment.nanos));
    if (column.kind != MS_DATETIME)
        moment.nanos = (moment.nanos + step / 2) / step * step;
    if (moment.nanos < NANOS_A_DAY)
        return moment;
    // The last moment of a time, and of the calendar, is not rounded past its end.
    if (column.kind == MS_TIME || (moment.days == LAST_DAY && column.kind != MS_DATETIME))
        return (Moment){moment.days, NANOS_A_DAY - step};
    return (Moment){moment.days + 1, 0};
}

static const char *outside(MsKind kind, int64_t days) {
    if (kind == MS_SMALLDATETIME && (days < -MS_DAYS_BEFORE_1970 || days > LAST_SMALLDATETIME_DAY))
        return "is out of range: smalldatetime lasts from 1900 to 2079-06-06";
    if (kind == MS_DATETIME && days < FIRST_DATETIME_DAY)
        return "is out of range: datetime begins in 1753";
    if (days < FIRST_DAY)
        return "is out of range: SQL Server has no dates BC";
    return days > LAST_DAY ? "is out of range: SQL Server's dates end with 9999" : NULL;
}

static Verdict hold_moment(MsType column, Span value, Buffer *held) {
    Moment given;
    if (is(value, "infinity") || is(value, "-infinity"))
        return refused("is infinity, which SQL Server cannot hold");
    bool time = column.kind == MS_TIME;
    if (!moment_read(value, &given) || time != (value.data[2] == ':'))
        return refused(time ? "is not a time" : "is not a date");
    if (given.nanos == NANOS_A_DAY)
        return refused("is out of range: a time ends before 24:00");
    Moment kept = round_moment(column, given);
    const char *reason = outside(column.kind, kept.days);
    if (reason)
        return refused(reason);
    moment_add(held, ms_logical(column), kept);
    if (kept.days == given.days && kept.nanos == given.nanos)
        return EXACT;
    if (column.kind == MS_DATETIME)
        return (Verdict){MS_ROUNDED, "would be rounded to 1/300 of a second"};
    return column.kind == MS_DATE ? (Verdict){MS_ROUNDED, "would lose its time of day"} : TOO_FINE;
}

static Verdict hold(MsType column, const Wire__Type *from, Span value, Buffer *held) {
    if (!ms_type_takes(column, from))
        return refused("has a type that the column cannot take");
    switch (ms_logical(column)) {
    case LOGICAL(TEXT):
    case LOGICAL(PADDED_TEXT):
        return hold_text(column, from, value, held);
    case LOGICAL(BYTES):
        return hold_bytes(column, value, held);
    case LOGICAL(DATE):
    case LOGICAL(TIME):
    case LOGICAL(TIMESTAMP):
    case LOGICAL(INSTANT):
        return hold_moment(column, value, held);
    case LOGICAL(UUID):
        return uuid_read(held, value) ? EXACT : refused("is not a UUID");
    default:
        return hold_number(column, from, value, held);
    }
}

MsFit ms_hold(MsType column, const Wire__Type *from, Span value, Buffer *held,
              const char **reason) {
    size_t start = held->size;
    buffer_extend(held, 0); // so that an empty text has data, and is not taken for NULL
    Verdict verdict = hold(column, from, value, held);
    if (verdict.fit == MS_REFUSED)
        buffer_cut(held, start);
    *reason = verdict.reason;
    return verdict.fit;
}
