#include "agent-source/tables/facts.h"

#include "common/rows.h"

#include <stdlib.h>
#include <string.h>

static void set(Facts *facts, Span name, const char *value) {
    size_t place = keyset_keep(&facts->names, &facts->arena, name);
    if (place == facts->values.count)
        VECTOR_ADD(&facts->arena, facts->values, NULL);
    facts->values.items[place] = arena_text(&facts->arena, value);
}

static Span name_of(Buffer *room, const char *kind, uint32_t number) {
    buffer_format(room, "%s %u", kind, number);
    return buffer_span(room);
}

void facts_set(Facts *facts, const char *kind, uint32_t number, const char *value) {
    SCOPED_BUFFER(name);
    set(facts, name_of(&name, kind, number), value);
}

const char *facts_get(const Facts *facts, const char *kind, uint32_t number) {
    SCOPED_BUFFER(name);
    size_t place = keyset_find(&facts->names, name_of(&name, kind, number));
    return place == KEYSET_ABSENT ? NULL : facts->values.items[place];
}

bool facts_say(const Facts *facts, const char *kind, uint32_t number, const char *value) {
    const char *known = facts_get(facts, kind, number);
    return known && strcmp(known, value) == 0;
}

bool facts_differ(const Facts *before, const Facts *after, const char *kind, uint32_t number) {
    const char *now = facts_get(after, kind, number);
    return now ? !facts_say(before, kind, number, now) : facts_get(before, kind, number) != NULL;
}

const char *facts_next(const Facts *facts, const char *kind, size_t *place, uint32_t *number) {
    size_t size = strlen(kind);
    while (*place < facts->values.count) {
        const char *name = facts->names.keys[(*place)++].data;
        if (strncmp(name, kind, size) == 0 && name[size] == ' ') {
            *number = (uint32_t)strtoul(name + size, NULL, 10);
            return facts->values.items[*place - 1];
        }
    }
    return NULL;
}

void facts_read(Facts *facts, const char *text) {
    Span rest = span_of(text);
    for (Span row, name; rows_next(&rest, &row) && row_next_field(&row, &name);) {
        SCOPED_BUFFER(value);
        field_decode(&value, row);
        set(facts, name, buffer_text(&value));
    }
}

void facts_write(const Facts *facts, Buffer *text) {
    for (size_t i = 0; i < facts->values.count; i++) {
        buffer_format(text, "%s\t", facts->names.keys[i].data);
        field_encode(text, span_of(facts->values.items[i]));
        buffer_add_char(text, '\n');
    }
}

void facts_free(Facts *facts) {
    keyset_free(&facts->names);
    arena_free(&facts->arena);
    *facts = (Facts){0};
}
