#include "common/keyset.h"

#include <stdlib.h>
#include <xxhash.h>

// Open addressing with linear probing, at most half full.
struct KeySlot {
    uint32_t hash;
    uint32_t place; // the key's number plus one; 0 in a free slot
};

static uint32_t hash_of(Span key) {
    return (uint32_t)XXH3_64bits(key.data, key.size);
}

static struct KeySlot *slot_for(const KeySet *set, Span key, uint32_t hash) {
    for (size_t i = hash;; i++) {
        struct KeySlot *slot = &set->slots[i & (set->slot_count - 1)];
        if (!slot->place || (slot->hash == hash && span_equal(set->keys[slot->place - 1], key)))
            return slot;
    }
}

static void grow(KeySet *set) {
    size_t count = MAX(2 * set->slot_count, 16);
    struct KeySlot *slots = memory_new(count * sizeof *slots);
    for (size_t old = 0; old < set->slot_count; old++) {
        if (!set->slots[old].place)
            continue;
        size_t i = set->slots[old].hash;
        while (slots[i & (count - 1)].place)
            i++;
        slots[i & (count - 1)] = set->slots[old];
    }
    free(set->slots);
    set->slots = slots;
    set->slot_count = count;
    set->keys = memory_resize(set->keys, count / 2 * sizeof *set->keys);
}

size_t keyset_add(KeySet *set, Span key) {
    if (2 * set->count >= set->slot_count)
        grow(set);
    uint32_t hash = hash_of(key);
    struct KeySlot *slot = slot_for(set, key, hash);
    if (!slot->place) {
        set->keys[set->count++] = key;
        *slot = (struct KeySlot){hash, (uint32_t)set->count};
    }
    return slot->place - 1;
}

size_t keyset_keep(KeySet *set, Arena *arena, Span key) {
    size_t count = set->count;
    size_t number = keyset_add(set, key);
    if (number == count)
        set->keys[number].data = arena_copy(arena, key.data, key.size);
    return number;
}

size_t keyset_find(const KeySet *set, Span key) {
    uint32_t place = set->count ? slot_for(set, key, hash_of(key))->place : 0;
    return place ? place - 1 : KEYSET_ABSENT;
}

void keyset_free(KeySet *set) {
    free(set->keys);
    free(set->slots);
    *set = (KeySet){0};
}
