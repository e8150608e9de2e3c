#include "agent-source/packer.h"

#include "common/chunk.h"
#include "common/keyset.h"
#include "common/spool.h"

#include <stdlib.h>
#include <string.h>

// All chunks are closed when the open ones together reach this size.
#define MOST_OPEN MIB
#define OPEN_OVERHEAD 512

typedef struct {
    Label label;
    Buffer text;
    uint32_t rows;
} OpenChunk;

struct Packer {
    Spool *spool;
    ChunkCodec *codec;
    PackerListener *listener;
    void *context;
    Arena arena;
    KeySet labels;
    VECTOR(OpenChunk *) open;
    OpenChunk *latest;
    size_t open_size;
    size_t closed_size;
    Buffer headings; // one for each closed chunk
};

Packer *packer_new(const char *folder, PackerListener *listener, void *context) {
    Packer *packer = memory_new(sizeof *packer);
    packer->spool = spool_new(folder);
    packer->codec = chunk_codec_new();
    packer->listener = listener;
    packer->context = context;
    return packer;
}

static void drop_open(Packer *packer) {
    for (size_t i = 0; i < packer->open.count; i++)
        buffer_free(&packer->open.items[i]->text);
    keyset_free(&packer->labels);
    arena_free(&packer->arena);
    memset(&packer->open, 0, sizeof packer->open);
    packer->latest = NULL;
    packer->open_size = 0;
}

void packer_clear(Packer *packer) {
    drop_open(packer);
    spool_clear(packer->spool);
    packer->closed_size = 0;
    buffer_free(&packer->headings);
}

void packer_free(Packer *packer) {
    drop_open(packer);
    spool_free(packer->spool);
    chunk_codec_free(packer->codec);
    buffer_free(&packer->headings);
    free(packer);
}

static bool same_label(const Label *a, const Label *b) {
    return a->table == b->table && a->kind == b->kind && a->scan == b->scan &&
           a->moved == b->moved && span_equal(a->route, b->route) &&
           span_equal(a->moved_to, b->moved_to);
}

static Span keep(Packer *packer, Span span) {
    return (Span){arena_copy(&packer->arena, span.data, span.size), span.size};
}

static OpenChunk *chunk_for(Packer *packer, const Label *label) {
    if (packer->latest && same_label(&packer->latest->label, label))
        return packer->latest;
    SCOPED_BUFFER(name);
    uint64_t numbers[] = {label->table, label->kind, label->scan, label->moved, label->route.size};
    buffer_add(&name, numbers, sizeof numbers);
    buffer_add_span(&name, label->route);
    buffer_add_span(&name, label->moved_to);
    size_t number = keyset_add(&packer->labels, buffer_span(&name));
    if (number == packer->open.count) {
        packer->labels.keys[number] = keep(packer, buffer_span(&name));
        OpenChunk *open = ARENA_NEW(&packer->arena, OpenChunk, 1);
        open->label = *label;
        open->label.route = keep(packer, label->route);
        open->label.moved_to = keep(packer, label->moved_to);
        VECTOR_ADD(&packer->arena, packer->open, open);
        packer->open_size += OPEN_OVERHEAD + 2 * name.size;
    }
    return packer->latest = packer->open.items[number];
}

static Error *close_chunk(Packer *packer, OpenChunk *open) {
    if (open->rows == 0)
        return NULL;
    Wire__Chunk chunk = WIRE__CHUNK__INIT;
    chunk.table = open->label.table;
    chunk.kind = open->label.kind;
    chunk.scan = open->label.scan;
    chunk.route = wire_bytes(open->label.route);
    chunk.moved = open->label.moved;
    chunk.moved_to = wire_bytes(open->label.moved_to);
    chunk.rows = open->rows;
    SCOPED_ARENA(arena);
    chunk_seal(packer->codec, &arena, &chunk, buffer_span(&open->text));
    packer->open_size -= open->text.size;
    open->rows = 0;
    buffer_free(&open->text);
    SCOPED_BUFFER(packed);
    wire_pack(&packed, &chunk.base);
    TRY(spool_add(packer->spool, buffer_span(&packed)));
    packer->closed_size += packed.size;
    buffer_add(&packer->headings, &(Heading){chunk.table, chunk.kind}, sizeof(Heading));
    packer->listener(packer->context, packer);
    return NULL;
}

Error *packer_flush(Packer *packer) {
    for (size_t i = 0; i < packer->open.count; i++)
        TRY(close_chunk(packer, packer->open.items[i]));
    drop_open(packer);
    return NULL;
}

Error *packer_add(Packer *packer, const Label *label, Span row) {
    OpenChunk *open = chunk_for(packer, label);
    char *line = buffer_extend(&open->text, row.size + 1);
    memcpy(line, row.data, row.size);
    line[row.size] = '\n';
    open->rows++;
    packer->open_size += row.size + 1;
    if (open->text.size >= CHUNK_SIZE)
        TRY(close_chunk(packer, open));
    return packer->open_size >= MOST_OPEN ? packer_flush(packer) : NULL;
}

size_t packer_size(const Packer *packer) {
    return packer->closed_size;
}

size_t packer_count(const Packer *packer) {
    return spool_count(packer->spool);
}

Heading packer_heading(const Packer *packer, size_t number) {
    return ((const Heading *)(const void *)packer->headings.data)[number];
}

Error *packer_chunk(const Packer *packer, size_t number, Arena *arena, Wire__Chunk **chunk) {
    SCOPED_ARENA(scratch);
    Span packed = {0};
    TRY(spool_read(packer->spool, number, &scratch, &packed));
    *chunk = wire_unpack(arena, &wire__chunk__descriptor, packed);
    return *chunk ? NULL : error_new(ERROR_BUG, "a spooled chunk is malformed");
}

Error *packer_open(const Packer *packer, const Wire__Chunk *chunk, Arena *arena, Span *text) {
    return chunk_open(packer->codec, arena, chunk, text);
}
