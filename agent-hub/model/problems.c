#include "agent-hub/model/problems.h"

#include <string.h>

#define MOST_PROBLEMS 1000

static char *shortened(Arena *arena, const char *text) {
    return arena_copy(arena, text, strnlen(text, LONGEST_PROBLEM));
}

void problems_set(Problems *problems, Wire__Problem *const *items, size_t count) {
    problems_free(problems);
    if (count == 0)
        return;
    Arena *arena = &problems->arena;
    problems->count = MIN(count, MOST_PROBLEMS);
    problems->items = ARENA_NEW(arena, Wire__Problem *, problems->count);
    for (size_t i = 0; i < problems->count; i++) {
        Wire__Problem *copy = wire_new(arena, &wire__problem__descriptor);
        copy->class_ = items[i]->class_;
        copy->message = shortened(arena, items[i]->message);
        copy->hint = shortened(arena, items[i]->hint);
        copy->table = shortened(arena, items[i]->table);
        problems->items[i] = copy;
    }
}

void problems_free(Problems *problems) {
    arena_free(&problems->arena);
    *problems = (Problems){0};
}
