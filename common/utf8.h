// Checks UTF-8 text, and writes it where only valid text may stand.
#pragma once

#include "common/buffer.h"

// The size of the character that the text starts with, or 0 if it is empty or no UTF-8.
size_t utf8_step(Span text);
// The code point of a character that utf8_step() has measured.
uint32_t utf8_point(Span character);
bool utf8_is_valid(Span text);
// Appends the text with U+FFFD for each byte that is no UTF-8.
void utf8_add_mended(Buffer *out, Span text);

// Appends UTF-8 text as a JSON string.
void json_add_string(Buffer *out, Span text);
