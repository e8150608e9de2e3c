#include "common/sqlserver/encoding.h"

#include "common/sqlserver/types.h"
#include "common/utf8.h"

#include <errno.h>
#include <iconv.h>
#include <stdio.h>

static void add_unit(Buffer *out, uint32_t unit) {
    buffer_add(out, (char[]){(char)(unit & 0xff), (char)(unit >> 8)}, 2);
}

static void add_utf16(Buffer *out, Span character) {
    uint32_t point = utf8_point(character);
    if (point > 0xffff)
        add_unit(out, 0xd800 | (point - 0x10000) >> 10);
    add_unit(out, point > 0xffff ? 0xdc00 | (point & 0x3ff) : point);
}

static bool encode_unicode(Buffer *out, bool utf16, Span text, size_t limit, size_t *taken) {
    for (*taken = 0; *taken < text.size;) {
        Span character = {text.data + *taken, text.size - *taken};
        character.size = utf8_step(character);
        size_t bytes = !utf16 ? character.size : character.size == 4 ? 4 : 2;
        if (character.size == 0 || bytes > limit)
            return character.size > 0;
        if (utf16)
            add_utf16(out, character);
        else
            buffer_add_span(out, character);
        limit -= bytes;
        *taken += character.size;
    }
    return true;
}

static bool convert(Buffer *out, const char *to, const char *from, Span text, size_t limit,
                    size_t *taken) {
    iconv_t converter = iconv_open(to, from);
    if (converter == (iconv_t)-1) // NOLINT(performance-no-int-to-ptr)
        return false;
    size_t room = MIN(limit, 3 * text.size);
    char *place = buffer_extend(out, room);
    char *input = (char *)text.data;
    bool sound =
        iconv(converter, &input, &text.size, &place, &room) != (size_t)-1 || errno == E2BIG;
    iconv(converter, NULL, NULL, &place, &room);
    iconv_close(converter);
    buffer_cut(out, out->size - room);
    *taken = (size_t)(input - text.data);
    return sound;
}

static bool is_ascii(Span text) {
    unsigned char all = 0;
    for (size_t i = 0; i < text.size; i++)
        all |= (unsigned char)text.data[i];
    return all < 0x80;
}

bool ms_encode(Buffer *out, uint32_t code_page, Span text, size_t limit, size_t *taken) {
    if (code_page == 0 || code_page == MS_UTF8 || is_ascii(text))
        return encode_unicode(out, code_page == 0, text, limit, taken);
    char name[16];
    (void)snprintf(name, sizeof name, "CP%u", code_page);
    // iconv drops some characters, and puts look-alikes for others, without a word.
    SCOPED_BUFFER(back);
    size_t start = out->size;
    size_t read = 0;
    return convert(out, name, "UTF-8", text, limit, taken) &&
           convert(&back, "UTF-8", name, (Span){out->data + start, out->size - start}, SIZE_MAX,
                   &read) &&
           span_equal(buffer_span(&back), (Span){text.data, *taken});
}
