#include "tests/unit/support.h"

#include <stdalign.h>
#include <string.h>

TEST(allocations_of_any_size_are_aligned_and_apart) {
    Dice dice = {3};
    SCOPED_ARENA(arena);
    VECTOR(Span) originals = {0};
    VECTOR(Span) copies = {0};
    for (size_t i = 0; i < 500; i++) {
        Span bytes = dice_bytes(&dice, dice_below(&dice, i % 50 ? 300 : 200 * KIB));
        VECTOR_ADD(&arena, originals, bytes);
        VECTOR_ADD(&arena, copies, (Span){arena_copy(&arena, bytes.data, bytes.size), bytes.size});
    }
    for (size_t i = 0; i < copies.count; i++) {
        ck_assert_uint_eq((uintptr_t)copies.items[i].data % alignof(max_align_t), 0);
        ck_assert(span_equal(copies.items[i], originals.items[i]));
    }
}

TEST(formatted_text_of_any_length_is_whole) {
    for (int width = 1; width < 600; width++) {
        SCOPED_BUFFER(text);
        buffer_add_char(&text, '<');
        buffer_format(&text, "%*s", width, ">");
        ck_assert(text.size == (size_t)width + 1 && strlen(text.data) == text.size);
        ck_assert(text.data[0] == '<' && text.data[width] == '>');
    }
}
