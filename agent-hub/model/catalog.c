#include "agent-hub/model/catalog.h"

#include <stdlib.h>

#define TABLE_OVERHEAD (2 * KIB)

void catalog_free(Catalog *catalog) {
    FOR_EACH (table, catalog->tables)
        arena_free(&table->arena);
    keyset_free(&catalog->ids);
    arena_free(&catalog->arena);
}

Table *catalog_find(const Catalog *catalog, uint64_t id) {
    size_t index = keyset_find(&catalog->ids, id_bytes(&id));
    return index == KEYSET_ABSENT ? NULL : catalog->tables.items[index];
}

static Table *add_table(Catalog *catalog, uint64_t id) {
    Table *table = ARENA_NEW(&catalog->arena, Table, 1);
    table->id = id;
    table->index = keyset_add(&catalog->ids, id_bytes(&table->id));
    VECTOR_ADD(&catalog->arena, catalog->tables, table);
    VECTOR_ADD(&catalog->arena, catalog->order, table);
    return table;
}

size_t catalog_weigh(const Wire__Table *shape) {
    return TABLE_OVERHEAD + wire_weight(&shape->base);
}

Table *catalog_put(Catalog *catalog, const Wire__Table *shape, uint64_t cut) {
    uint64_t digest = wire_digest(&shape->base);
    Table *table = catalog_find(catalog, shape->id);
    if (table && table->digest == digest)
        return NULL;
    if (!table)
        table = add_table(catalog, shape->id);
    else if (strcmp(table->shape->route_column, shape->route_column) != 0)
        table->routed_in = cut;
    arena_free(&table->arena);
    table->shape = wire_copy(&table->arena, &shape->base);
    table->digest = digest;
    catalog->weight -= table->weight;
    table->weight = catalog_weigh(shape);
    catalog->weight += table->weight;
    table->changed_in = cut;
    return table;
}

static int compare_names(const void *left, const void *right) {
    const Wire__Table *a = (*(Table *const *)left)->shape;
    const Wire__Table *b = (*(Table *const *)right)->shape;
    int order = strcmp(a->schema, b->schema);
    order = order ? order : strcmp(a->name, b->name);
    return order ? order : (a->id > b->id) - (a->id < b->id);
}

typedef struct {
    Table *table;
    size_t next_parent;
} Visit;

// Appends `start` to the order, after those of its ancestors that have not been reached yet. A
// cycle is broken where the walk comes back to a table that it has reached.
static void place(Catalog *catalog, Table *start, bool *reached, Visit *path) {
    size_t depth = 0;
    path[depth++] = (Visit){start, 0};
    reached[start->index] = true;
    while (depth > 0) {
        Visit *visit = &path[depth - 1];
        const Wire__Table *shape = visit->table->shape;
        if (visit->next_parent == shape->n_parents) {
            visit->table->rank = catalog->order.count;
            catalog->order.items[catalog->order.count++] = visit->table;
            depth--;
            continue;
        }
        Table *parent = catalog_find(catalog, shape->parents[visit->next_parent++]);
        if (parent && !reached[parent->index]) {
            reached[parent->index] = true;
            path[depth++] = (Visit){parent, 0};
        }
    }
}

void catalog_sort(Catalog *catalog) {
    SCOPED_ARENA(arena);
    size_t count = catalog->tables.count;
    Table **by_name = ARENA_NEW(&arena, Table *, count);
    FOR_EACH (table, catalog->tables)
        by_name[table->index] = table;
    qsort(by_name, count, sizeof(Table *), compare_names);

    bool *reached = ARENA_NEW(&arena, bool, count);
    Visit *path = ARENA_NEW(&arena, Visit, count);
    catalog->order.count = catalog->fed.count = 0;
    for (size_t i = 0; i < count; i++) {
        if (by_name[i]->shape->n_feeds > 0)
            VECTOR_ADD(&catalog->arena, catalog->fed, by_name[i]);
        if (!reached[by_name[i]->index])
            place(catalog, by_name[i], reached, path);
    }
}

const char *table_key_text(Arena *arena, const Table *table) {
    SCOPED_BUFFER(names);
    for (size_t i = 0; i < table->shape->key_columns; i++) {
        buffer_separate(&names, ", ");
        buffer_add_text(&names, table->shape->columns[i]->name);
    }
    return arena_text(arena, buffer_text(&names));
}
