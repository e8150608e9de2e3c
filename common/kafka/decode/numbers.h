// Numbers, to their canonical text. The functions that add return what is wrong with the value, as
// in "it IS NOT A NUMBER", or NULL; after a fault `out` may have a part of it.
#pragma once

#include "common/wire.h"

#define NUMBER_MOST_DIGITS 150000

// Also takes a whole number that is written as 5.0 or 5e3.
bool number_read_integer(Span text, int64_t *number);
// Whether the text is a number, NaN or an infinity.
bool number_is_text(Span text);

const char *number_add_integer(Buffer *out, Span text, const Wire__Type *type);
const char *number_add_float(Buffer *out, Span text, const Wire__Type *type);
// A type without a size keeps the digits after the point as they are written.
const char *number_add_decimal(Buffer *out, Span text, const Wire__Type *type);
// The bytes are its digits without the point, in two's complement with the highest byte first.
const char *number_add_unscaled(Buffer *out, Span bytes, int64_t scale, const Wire__Type *type);
