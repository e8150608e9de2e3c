#include "common/utf8.h"

#include <string.h>

uint32_t utf8_point(Span character) {
    uint32_t point = (unsigned char)character.data[0];
    if (character.size > 1)
        point &= 0x7fU >> character.size;
    for (size_t i = 1; i < character.size; i++)
        point = point << 6 | (character.data[i] & 0x3f);
    return point;
}

size_t utf8_step(Span text) {
    static const uint32_t LEAST[] = {0, 0, 0x80, 0x800, 0x10000};
    const unsigned char *bytes = (const unsigned char *)text.data;
    if (text.size == 0 || bytes[0] < 0x80)
        return text.size > 0;
    size_t size = bytes[0] >= 0xf0 ? 4 : bytes[0] >= 0xe0 ? 3 : 2;
    if (bytes[0] < 0xc0 || bytes[0] > 0xf4 || size > text.size)
        return 0;
    for (size_t i = 1; i < size; i++) {
        if ((bytes[i] & 0xc0) != 0x80)
            return 0;
    }
    uint32_t point = utf8_point((Span){text.data, size});
    return point >= LEAST[size] && point <= 0x10ffff && point >> 11 != 0xd800 >> 11 ? size : 0;
}

bool utf8_is_valid(Span text) {
    while (text.size > 0) {
        uint64_t word = UINT64_MAX;
        if (text.size >= sizeof word)
            memcpy(&word, text.data, sizeof word);
        size_t size = word & 0x8080808080808080 ? utf8_step(text) : sizeof word;
        if (size == 0)
            return false;
        text = (Span){text.data + size, text.size - size};
    }
    return true;
}

void utf8_add_mended(Buffer *out, Span text) {
    for (size_t at = 0; at < text.size;) {
        size_t size = utf8_step((Span){text.data + at, text.size - at});
        buffer_add_span(out, size ? (Span){text.data + at, size} : span_of("\xef\xbf\xbd"));
        at += MAX(size, 1);
    }
}

static void add_escape(Buffer *out, char c) {
    static const char PLAIN[] = "\"\\\b\f\n\r\t";
    static const char LETTERS[] = "\"\\bfnrt";
    const char *found = c ? strchr(PLAIN, c) : NULL;
    if (found)
        buffer_add(out, (char[]){'\\', LETTERS[found - PLAIN]}, 2);
    else
        buffer_format(out, "\\u%04x", (unsigned)c);
}

void json_add_string(Buffer *out, Span text) {
    buffer_add_char(out, '"');
    size_t start = 0;
    for (size_t i = 0; i < text.size; i++) {
        char c = text.data[i];
        if ((unsigned char)c >= ' ' && c != '"' && c != '\\')
            continue;
        buffer_add(out, text.data + start, i - start);
        add_escape(out, c);
        start = i + 1;
    }
    buffer_add(out, text.data + start, text.size - start);
    buffer_add_char(out, '"');
}
