#include "common/kafka/decode/numbers.h"

#include "common/canonical.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#define BILLION 1000000000

static const char NO_NUMBER[] = "is not a number";
static const char TOO_LARGE[] = "is too large for its type";
static const char TOO_LONG[] = "has more digits than any database holds";

static bool read_numeral(const Numeral *numeral, int64_t *number) {
    if (numeral->lowest < 0 || numeral->highest > 18)
        return false;
    uint64_t size = 0;
    for (int64_t power = numeral->highest; power >= 0; power--)
        size = size * 10 + (uint64_t)numeral_digit(numeral, power);
    *number = (int64_t)(numeral->negative ? -size : size);
    return size <= (uint64_t)INT64_MAX + numeral->negative;
}

bool number_read_integer(Span text, int64_t *number) {
    size_t size = 0;
    for (*number = 0; size < MIN(text.size, 18) && (unsigned)(text.data[size] - '0') < 10; size++)
        *number = *number * 10 + (text.data[size] - '0');
    Numeral numeral;
    return (size > 0 && size == text.size) ||
           (numeral_read(text, &numeral) && read_numeral(&numeral, number));
}

// The canonical text of NaN or an infinity, or NULL.
static const char *special(Span text) {
    static const char *const SPELLINGS[][2] = {{"NaN", "NaN"},
                                               {"Infinity", "Infinity"},
                                               {"+Infinity", "Infinity"},
                                               {"POSITIVE_INFINITY", "Infinity"},
                                               {"-Infinity", "-Infinity"},
                                               {"NEGATIVE_INFINITY", "-Infinity"}};
    for (size_t i = 0; i < COUNT_OF(SPELLINGS); i++) {
        if (text.size == strlen(SPELLINGS[i][0]) &&
            strncasecmp(text.data, SPELLINGS[i][0], text.size) == 0)
            return SPELLINGS[i][1];
    }
    return NULL;
}

bool number_is_text(Span text) {
    Numeral numeral;
    return numeral_read(text, &numeral) || special(text);
}

static const char *add_special(Buffer *out, Span text) {
    const char *canonical = special(text);
    if (canonical)
        buffer_add_text(out, canonical);
    return canonical ? NULL : NO_NUMBER;
}

const char *number_add_integer(Buffer *out, Span text, const Wire__Type *type) {
    int64_t number = 0;
    Numeral numeral;
    if (!number_read_integer(text, &number))
        return numeral_read(text, &numeral) && numeral.lowest >= 0 ? TOO_LARGE
                                                                   : "is not a whole number";
    int64_t most =
        type->size > 0 && type->size < 8 ? ((int64_t)1 << (8 * type->size - 1)) - 1 : INT64_MAX;
    integer_add(out, number);
    return number > most || number < -most - 1 ? TOO_LARGE : NULL;
}

const char *number_add_float(Buffer *out, Span text, const Wire__Type *type) {
    Numeral numeral;
    if (!numeral_read(text, &numeral))
        return add_special(out, text);
    size_t start = out->size;
    buffer_add_span(out, text);
    bool single = type->size == 4;
    double value = single ? strtof(out->data + start, NULL) : strtod(out->data + start, NULL);
    buffer_cut(out, start);
    if (isinf(value) || (value == 0 && numeral.highest >= numeral.lowest))
        return "is beyond the range of its type";
    float_add(out, value, single);
    return NULL;
}

static const char *add_numeral(Buffer *out, const Numeral *numeral, const Wire__Type *type) {
    int64_t written = MAX(0, (int64_t)numeral->fraction.size - numeral->exponent);
    int64_t scale = type->size > 0 ? type->scale : written;
    bool zero = numeral->highest < numeral->lowest;
    if (numeral->lowest < -scale)
        return "has more digits after the point than its type";
    if (type->size > 0 && !zero && numeral->highest >= (int64_t)type->size - scale)
        return TOO_LARGE;
    if (MAX(numeral->highest, 0) + scale >= NUMBER_MOST_DIGITS)
        return TOO_LONG;
    if (numeral->negative && !zero)
        buffer_add_char(out, '-');
    int64_t first = MAX(numeral->highest, 0);
    char *place = buffer_extend(out, (size_t)(first + 1 + scale + (scale > 0)));
    for (int64_t power = first; power >= -scale; power--) {
        if (power == -1)
            *place++ = '.';
        *place++ = (char)('0' + numeral_digit(numeral, power));
    }
    return NULL;
}

const char *number_add_decimal(Buffer *out, Span text, const Wire__Type *type) {
    Numeral numeral;
    if (numeral_read(text, &numeral))
        return add_numeral(out, &numeral, type);
    const char *canonical = special(text);
    return canonical && type->size > 0 && canonical[0] != 'N' ? TOO_LARGE : add_special(out, text);
}

// Divides the number by a billion in place, and returns the remainder.
static uint32_t divide(unsigned char *number, size_t size) {
    uint64_t rest = 0;
    for (size_t i = 0; i < size; i++) {
        rest = rest << 8 | number[i];
        number[i] = (unsigned char)(rest / BILLION);
        rest %= BILLION;
    }
    return (uint32_t)rest;
}

static void negate(unsigned char *number, size_t size) {
    for (unsigned carry = 1; size-- > 0; carry >>= 8) {
        carry += (unsigned char)~number[size];
        number[size] = (unsigned char)carry;
    }
}

const char *number_add_unscaled(Buffer *out, Span bytes, int64_t scale, const Wire__Type *type) {
    if (bytes.size == 0)
        return NO_NUMBER;
    if (bytes.size > NUMBER_MOST_DIGITS / 2 || scale > INT32_MAX || scale < INT32_MIN)
        return TOO_LONG;
    // A byte makes less than three digits.
    SCOPED_BUFFER(work);
    unsigned char *number = (unsigned char *)buffer_extend(&work, 4 * bytes.size + 9);
    memcpy(number, bytes.data, bytes.size);
    bool negative = number[0] & 0x80;
    if (negative)
        negate(number, bytes.size);
    char *end = work.data + work.size;
    char *first = end;
    for (size_t start = 0; start < bytes.size;) {
        uint32_t group = divide(number + start, bytes.size - start);
        for (int i = 0; i < 9; i++, group /= 10)
            *--first = (char)('0' + group % 10);
        while (start < bytes.size && number[start] == 0)
            start++;
    }
    Numeral numeral;
    numeral_read((Span){first, (size_t)(end - first)}, &numeral);
    numeral.negative = negative;
    numeral.exponent = -scale;
    if (numeral.highest >= numeral.lowest) {
        numeral.highest -= scale;
        numeral.lowest -= scale;
    }
    return add_numeral(out, &numeral, type);
}
