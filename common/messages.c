#include "common/messages.h"

#include <ctype.h>
#include <inttypes.h>
#include <string.h>

#define LONGEST_PART 600

void message_add_brief(Buffer *out, const char *text) {
    size_t size = strnlen(text, LONGEST_PART);
    while (size > 0 && ((unsigned char)text[size] & 0xc0) == 0x80)
        size--;
    for (size_t i = 0; i < size; i++) {
        if (!isspace((unsigned char)text[i]))
            buffer_add_char(out, text[i]);
        else if (text[i + 1] && !isspace((unsigned char)text[i + 1]))
            buffer_add_char(out, ' ');
    }
    if (text[size])
        buffer_add_text(out, "...");
}

Error *message_of_format(const char *part, const char *place, int64_t found, int known) {
    return error_hint(error_new(ERROR_OPERATOR,
                                "the %s part of the schema rowcast in %s has format %" PRId64
                                ", and this release knows only format %d",
                                part, place, found, known),
                      "run the release that installed it, or a later one");
}
