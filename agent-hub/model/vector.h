// More operations on a VECTOR (common/memory.h).
#pragma once

#include "common/memory.h"

#include <string.h>

// Declares `item` and runs through a vector of pointers, none of them NULL. The vector must not
// change meanwhile.
// NOLINTBEGIN(bugprone-macro-parentheses): `item` is a name to declare.
#define FOR_EACH(item, vector)                                                                     \
    for (__typeof__(*(vector).items) *item##_at = (vector).items, item = NULL;                     \
         item##_at && item##_at < (vector).items + (vector).count && (item = *item##_at);          \
         item##_at++)
// NOLINTEND(bugprone-macro-parentheses)

// Keeps the order of the others.
#define VECTOR_REMOVE(vector, index)                                                               \
    do {                                                                                           \
        (vector).count--;                                                                          \
        memmove((vector).items + (index), (vector).items + (index) + 1,                            \
                ((vector).count - (index)) * sizeof(__typeof__(*(vector).items)));                 \
    } while (0)

static inline bool ids_contain(const uint64_t *ids, size_t count, uint64_t id) {
    for (size_t i = 0; i < count; i++) {
        if (ids[i] == id)
            return true;
    }
    return false;
}
