#include "agent-source/announced.h"

#include "common/keyset.h"

#include <stdlib.h>
#include <string.h>

typedef struct {
    uint64_t id;
    Buffer shape; // packed; empty unless the hub has the table as published
    uint64_t shape_digest;
    uint64_t sequences_digest;
    const Published *surveyed;
    bool dropped;
} Entry;

struct Announced {
    Arena arena;
    KeySet ids;
    VECTOR(Entry *) entries;
    Arena news_arena;
    VECTOR(News) news;
};

Announced *announced_new(void) {
    return memory_new(sizeof(Announced));
}

static void drop_news(Announced *announced) {
    arena_free(&announced->news_arena);
    memset(&announced->news, 0, sizeof announced->news);
}

static void forget(Announced *announced) {
    for (size_t i = 0; i < announced->entries.count; i++)
        buffer_free(&announced->entries.items[i]->shape);
    drop_news(announced);
    keyset_free(&announced->ids);
    arena_free(&announced->arena);
    memset(&announced->entries, 0, sizeof announced->entries);
}

void announced_free(Announced *announced) {
    forget(announced);
    free(announced);
}

static Entry *find(const Announced *announced, uint64_t id) {
    size_t number = keyset_find(&announced->ids, (Span){(const char *)&id, sizeof id});
    return number == KEYSET_ABSENT ? NULL : announced->entries.items[number];
}

static Entry *find_or_add(Announced *announced, uint64_t id) {
    Entry *entry = find(announced, id);
    if (entry)
        return entry;
    entry = ARENA_NEW(&announced->arena, Entry, 1);
    entry->id = id;
    keyset_add(&announced->ids, (Span){(const char *)&entry->id, sizeof entry->id});
    VECTOR_ADD(&announced->arena, announced->entries, entry);
    return entry;
}

static void note_shape(Entry *entry, const Wire__Table *shape) {
    buffer_free(&entry->shape);
    if (!shape->removed)
        wire_pack(&entry->shape, &shape->base);
    entry->shape_digest = wire_digest(&shape->base);
    entry->sequences_digest = 0;
}

static uint64_t digest_sequences(Wire__SequenceValue **sequences, size_t count) {
    Wire__Event event = WIRE__EVENT__INIT;
    event.sequences = sequences;
    event.n_sequences = count;
    return wire_digest(&event.base);
}

void announced_reset(Announced *announced, const Wire__Head *head, bool repeat) {
    forget(announced);
    for (size_t i = 0; i < head->n_tables; i++) {
        Entry *entry = find_or_add(announced, head->tables[i]->id);
        note_shape(entry, head->tables[i]);
        if (repeat)
            entry->shape_digest = 0;
    }
}

static News news_of(Arena *arena, const Entry *entry) {
    News news = {.table = entry->id};
    const Published *table = entry->surveyed;
    if (!table && entry->shape.size > 0) {
        Wire__Table *shape =
            wire_unpack(arena, &wire__table__descriptor, buffer_span(&entry->shape));
        shape->removed = true;
        shape->dropped = entry->dropped;
        news.shape = shape;
    }
    if (!table || !table->shape)
        return news;
    if (table->shape_digest != entry->shape_digest)
        news.shape = table->shape;
    if (table->sequence_count > 0 &&
        (news.shape ||
         digest_sequences(table->sequences, table->sequence_count) != entry->sequences_digest))
        news.sequences = table;
    return news;
}

void announced_compare(Announced *announced, const Survey *survey) {
    drop_news(announced);
    for (size_t i = 0; i < announced->entries.count; i++) {
        announced->entries.items[i]->surveyed = NULL;
        announced->entries.items[i]->dropped = false;
    }
    for (size_t i = 0; i < survey->dropped.count; i++) {
        Entry *entry = find(announced, survey->dropped.items[i]);
        if (entry)
            entry->dropped = true;
    }
    for (size_t i = 0; i < survey->tables.count; i++) {
        const Published *table = survey->tables.items[i];
        Entry *entry =
            table->shape ? find_or_add(announced, table->id) : find(announced, table->id);
        if (entry)
            entry->surveyed = table;
    }
    for (size_t i = 0; i < announced->entries.count; i++) {
        News news = news_of(&announced->news_arena, announced->entries.items[i]);
        if (news.shape || news.sequences)
            VECTOR_ADD(&announced->news_arena, announced->news, news);
    }
}

const News *announced_news(const Announced *announced, size_t *count) {
    *count = announced->news.count;
    return announced->news.items;
}

const Published *announced_find(const Announced *announced, uint64_t table) {
    const Entry *entry = find(announced, table);
    return entry && entry->surveyed && entry->surveyed->shape ? entry->surveyed : NULL;
}

void announced_advance(Announced *announced, const Wire__Cut *cut) {
    for (size_t i = 0; i < cut->n_events; i++) {
        const Wire__Event *event = cut->events[i];
        Entry *entry = find_or_add(announced, event->table);
        if (event->shape)
            note_shape(entry, event->shape);
        if (event->n_sequences > 0)
            entry->sequences_digest = digest_sequences(event->sequences, event->n_sequences);
    }
    drop_news(announced);
}
