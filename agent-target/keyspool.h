// Any number of keys, read back as row text in batches of a bounded size.
#pragma once

#include "common/spool.h"

// Starts zeroed, but for the folder, which is as for spool_new().
typedef struct {
    const char *folder;
    uint64_t count;
    Spool *spool;
    Buffer last; // the batch that is not full yet
} KeySpool;

typedef Error *KeysReader(void *context, Span keys);

MUST_CHECK Error *keyspool_add(KeySpool *keys, Span key);
MUST_CHECK Error *keyspool_read(const KeySpool *keys, KeysReader *reader, void *context);
void keyspool_free(KeySpool *keys);
