// Keeps up the database's memory of the routes at which targets may hold rows of derived tables.
#pragma once

#include "agent-source/derived/driver.h"
#include "agent-source/packer.h"

// A route is a field of row text, and may be empty for a search.
Holdings holdings_of(Arena *arena, uint64_t table, const Span *keys, size_t count, Span route);

// Whether the table needs that memory.
bool holdings_are_kept(const Published *table);

typedef VECTOR(const Published *) PublishedList;

// For a cut's chunks of these tables. The first must commit before the hub has the cut, and the
// second may only when it has. Each is called between `begin_notes` and `commit_notes`.
MUST_CHECK Error *holdings_add(const DerivedDriver *driver, Capture *capture, const Packer *chunks,
                               PublishedList tables);
MUST_CHECK Error *holdings_drop(const DerivedDriver *driver, Capture *capture, const Packer *chunks,
                                PublishedList tables);
// Whether the second has anything to do.
bool holdings_shrink(const Packer *chunks, PublishedList tables);
