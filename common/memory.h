// Allocation. Running out of memory ends the program, which is safe at any moment.
#pragma once

#include "common/base.h"

// Keeps some freed memory for reuse. Fetching fresh pages for each chunk was a quarter of a load.
void memory_keep_freed(void);

void *memory_new(size_t size); // zeroed
void *memory_resize(void *block, size_t size);
char *memory_text(const char *text);

// Holds many allocations that end together. A zeroed Arena is empty.
typedef struct {
    struct ArenaBlock *blocks;
} Arena;

#define SCOPED_ARENA(name) SCOPED(arena_free) Arena name = {0}
#define ARENA_NEW(arena, type, count) ((type *)arena_array(arena, count, sizeof(type)))

void *arena_array(Arena *arena, size_t count, size_t size);    // zeroed
void *arena_bytes(Arena *arena, size_t size);                  // not zeroed
char *arena_copy(Arena *arena, const void *data, size_t size); // with a NUL after it
char *arena_text(Arena *arena, const char *text);
char *arena_format(Arena *arena, const char *format, ...) PRINTF_LIKE(2, 3);
void arena_free(Arena *arena); // leaves it empty and usable

// An array that grows inside an arena. A zeroed one is empty.
#define VECTOR(type)                                                                               \
    struct {                                                                                       \
        type *items;                                                                               \
        size_t count;                                                                              \
        size_t capacity;                                                                           \
    }

#define VECTOR_ADD(arena, vector, ...)                                                             \
    do {                                                                                           \
        (vector).items = arena_grow(arena, (vector).items, (vector).count, &(vector).capacity,     \
                                    sizeof(__typeof__(*(vector).items)));                          \
        (vector).items[(vector).count] = (__VA_ARGS__);                                            \
        (vector).count++;                                                                          \
    } while (0)

void *arena_grow(Arena *arena, void *items, size_t count, size_t *capacity, size_t size);
