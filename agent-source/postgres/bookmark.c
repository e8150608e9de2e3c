#include "agent-source/postgres/bookmark.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#define FORMAT "pg1"
#define WORDS 8

Bookmark bookmark_origin(int64_t history, uint64_t serial) {
    return (Bookmark){history, serial, SNAPSHOT_OF_NOTHING, {.after = SNAPSHOT_OF_NOTHING}};
}

void bookmark_write(const Bookmark *bookmark, Buffer *text) {
    const Witness *witness = &bookmark->witness;
    buffer_format(text, FORMAT " %" PRId64 " %" PRIu64 " %s %" PRIu64 " %s %" PRId64 " %" PRId64,
                  bookmark->history, bookmark->serial, bookmark->snapshot, witness->serial,
                  witness->after, witness->count, witness->latest);
}

bool bookmark_read(Arena *arena, Span text, Bookmark *bookmark) {
    char *rest = arena_copy(arena, text.data, text.size);
    const char *words[WORDS];
    for (size_t i = 0; i < WORDS; i++) {
        words[i] = strsep(&rest, " ");
        if (!words[i])
            return false;
    }
    if (rest || strcmp(words[0], FORMAT) != 0)
        return false;
    *bookmark = (Bookmark){
        .history = strtoll(words[1], NULL, 10),
        .serial = strtoull(words[2], NULL, 10),
        .snapshot = words[3],
        .witness = {strtoull(words[4], NULL, 10), words[5], strtoll(words[6], NULL, 10),
                    strtoll(words[7], NULL, 10)},
    };
    return true;
}
