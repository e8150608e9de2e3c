#include "agent-source/derived/holdings.h"

#include "common/rows.h"

#include <inttypes.h>
#include <xxhash.h>

Holdings holdings_of(Arena *arena, uint64_t table, const Span *keys, size_t count, Span route) {
    const char **digests = ARENA_NEW(arena, const char *, count);
    for (size_t i = 0; i < count; i++) {
        XXH128_hash_t hash = XXH3_128bits(keys[i].data, keys[i].size);
        digests[i] = arena_format(arena, "%016" PRIx64 "%016" PRIx64, hash.high64, hash.low64);
    }
    return (Holdings){table, digests, count, route,
                      (int64_t)(XXH3_64bits(route.data, route.size) >> 1)};
}

bool holdings_are_kept(const Published *table) {
    return table->derived && table->shape->route_column[0];
}

// The chunk's table, if that is one of these and the chunk has its deletes, or else its rows.
static const Published *table_in(Heading chunk, PublishedList tables, bool deletes) {
    if (chunk.kind == WIRE__CHUNK__KIND__AUDITS ||
        deletes != (chunk.kind == WIRE__CHUNK__KIND__DELETES))
        return NULL;
    for (size_t i = 0; i < tables.count; i++) {
        if (tables.items[i]->id == chunk.table)
            return tables.items[i];
    }
    return NULL;
}

bool holdings_shrink(const Packer *chunks, PublishedList tables) {
    for (size_t i = 0; i < packer_count(chunks); i++) {
        if (table_in(packer_heading(chunks, i), tables, true))
            return true;
    }
    return false;
}

static Error *note_chunks(Error *(*note)(Capture *, const Holdings *), Capture *capture,
                          const Packer *chunks, PublishedList tables, bool deletes) {
    for (size_t i = 0; i < packer_count(chunks); i++) {
        const Published *table = table_in(packer_heading(chunks, i), tables, deletes);
        if (!table)
            continue;
        SCOPED_ARENA(arena);
        Wire__Chunk *chunk = NULL;
        TRY(packer_chunk(chunks, i, &arena, &chunk));
        Span text = {0};
        VECTOR(Span) keys = {0};
        TRY(packer_open(chunks, chunk, &arena, &text));
        for (Span row; rows_next(&text, &row);)
            VECTOR_ADD(&arena, keys, row_prefix(row, table->shape->key_columns));
        Holdings holdings =
            holdings_of(&arena, table->id, keys.items, keys.count, wire_span(chunk->route));
        TRY(note(capture, &holdings));
    }
    return NULL;
}

Error *holdings_add(const DerivedDriver *driver, Capture *capture, const Packer *chunks,
                    PublishedList tables) {
    return note_chunks(driver->add_holdings, capture, chunks, tables, false);
}

Error *holdings_drop(const DerivedDriver *driver, Capture *capture, const Packer *chunks,
                     PublishedList tables) {
    return note_chunks(driver->drop_holdings, capture, chunks, tables, true);
}
