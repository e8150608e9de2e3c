#include "agent-hub/model/datasets.h"

#include <strings.h>

#define MOST_BYTES MIB

Error *datasets_check(Wire__Dataset *const *items, size_t count) {
    size_t size = 0;
    for (size_t i = 0; i < count; i++)
        size += wire__dataset__get_packed_size(items[i]) + sizeof *items[i];
    if (size <= MOST_BYTES)
        return NULL;
    return error_hint(
        error_new(ERROR_OPERATOR, "the list of datasets and tables without a key exceeds 1 MB"),
        "narrow `tables`, or remove datasets from the agent's config");
}

static uint64_t digest_of(Wire__Dataset *const *items, size_t count) {
    uint64_t digest = 0;
    for (size_t i = 0; i < count; i++)
        digest += wire_digest(&items[i]->base);
    return digest;
}

bool datasets_equal(const Datasets *datasets, Wire__Dataset *const *items, size_t count) {
    return datasets->count == count && datasets->digest == digest_of(items, count);
}

void datasets_set(Datasets *datasets, Wire__Dataset *const *items, size_t count) {
    datasets_free(datasets);
    if (count == 0)
        return;
    Arena *arena = &datasets->arena;
    datasets->items = ARENA_NEW(arena, Wire__Dataset *, count);
    datasets->count = count;
    datasets->digest = digest_of(items, count);
    for (size_t i = 0; i < count; i++) {
        datasets->items[i] = wire_copy(arena, &items[i]->base);
        TableName *name = ARENA_NEW(arena, TableName, 1);
        if (!table_name_read(arena, items[i]->table, name))
            continue;
        if (items[i]->name[0])
            VECTOR_ADD(arena, datasets->tables, name);
        else
            VECTOR_ADD(arena, datasets->keyless, name);
    }
}

void datasets_free(Datasets *datasets) {
    arena_free(&datasets->arena);
    *datasets = (Datasets){0};
}

Wire__Dataset *datasets_find(const Datasets *datasets, const char *name) {
    for (size_t i = 0; i < datasets->count; i++) {
        if (strcasecmp(datasets->items[i]->name, name) == 0)
            return datasets->items[i];
    }
    return NULL;
}

bool table_name_read(Arena *arena, const char *text, TableName *name) {
    Pattern pattern;
    Error *error = pattern_parse(arena, text, &pattern);
    bool sound = !error && pattern.schema.text && !pattern.source.text;
    error_free(error);
    if (sound)
        *name = (TableName){NULL, pattern.schema.text, pattern.table.text};
    return sound;
}
