// Packs row text into chunks and out of them.
#pragma once

#include "common/wire.h"

// A chunk is closed once its row text reaches this size.
#define CHUNK_SIZE (512 * KIB)

// Compression state, for one thread.
typedef struct ChunkCodec ChunkCodec;

ChunkCodec *chunk_codec_new(void);
void chunk_codec_free(ChunkCodec *codec);

// Fills in size, codec, payload and checksum of a chunk whose labels and row count are set.
// The payload lives in `arena`.
void chunk_seal(ChunkCodec *codec, Arena *arena, Wire__Chunk *chunk, Span text);
// Checks the limits and the checksum, without opening the chunk.
MUST_CHECK Error *chunk_check(const Wire__Chunk *chunk);
// Checks the chunk and gives its row text, which lives in `arena`.
MUST_CHECK Error *chunk_open(ChunkCodec *codec, Arena *arena, const Wire__Chunk *chunk, Span *text);
