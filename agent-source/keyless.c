#include "agent-source/keyless.h"

#include "common/clock.h"
#include "common/stop.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

#define PATIENCE (5 * SECOND)
#define PAUSE (5 * MILLISECOND)

struct Keyless {
    pthread_mutex_t lock;
    Buffer names; // each with a NUL after it
    // Versions of the list. It is 0 before the first survey.
    atomic_uint latest;
    atomic_uint announced;
    unsigned added;
    unsigned awaited;
};

Keyless *keyless_new(void) {
    Keyless *keyless = memory_new(sizeof *keyless);
    pthread_mutex_init(&keyless->lock, NULL);
    return keyless;
}

void keyless_free(Keyless *keyless) {
    pthread_mutex_destroy(&keyless->lock);
    buffer_free(&keyless->names);
    free(keyless);
}

void keyless_set(Keyless *keyless, TextList tables) {
    SCOPED_BUFFER(names);
    for (size_t i = 0; i < tables.count; i++)
        buffer_add(&names, tables.items[i], strlen(tables.items[i]) + 1);
    if (keyless->latest > 0 && span_equal(buffer_span(&names), buffer_span(&keyless->names)))
        return;
    pthread_mutex_lock(&keyless->lock);
    buffer_cut(&keyless->names, 0);
    buffer_add_span(&keyless->names, buffer_span(&names));
    keyless->latest++;
    pthread_mutex_unlock(&keyless->lock);
}

void keyless_await_hub(Keyless *keyless) {
    if (keyless->names.size == 0 || keyless->awaited == keyless->latest)
        return;
    keyless->awaited = keyless->latest;
    int64_t end = clock_steady() + PATIENCE;
    while (keyless->announced != keyless->latest && clock_steady() < end && stop_sleep(PAUSE))
        continue;
}

bool keyless_has_news(const Keyless *keyless) {
    return keyless->added != keyless->latest;
}

bool keyless_add(Keyless *keyless, Arena *arena, Datasets *datasets) {
    pthread_mutex_lock(&keyless->lock);
    for (size_t place = 0; place < keyless->names.size;) {
        Wire__Dataset *dataset = wire_new(arena, &wire__dataset__descriptor);
        dataset->table = arena_text(arena, keyless->names.data + place);
        place += strlen(dataset->table) + 1;
        VECTOR_ADD(arena, *datasets, dataset);
    }
    keyless->added = keyless->latest;
    pthread_mutex_unlock(&keyless->lock);
    return keyless->added > 0;
}

void keyless_announced(Keyless *keyless) {
    keyless->announced = keyless->added;
}
