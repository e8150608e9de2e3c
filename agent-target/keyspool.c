#include "agent-target/keyspool.h"

#define BATCH (128 * KIB)

Error *keyspool_add(KeySpool *keys, Span key) {
    buffer_add_span(&keys->last, key);
    buffer_add_char(&keys->last, '\n');
    keys->count++;
    if (keys->last.size < BATCH)
        return NULL;
    if (!keys->spool)
        keys->spool = spool_new(keys->folder);
    TRY(spool_add(keys->spool, buffer_span(&keys->last)));
    buffer_cut(&keys->last, 0);
    return NULL;
}

Error *keyspool_read(const KeySpool *keys, KeysReader *reader, void *context) {
    for (size_t i = 0; keys->spool && i < spool_count(keys->spool); i++) {
        SCOPED_ARENA(arena);
        Span batch;
        TRY(spool_read(keys->spool, i, &arena, &batch));
        TRY(reader(context, batch));
    }
    return keys->last.size > 0 ? reader(context, buffer_span(&keys->last)) : NULL;
}

void keyspool_free(KeySpool *keys) {
    spool_free(keys->spool);
    buffer_free(&keys->last);
}
