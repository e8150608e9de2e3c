// Blanks in text that people type or paste: also the no-break space, the zero-width space and the
// byte-order mark.
#pragma once

#include "common/buffer.h"

// The size of the blank that the text starts with, or 0.
size_t blank_size(const char *text);
// The span must lie in a text that ends with a NUL.
Span blanks_trim(Span text);
