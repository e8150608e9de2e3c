#include "agent-target/amendment.h"

#define MOST_ROWS 5000
#define LARGEST_KEYS MIB

bool amendment_is_large(const Amendment *amendment) {
    return amendment->rows > MOST_ROWS || amendment->size > LARGEST_KEYS;
}

static bool has_room(Amendment *amendment, Span key) {
    amendment->rows++;
    amendment->size += key.size;
    return !amendment_is_large(amendment);
}

void amendment_add_parked(Amendment *amendment, Table *table, uint64_t round, const ParkedRow *rows,
                          size_t count) {
    for (size_t i = 0; i < count; i++) {
        if (!has_room(amendment, rows[i].key))
            return;
    }
    amendment->round = round;
    for (size_t i = 0; i < amendment->refusing.count; i++) {
        if (amendment->refusing.items[i] == table)
            return;
    }
    VECTOR_ADD(&amendment->arena, amendment->refusing, table);
}

void amendment_add_released(Amendment *amendment, const Table *table, Rows keys) {
    Arena *arena = &amendment->arena;
    for (size_t i = 0; i < keys.count && has_room(amendment, keys.items[i]); i++) {
        Span key = keys.items[i];
        Wire__ParkedRow *row = wire_new(arena, &wire__parked_row__descriptor);
        row->table = table->id;
        row->key = wire_bytes((Span){arena_copy(arena, key.data, key.size), key.size});
        VECTOR_ADD(arena, amendment->released, row);
    }
}

void amendment_free(Amendment *amendment) {
    arena_free(&amendment->arena);
    *amendment = (Amendment){0};
}
