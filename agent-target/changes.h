// The chunks of one transaction, spooled, and read back as batches in which each key comes once.
#pragma once

#include "agent-target/driver.h"

// The most row text that is in memory at once. A run of several cuts is never larger, so it is
// always folded as a whole; a larger set is one cut, in which a key has only one state.
#define BATCH_SIZE (6 * MIB)

typedef struct Changes Changes;

Changes *changes_new(const char *spool_folder);
void changes_free(Changes *changes);
void changes_clear(Changes *changes);

MUST_CHECK Error *changes_add(Changes *changes, const Wire__Chunk *chunk);
// Adds deletes, given as row text, that follow all the chunks so far.
MUST_CHECK Error *changes_add_deletes(Changes *changes, uint64_t table, Span keys);

size_t changes_size(const Changes *changes); // of the row text
size_t changes_table_size(const Changes *changes, uint64_t table);
size_t changes_table_count(const Changes *changes);
uint64_t changes_table(const Changes *changes, size_t number);
bool changes_have(const Changes *changes, uint64_t table, Wire__Chunk__Kind kind);

// Whether all of the table's chunks are slices of rows.
bool changes_only_slices(const Changes *changes, uint64_t table);

// The last state of each key in some chunks. It does not depend on the Changes that it came from.
typedef struct Fold Fold;

// For a table with nothing but upserts, of at most BATCH_SIZE. Free *fold even if this fails.
MUST_CHECK Error *changes_fold(Changes *changes, const Table *table, Fold **fold);
Rows fold_rows(const Fold *fold);
void fold_free(Fold *fold);

typedef Error *BatchReader(void *context, Table *table, Rows rows);

// Hands over the rows whose last state is of this kind.
MUST_CHECK Error *changes_read(Changes *changes, Table *table, Wire__Chunk__Kind kind,
                               BatchReader *reader, void *context);
