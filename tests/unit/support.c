#include "tests/unit/support.h"

#include <stdio.h>
#include <string.h>

Arena *test_arena(void) {
    static Arena arena;
    return &arena;
}

const char *error_text(Error *error) {
    static const char *const classes[] = {"retry", "row", "operator", "usage", "bug", "stopped"};
    if (!error)
        return "";
    const char *text = arena_format(test_arena(), "%s: %s; hint: %s", classes[error->class],
                                    error->message, error->hint ? error->hint : "none");
    error_free(error);
    return text;
}

const char *span_text(Span span) {
    return arena_copy(test_arena(), span.data, span.size);
}

void write_file(const char *path, Span content) {
    FILE *file = fopen(path, "wbe");
    ck_assert_ptr_nonnull(file);
    ck_assert_uint_eq(fwrite(content.data, 1, content.size, file), content.size);
    ck_assert_int_eq(fclose(file), 0);
}

const char *read_file(const char *path) {
    const size_t largest = 64 * KIB;
    char *text = arena_array(test_arena(), largest + 1, 1);
    FILE *file = fopen(path, "rbe");
    ck_assert_ptr_nonnull(file);
    ck_assert_uint_lt(fread(text, 1, largest, file), largest);
    ck_assert_int_eq(fclose(file), 0);
    return text;
}

void assert_has(const char *text, const char *part, const char *file, int line) {
    ck_assert_msg(strstr(text, part), "%s:%d: `%s` lacks `%s`", file, line, text, part);
}

// A linear congruential generator, of which only the high bits are used.
size_t dice_below(Dice *dice, size_t limit) {
    dice->state = dice->state * 6364136223846793005U + 1442695040888963407U;
    return (size_t)(dice->state >> 33) % limit;
}

Span dice_bytes(Dice *dice, size_t size) {
    char *bytes = arena_bytes(test_arena(), size);
    for (size_t i = 0; i < size; i++)
        bytes[i] = (char)dice_below(dice, 256);
    return (Span){bytes, size};
}

const char *dice_text(Dice *dice, const char *alphabet, size_t longest) {
    size_t size = dice_below(dice, longest + 1);
    char *text = arena_array(test_arena(), size + 1, 1);
    for (size_t i = 0; i < size; i++)
        text[i] = alphabet[dice_below(dice, strlen(alphabet))];
    return text;
}
