#include "common/names.h"

#include "common/blanks.h"
#include "common/utf8.h"

#include <ctype.h>
#include <locale.h>
#include <pthread.h>
#include <string.h>
#include <wctype.h>

#define LONGEST_COMPARED 128
#define STRAY_BYTE 0xdc00 // plus a byte that is no UTF-8; no character has such a code

static const char *trimmed(Arena *arena, const char *start, const char *end) {
    Span text = blanks_trim((Span){start, (size_t)(end - start)});
    return arena_copy(arena, text.data, text.size);
}

// The first `wanted` outside double quotes, or the end of the text.
static const char *find_unquoted(const char *text, char wanted) {
    for (bool quoted = false; *text && (quoted || *text != wanted); text++)
        quoted = quoted != (*text == '"');
    return text;
}

TextList names_split(Arena *arena, const char *text) {
    TextList list = {0};
    while (*text) {
        const char *end = find_unquoted(text, ',');
        const char *item = trimmed(arena, text, end);
        if (item[0])
            VECTOR_ADD(arena, list, item);
        text = *end ? end + 1 : end;
    }
    return list;
}

static Error *malformed(const char *text) {
    return error_hint(error_new(ERROR_USAGE, "\"%s\" is not a well-formed name", text),
                      "write [source:]schema.table, and put a part that holds any of . : , * ? in "
                      "double quotes, doubling the quotes inside it");
}

Error *name_part_parse(Arena *arena, const char *text, NamePart *part) {
    text = trimmed(arena, text, text + strlen(text));
    *part = (NamePart){text, text[0] == '"'};
    if (!part->quoted)
        return text[0] && !strchr(text, '"') ? NULL : malformed(text);
    char *name = arena_text(arena, text);
    size_t size = 0;
    const char *c = text + 1;
    for (; *c && (*c != '"' || c[1] == '"'); c += *c == '"' ? 2 : 1)
        name[size++] = *c;
    name[size] = '\0';
    part->text = name;
    return size > 0 && *c && !c[1] ? NULL : malformed(text);
}

static locale_t unicode;

static void open_unicode(void) {
    unicode = newlocale(LC_CTYPE_MASK, "C.UTF-8", (locale_t)0);
}

// Takes one UTF-8 character off the text, in lower case.
static wint_t next_folded(const char **text) {
    const unsigned char *bytes = (const unsigned char *)*text;
    size_t size = utf8_step((Span){*text, strnlen(*text, 4)});
    *text += MAX(size, 1);
    if (size == 0)
        return STRAY_BYTE | bytes[0];
    wint_t code = utf8_point((Span){(const char *)bytes, size});
    if (code < 0x80)
        return (wint_t)tolower((int)code);
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, open_unicode);
    return unicode ? towlower_l(code, unicode) : code;
}

static void add_character(Buffer *out, wint_t code) {
    static const unsigned char leads[] = {0x00, 0xc0, 0xe0, 0xf0};
    bool stray = code >> 8 == STRAY_BYTE >> 8;
    int more = stray ? 0 : (code >= 0x80) + (code >= 0x800) + (code >= 0x10000);
    buffer_add_char(out, (char)(leads[more] | code >> 6 * more));
    while (more-- > 0)
        buffer_add_char(out, (char)(0x80 | (code >> 6 * more & 0x3f)));
}

const char *name_fold(Arena *arena, const char *name, bool upper) {
    SCOPED_BUFFER(folded);
    while (*name) {
        wint_t code = next_folded(&name);
        if (upper && code < 0x80)
            code = (wint_t)toupper((int)code);
        else if (upper && unicode)
            code = towupper_l(code, unicode);
        add_character(&folded, code);
    }
    return arena_text(arena, buffer_text(&folded));
}

static bool glob_matches(const char *glob, const char *name) {
    const char *after_star = NULL;
    const char *resume = NULL;
    while (*name) {
        if (*glob == '*') {
            after_star = ++glob;
            resume = name;
            continue;
        }
        wint_t wanted = *glob ? next_folded(&glob) : 0;
        wint_t found = next_folded(&name);
        if (wanted == '?' || wanted == found)
            continue;
        if (!after_star)
            return false;
        next_folded(&resume);
        glob = after_star;
        name = resume;
    }
    return glob[strspn(glob, "*")] == '\0';
}

bool name_part_matches(NamePart part, const char *name) {
    if (!part.text || !name)
        return true;
    return part.quoted ? strcmp(part.text, name) == 0 : glob_matches(part.text, name);
}

bool name_part_is_wild(NamePart part) {
    return !part.text || (!part.quoted && strpbrk(part.text, "*?"));
}

// Reads the part before `mark`, if there is such a mark, and moves past it.
static Error *take_part(Arena *arena, const char **text, char mark, NamePart *part) {
    const char *end = find_unquoted(*text, mark);
    if (!*end)
        return NULL;
    const char *start = *text;
    *text = end + 1;
    return name_part_parse(arena, trimmed(arena, start, end), part);
}

static Error *take_parts(Arena *arena, const char *text, Pattern *pattern) {
    TRY(take_part(arena, &text, ':', &pattern->source));
    TRY(take_part(arena, &text, '.', &pattern->schema));
    if (*find_unquoted(text, '.') || *find_unquoted(text, ':'))
        return malformed(text);
    return name_part_parse(arena, text, &pattern->table);
}

Error *pattern_parse(Arena *arena, const char *text, Pattern *pattern) {
    *pattern = (Pattern){.text = arena_text(arena, text)};
    Error *error = take_parts(arena, text, pattern);
    if (!error)
        return NULL;
    error_free(error);
    return malformed(text);
}

Error *pattern_check_one_table(const Pattern *pattern, const char *text) {
    if (pattern && !pattern->source.text && pattern->schema.text &&
        !name_part_is_wild(pattern->schema) && !name_part_is_wild(pattern->table))
        return NULL;
    return error_hint(error_new(ERROR_USAGE, "\"%s\" is not the name of one table", text),
                      "write schema.table, such as public.client");
}

bool pattern_matches(const Pattern *pattern, TableName name) {
    return name_part_matches(pattern->table, name.table) &&
           name_part_matches(pattern->schema, name.schema) &&
           name_part_matches(pattern->source, name.source);
}

// From 0 to 255: an exact name, then a pattern by the number of its fixed characters.
static int part_specificity(NamePart part) {
    if (!name_part_is_wild(part))
        return part.quoted ? 255 : 254;
    int fixed = 0;
    for (const char *c = part.text ? part.text : ""; *c; c++)
        fixed += *c != '*';
    return MIN(fixed, 253);
}

int pattern_specificity(const Pattern *pattern) {
    return (part_specificity(pattern->table) * 256 + part_specificity(pattern->schema)) * 256 +
           part_specificity(pattern->source);
}

static void add_part(Buffer *out, const char *name) {
    size_t size = strlen(name);
    if (size > 0 && !strpbrk(name, "\".:,*?") && blanks_trim(span_of(name)).size == size) {
        buffer_add_text(out, name);
        return;
    }
    buffer_add_char(out, '"');
    for (const char *c = name; *c; c++)
        buffer_add(out, *c == '"' ? "\"\"" : c, *c == '"' ? 2 : 1);
    buffer_add_char(out, '"');
}

const char *table_name_text(Arena *arena, TableName name) {
    SCOPED_BUFFER(text);
    if (name.source) {
        add_part(&text, name.source);
        buffer_add_char(&text, ':');
    }
    if (name.schema && name.schema[0]) {
        add_part(&text, name.schema);
        buffer_add_char(&text, '.');
    }
    add_part(&text, name.table);
    return arena_text(arena, buffer_text(&text));
}

static bool same_letter(char a, char b) {
    return tolower((unsigned char)a) == tolower((unsigned char)b);
}

// Edit distance, in which swapping two neighbours counts as one slip.
static size_t distance(const char *a, const char *b) {
    size_t a_size = strnlen(a, LONGEST_COMPARED);
    size_t b_size = strnlen(b, LONGEST_COMPARED);
    size_t rows[3][LONGEST_COMPARED + 1] = {{0}};
    for (size_t i = 0; i <= a_size; i++) {
        size_t *row = rows[i % 3];
        const size_t *last = rows[(i + 2) % 3];
        row[0] = i;
        for (size_t j = 1; j <= b_size; j++) {
            row[j] = row[j - 1] + 1;
            if (i > 0)
                row[j] =
                    MIN(row[j], MIN(last[j] + 1, last[j - 1] + !same_letter(a[i - 1], b[j - 1])));
            if (i > 1 && j > 1 && same_letter(a[i - 1], b[j - 2]) &&
                same_letter(a[i - 2], b[j - 1]))
                row[j] = MIN(row[j], rows[(i + 1) % 3][j - 2] + 1);
        }
    }
    return rows[a_size % 3][b_size];
}

bool names_have(TextList names, const char *name) {
    for (size_t i = 0; i < names.count; i++) {
        if (strcmp(names.items[i], name) == 0)
            return true;
    }
    return false;
}

size_t names_find(const char *wanted, const char *const *names, size_t count) {
    SCOPED_ARENA(arena);
    const char *folded = name_fold(&arena, wanted, false);
    size_t found = count;
    size_t matches = 0;
    for (size_t i = 0; i < count; i++) {
        if (strcmp(wanted, names[i]) == 0)
            return i;
        if (strcmp(folded, name_fold(&arena, names[i], false)) == 0) {
            found = i;
            matches++;
        }
    }
    return matches == 1 ? found : count;
}

const char *names_nearest(const char *wrong, const char *const *candidates, size_t count) {
    size_t size = strlen(wrong);
    size_t limit = size / 3 + 2;
    const char *nearest = NULL;
    for (size_t i = 0; i < count; i++) {
        size_t slips = distance(wrong, candidates[i]);
        if (size >= 4 && strcasestr(candidates[i], wrong))
            slips = MIN(slips, size / 3 + 1);
        if (slips < limit) {
            limit = slips;
            nearest = candidates[i];
        }
    }
    return nearest;
}

Error *names_suggest(Error *error, const char *wrong, const char *const *candidates, size_t count) {
    const char *nearest = names_nearest(wrong, candidates, count);
    return nearest ? error_hint(error, "did you mean %s?", nearest) : error;
}
