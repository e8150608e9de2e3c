// What a cut covers, and the proof that this database once had those changes.
#pragma once

#include "common/buffer.h"
#include "common/memory.h"

// Sees no transaction.
#define SNAPSHOT_OF_NOTHING "1:1:"

// The audits of the newest cut that had any. A restored database lacks some of them, however far
// its transaction ids have come since.
typedef struct {
    uint64_t serial;   // of that cut
    const char *after; // the snapshot of the cut before it
    int64_t count;
    int64_t latest; // the greatest of their times
} Witness;

#define MOST_BULKS 16

// Audits with keys that were put off: those between two snapshots, of some transactions or of all.
typedef struct {
    const char *after;
    const char *until;
    const char *xids; // an array; an empty one stands for all
    uint64_t xid;     // with `time`, the last audit that has been sent
    int64_t time;
    uint64_t keys;   // that are left
    uint64_t serial; // of the cut that put the first of them off
} Bulk;

typedef struct {
    int64_t history;
    uint64_t serial; // grows with each cut
    const char *snapshot;
    Witness witness;
    Bulk bulks[MOST_BULKS]; // oldest first
    size_t bulk_count;
} Bookmark;

// The place before the first cut.
Bookmark bookmark_origin(int64_t history, uint64_t serial);
void bookmark_write(const Bookmark *bookmark, Buffer *text);
// Returns false unless this release wrote the text.
bool bookmark_read(Arena *arena, Span text, Bookmark *bookmark);
