// The tables of a stream, as of its head. A removed table stays, flagged in its shape.
#pragma once

#include "agent-hub/model/vector.h"
#include "common/keyset.h"
#include "common/wire.h"

typedef struct {
    uint64_t id;
    size_t index; // counts the catalog's tables in the order of their arrival
    size_t rank;  // its place in Catalog.order
    Arena arena;
    Wire__Table *shape;
    uint64_t digest;
    size_t weight;
    uint64_t changed_in; // the cut that brought this shape
    uint64_t routed_in;  // the cut since which it has had this routing column, or none
    uint64_t next_scan;  // the id under which its next scan is ordered, or 0
    bool withheld;       // its source waits for its inputs; not stored
} Table;

// Zeroed, it is empty.
typedef struct {
    Arena arena;
    KeySet ids;
    VECTOR(Table *) tables; // by index
    VECTOR(Table *) order;  // parents first
    VECTOR(Table *) fed;    // those with feeds
    size_t weight;
} Catalog;

// An id as the key of a KeySet.
static inline Span id_bytes(const uint64_t *id) {
    return (Span){(const char *)id, sizeof *id};
}

void catalog_free(Catalog *catalog);
Table *catalog_find(const Catalog *catalog, uint64_t id);
// About the memory that a table of this shape takes.
size_t catalog_weigh(const Wire__Table *shape);
// Returns the table if the shape is news, else NULL. Call catalog_sort() after the last one.
Table *catalog_put(Catalog *catalog, const Wire__Table *shape, uint64_t cut);
void catalog_sort(Catalog *catalog);

// The names of its key columns, with commas.
const char *table_key_text(Arena *arena, const Table *table);
