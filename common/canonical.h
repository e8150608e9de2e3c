// Reads and writes the canonical forms of docs/formats.md, for engines that have other ones.
#pragma once

#include "common/utf8.h"
#include "common/wire.h"

#define NANOS_A_SECOND ((int64_t)1000000000)
#define NANOS_A_DAY (86400 * NANOS_A_SECOND)

typedef struct {
    int64_t days;  // since 1970-01-01
    int64_t nanos; // since midnight
} Moment;

// Reads a date, a time or both. It also takes a T between them, a time without seconds, and any
// offset, which it takes off. Fails for anything else, infinity included.
bool moment_read(Span text, Moment *moment);
// As a DATE, TIME, TIMESTAMP or INSTANT.
void moment_add(Buffer *out, Wire__Logical logical, Moment moment);

// A finite number of any size. It borrows its text.
typedef struct {
    bool negative;
    Span whole;
    Span fraction;
    int64_t exponent;
    // The powers of ten of its first and last digit that is not 0. For zero, highest < lowest.
    int64_t highest;
    int64_t lowest;
} Numeral;

// Reads an integer, a decimal or a float. Fails for anything else, NaN and infinity included.
bool numeral_read(Span text, Numeral *numeral);
int numeral_digit(const Numeral *numeral, int64_t power);
bool numeral_equal(const Numeral *a, const Numeral *b);

void integer_add(Buffer *out, int64_t number);
// `single` says that the value has four bytes.
void float_add(Buffer *out, double value, bool single);

void bytes_add(Buffer *out, Span bytes);
// Appends the bytes that the text stands for. After a failure, `out` has some of them.
bool bytes_read(Buffer *out, Span text);

// Appends a UUID with hyphens, in lower case. Fails, and appends nothing, for any other text.
bool uuid_read(Buffer *out, Span text);
