// A set of byte strings that numbers them in the order of their arrival. It borrows the bytes.
#pragma once

#include "common/buffer.h"
#include "common/memory.h"

#define KEYSET_ABSENT SIZE_MAX

// A zeroed KeySet is empty.
typedef struct {
    Span *keys; // by number
    size_t count;
    struct KeySlot *slots;
    size_t slot_count;
} KeySet;

#define SCOPED_KEYSET(name) SCOPED(keyset_free) KeySet name = {0}

// Returns the key's number, which is the count before the call if the key is new. The caller may
// then point keys[number] at a lasting copy.
size_t keyset_add(KeySet *set, Span key);
// The same, but a new key is copied into the arena, with a NUL after it.
size_t keyset_keep(KeySet *set, Arena *arena, Span key);
size_t keyset_find(const KeySet *set, Span key);
void keyset_free(KeySet *set); // leaves it empty and usable
