// The datasets that an agent has announced, and a source's tables without a key.
#pragma once

#include "common/names.h"
#include "common/wire.h"

// Zeroed, it is empty.
typedef struct {
    Arena arena;
    Wire__Dataset **items;
    size_t count;
    uint64_t digest;
    // These names have no source.
    VECTOR(TableName *) keyless;
    VECTOR(TableName *) tables; // those that the others name
} Datasets;

MUST_CHECK Error *datasets_check(Wire__Dataset *const *items, size_t count);
bool datasets_equal(const Datasets *datasets, Wire__Dataset *const *items, size_t count);
void datasets_set(Datasets *datasets, Wire__Dataset *const *items, size_t count);
void datasets_free(Datasets *datasets);
// NULL if there is none of that name, in any letter case.
Wire__Dataset *datasets_find(const Datasets *datasets, const char *name);

// Reads a schema.table that an agent sent. Returns false if it is not one.
bool table_name_read(Arena *arena, const char *text, TableName *name);
