#include "common/blanks.h"

#include <ctype.h>
#include <string.h>

size_t blank_size(const char *text) {
    if (isspace((unsigned char)*text))
        return 1;
    if (strncmp(text, "\xc2\xa0", 2) == 0)
        return 2;
    return strncmp(text, "\xef\xbb\xbf", 3) == 0 || strncmp(text, "\xe2\x80\x8b", 3) == 0 ? 3 : 0;
}

Span blanks_trim(Span text) {
    Span trimmed = {text.data, 0};
    for (const char *c = text.data; c < text.data + text.size;) {
        size_t blank = blank_size(c);
        if (!blank && trimmed.size == 0)
            trimmed.data = c;
        c += blank ? blank : 1;
        if (!blank)
            trimmed.size = (size_t)(c - trimmed.data);
    }
    return trimmed;
}
