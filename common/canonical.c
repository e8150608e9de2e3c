#include "common/canonical.h"

#include <ctype.h>
#include <float.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define DAYS_AN_ERA 146097      // of 400 years
#define DAYS_BEFORE_1970 719468 // from the March of year 0, which puts leap days last

static bool take(Span *text, const char *word) {
    return span_take(text, span_of(word));
}

static Span take_digits(Span *text) {
    size_t size = 0;
    while (size < text->size && isdigit((unsigned char)text->data[size]))
        size++;
    Span digits = {text->data, size};
    *text = (Span){text->data + size, text->size - size};
    return digits;
}

static bool take_number(Span *text, size_t fewest, size_t most, int64_t *number) {
    Span digits = take_digits(text);
    *number = 0;
    for (size_t i = 0; i < MIN(digits.size, most); i++)
        *number = *number * 10 + (digits.data[i] - '0');
    return digits.size >= fewest && digits.size <= most;
}

static int64_t floor_divide(int64_t a, int64_t b) {
    return a / b - (a % b < 0);
}

typedef struct {
    int64_t year; // 0 is 1 BC
    int64_t month;
    int64_t day;
} Civil;

static int64_t days_of(Civil date) {
    int64_t year = date.year - (date.month <= 2);
    int64_t era = floor_divide(year, 400);
    year -= era * 400;
    int64_t day = (153 * ((date.month + 9) % 12) + 2) / 5 + date.day - 1;
    return era * DAYS_AN_ERA + year * 365 + year / 4 - year / 100 + day - DAYS_BEFORE_1970;
}

static Civil civil_of(int64_t days) {
    int64_t era = floor_divide(days + DAYS_BEFORE_1970, DAYS_AN_ERA);
    int64_t day = days + DAYS_BEFORE_1970 - era * DAYS_AN_ERA;
    int64_t year = (day - day / 1460 + day / 36524 - day / (DAYS_AN_ERA - 1)) / 365;
    day -= year * 365 + year / 4 - year / 100;
    int64_t month = (5 * day + 2) / 153;
    return (Civil){era * 400 + year + (month >= 10), (month + 2) % 12 + 1,
                   day - (153 * month + 2) / 5 + 1};
}

static bool take_date(Span *text, bool before_christ, int64_t *days) {
    Civil date;
    if (!take_number(text, 4, 9, &date.year) || !take(text, "-") ||
        !take_number(text, 2, 2, &date.month) || !take(text, "-") ||
        !take_number(text, 2, 2, &date.day) || date.year == 0)
        return false;
    date.year = before_christ ? 1 - date.year : date.year;
    *days = days_of(date);
    Civil real = civil_of(*days);
    return real.month == date.month && real.day == date.day;
}

static bool take_time(Span *text, int64_t *nanos) {
    int64_t hour = 0;
    int64_t minute = 0;
    int64_t second = 0;
    int64_t fraction = 0;
    if (!take_number(text, 2, 2, &hour) || !take(text, ":") || !take_number(text, 2, 2, &minute))
        return false;
    bool has_seconds = take(text, ":");
    if (has_seconds && !take_number(text, 2, 2, &second))
        return false;
    if (has_seconds && take(text, ".")) {
        size_t before = text->size;
        if (!take_number(text, 1, 9, &fraction))
            return false;
        for (size_t digits = before - text->size; digits < 9; digits++)
            fraction *= 10;
    }
    *nanos = ((hour * 60 + minute) * 60 + second) * NANOS_A_SECOND + fraction;
    return minute < 60 && second < 60 && *nanos <= NANOS_A_DAY;
}

static bool take_offset(Span *text, Moment *moment) {
    int64_t hours = 0;
    int64_t minutes = 0;
    bool west = take(text, "-");
    if (!west && !take(text, "+"))
        return text->size == 0 || take(text, "Z");
    if (!take_number(text, 2, 2, &hours) || (take(text, ":") && !take_number(text, 2, 2, &minutes)))
        return false;
    moment->nanos += (west ? 1 : -1) * (hours * 60 + minutes) * 60 * NANOS_A_SECOND;
    return hours < 24 && minutes < 60;
}

bool moment_read(Span text, Moment *moment) {
    *moment = (Moment){0};
    if (text.size > 2 && text.data[2] == ':')
        return take_time(&text, &moment->nanos) && text.size == 0;
    bool before_christ = text.size > 3 && memcmp(text.data + text.size - 3, " BC", 3) == 0;
    text.size -= before_christ ? 3 : 0;
    if (!take_date(&text, before_christ, &moment->days))
        return false;
    if ((take(&text, " ") || take(&text, "T")) &&
        !(take_time(&text, &moment->nanos) && take_offset(&text, moment)))
        return false;
    int64_t carried = floor_divide(moment->nanos, NANOS_A_DAY);
    *moment = (Moment){moment->days + carried, moment->nanos - carried * NANOS_A_DAY};
    return text.size == 0;
}

static void add_padded(Buffer *out, const char *before, int64_t number, size_t digits) {
    buffer_add_text(out, before);
    char *place = buffer_extend(out, digits);
    for (; digits > 0; number /= 10)
        place[--digits] = (char)('0' + number % 10);
}

static void add_time(Buffer *out, const char *before, int64_t nanos) {
    int64_t seconds = nanos / NANOS_A_SECOND;
    add_padded(out, before, seconds / 3600, 2);
    add_padded(out, ":", seconds / 60 % 60, 2);
    add_padded(out, ":", seconds % 60, 2);
    int64_t fraction = nanos % NANOS_A_SECOND;
    size_t digits = 9;
    for (; digits > 0 && fraction % 10 == 0; digits--)
        fraction /= 10;
    if (digits > 0)
        add_padded(out, ".", fraction, digits);
}

void moment_add(Buffer *out, Wire__Logical logical, Moment moment) {
    if (logical == WIRE__LOGICAL__LOGICAL_TIME) {
        add_time(out, "", moment.nanos);
        return;
    }
    Civil date = civil_of(moment.days);
    int64_t year = date.year > 0 ? date.year : 1 - date.year;
    if (year > 9999)
        buffer_add_number(out, (uint64_t)year / 10000);
    add_padded(out, "", year % 10000, 4);
    add_padded(out, "-", date.month, 2);
    add_padded(out, "-", date.day, 2);
    if (logical != WIRE__LOGICAL__LOGICAL_DATE)
        add_time(out, " ", moment.nanos);
    if (logical == WIRE__LOGICAL__LOGICAL_INSTANT)
        buffer_add_text(out, "+00");
    if (date.year <= 0)
        buffer_add_text(out, " BC");
}

int numeral_digit(const Numeral *numeral, int64_t power) {
    int64_t place = power - numeral->exponent;
    Span digits = place >= 0 ? numeral->whole : numeral->fraction;
    int64_t index = place >= 0 ? (int64_t)digits.size - 1 - place : -place - 1;
    return index >= 0 && index < (int64_t)digits.size ? digits.data[index] - '0' : 0;
}

static bool take_sign(Span *text) {
    return !take(text, "+") && take(text, "-");
}

bool numeral_read(Span text, Numeral *numeral) {
    *numeral = (Numeral){.negative = take_sign(&text)};
    numeral->whole = take_digits(&text);
    if (take(&text, "."))
        numeral->fraction = take_digits(&text);
    if (take(&text, "e") || take(&text, "E")) {
        bool small = take_sign(&text);
        if (!take_number(&text, 1, 9, &numeral->exponent))
            return false;
        numeral->exponent *= small ? -1 : 1;
    }
    int64_t highest = numeral->exponent + (int64_t)numeral->whole.size - 1;
    int64_t lowest = numeral->exponent - (int64_t)numeral->fraction.size;
    while (highest >= lowest && numeral_digit(numeral, highest) == 0)
        highest--;
    while (highest >= lowest && numeral_digit(numeral, lowest) == 0)
        lowest++;
    numeral->highest = highest < lowest ? -1 : highest;
    numeral->lowest = highest < lowest ? 0 : lowest;
    return text.size == 0 && numeral->whole.size + numeral->fraction.size > 0;
}

bool numeral_equal(const Numeral *a, const Numeral *b) {
    bool equal = a->highest == b->highest && a->lowest == b->lowest;
    for (int64_t power = a->lowest; equal && power <= a->highest; power++)
        equal = a->negative == b->negative && numeral_digit(a, power) == numeral_digit(b, power);
    return equal;
}

void integer_add(Buffer *out, int64_t number) {
    if (number < 0)
        buffer_add_char(out, '-');
    buffer_add_number(out, number < 0 ? -(uint64_t)number : (uint64_t)number);
}

typedef struct {
    char text[64];
} Scientific;

// A text that lies halfway between two floats reads back only by the rule for ties, and so does not
// count. Only one with a whole value can be that short.
static bool is_tie(const Scientific *written, double value, bool single) {
    if (value < (single ? 0x1p24 : 0x1p53))
        return false;
    long double read = strtold(written->text, NULL);
    long double other = 2 * read - value;
    if (read == value || other != (single ? (float)other : (double)other))
        return false;
    Scientific full;
    Numeral a;
    Numeral b;
    (void)snprintf(full.text, sizeof full.text, "%.45Le", read);
    return numeral_read(span_of(full.text), &a) && numeral_read(span_of(written->text), &b) &&
           numeral_equal(&a, &b);
}

static bool try_digits(Scientific *written, long double near, int digits, double value,
                       bool single) {
    (void)snprintf(written->text, sizeof written->text, "%.*Le", digits - 1, near);
    double read = single ? strtof(written->text, NULL) : strtod(written->text, NULL);
    return read == value && !is_tie(written, value, single);
}

// At a power of two, more of the texts that read back lie above the value than below.
static Scientific shortest(double value, bool single) {
    Scientific written;
    int exponent = 0;
    bool lopsided = frexp(value, &exponent) == 0.5;
    long double middle = value * (1 + (single ? FLT_EPSILON : DBL_EPSILON) / 8.0L);
    int digits = single ? FLT_DIG : DBL_DIG;
    if (value < (single ? FLT_MIN : DBL_MIN))
        digits = 1;
    while (!try_digits(&written, value, digits, value, single) &&
           !(lopsided && try_digits(&written, middle, digits, value, single)))
        digits++;
    return written;
}

void float_add(Buffer *out, double value, bool single) {
    if (signbit(value) && !isnan(value))
        buffer_add_char(out, '-');
    if (!isfinite(value) || value == 0) {
        buffer_add_text(out, isnan(value) ? "NaN" : value == 0 ? "0" : "Infinity");
        return;
    }
    Scientific written = shortest(fabs(value), single);
    Numeral numeral;
    numeral_read(span_of(written.text), &numeral);
    bool plain = numeral.highest >= -4 && numeral.highest < (single ? FLT_DIG : DBL_DIG);
    int64_t point = plain ? 0 : numeral.highest;
    for (int64_t power = MAX(numeral.highest, point); power >= MIN(numeral.lowest, point);
         power--) {
        if (power == point - 1)
            buffer_add_char(out, '.');
        buffer_add_char(out, (char)('0' + numeral_digit(&numeral, power)));
    }
    if (!plain)
        buffer_format(out, "e%+03" PRId64, point);
}

void bytes_add(Buffer *out, Span bytes) {
    static const char DIGITS[] = "0123456789abcdef";
    buffer_add_text(out, "\\x");
    char *place = buffer_extend(out, 2 * bytes.size);
    for (size_t i = 0; i < bytes.size; i++) {
        *place++ = DIGITS[(unsigned char)bytes.data[i] >> 4];
        *place++ = DIGITS[bytes.data[i] & 0xf];
    }
}

static int hex_value(char digit) {
    return (digit & 0xf) + (digit > '9' ? 9 : 0);
}

bool bytes_read(Buffer *out, Span text) {
    if (!take(&text, "\\x") || text.size % 2 != 0)
        return false;
    char *place = buffer_extend(out, text.size / 2);
    for (size_t i = 0; i < text.size; i += 2) {
        if (!isxdigit((unsigned char)text.data[i]) || !isxdigit((unsigned char)text.data[i + 1]))
            return false;
        *place++ = (char)(hex_value(text.data[i]) << 4 | hex_value(text.data[i + 1]));
    }
    return true;
}

bool uuid_read(Buffer *out, Span text) {
    char lower[] = "xxxxxxxx-xxxx-xxxx-xxxx-xxxxxxxxxxxx";
    if (text.size != sizeof lower - 1)
        return false;
    for (size_t i = 0; i < text.size; i++) {
        unsigned char c = (unsigned char)text.data[i];
        if (lower[i] == '-' ? c != '-' : !isxdigit(c))
            return false;
        lower[i] = (char)tolower(c);
    }
    buffer_add(out, lower, text.size);
    return true;
}
