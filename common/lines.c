#include "common/lines.h"

Error *lines_add(void *context, Span line) {
    Lines *lines = context;
    buffer_add_span(&lines->text, line);
    buffer_add_char(&lines->text, '\n');
    return lines->text.size < lines->size ? NULL : lines_flush(lines);
}

Error *lines_flush(Lines *lines) {
    if (lines->text.size > 0)
        TRY(lines->reader(lines->context, buffer_span(&lines->text)));
    buffer_cut(&lines->text, 0);
    return NULL;
}

void lines_free(Lines *lines) {
    buffer_free(&lines->text);
}
