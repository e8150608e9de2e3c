// Reads the table's rows, printed as the source prints them.
#pragma once

#include "agent-target/postgres/mirror/state.h"

// SQL for the field's `value` in the source's notation. Its text reads back as the same value.
const char *scan_printed(Arena *arena, const Mirror *mirror, const Field *field, const char *value);
// The same for a part of the key, spelt as the stream would. A live change replaces a parked row
// only if their keys have the same text.
const char *scan_printed_key(Arena *arena, const Mirror *mirror, const Field *field,
                             const char *value);

// The driver's choose_forms(), scan(), read_unmatched() and count_table().
void scan_choose_forms(Mirror *mirror, Wire__Form *forms);
MUST_CHECK Error *scan_rows(Mirror *mirror, LineReader *reader, void *context);
MUST_CHECK Error *scan_unmatched(Mirror *mirror, LineReader *reader, void *context);
MUST_CHECK Error *scan_count(Mirror *mirror, uint64_t *rows);
