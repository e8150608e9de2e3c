// Sorts the rows of one cut into chunks by their labels, and spools the chunks.
#pragma once

#include "common/wire.h"

typedef struct Packer Packer;

typedef struct {
    uint64_t table;
    Wire__Chunk__Kind kind;
    uint64_t scan;
    Span route;
    bool moved;
    Span moved_to;
} Label;

// What is known of a closed chunk without reading it back.
typedef struct {
    uint64_t table;
    Wire__Chunk__Kind kind;
} Heading;

// Called after each chunk is closed. It must not wait.
typedef void PackerListener(void *context, const Packer *packer);

// `folder` is the spool's.
Packer *packer_new(const char *folder, PackerListener *listener, void *context);
void packer_free(Packer *packer);
// Drops everything, for the next cut.
void packer_clear(Packer *packer);

// `row` has no newline.
MUST_CHECK Error *packer_add(Packer *packer, const Label *label, Span row);
// Closes the chunks that are open.
MUST_CHECK Error *packer_flush(Packer *packer);

// These see the closed chunks, in the order of their closing.
size_t packer_size(const Packer *packer); // in bytes
size_t packer_count(const Packer *packer);
Heading packer_heading(const Packer *packer, size_t number);
MUST_CHECK Error *packer_chunk(const Packer *packer, size_t number, Arena *arena,
                               Wire__Chunk **chunk);
MUST_CHECK Error *packer_open(const Packer *packer, const Wire__Chunk *chunk, Arena *arena,
                              Span *text);
