// Which table at the target each source table writes.
#pragma once

#include "agent-target/postgres/layout.h"

// The driver's examine() and locate().
MUST_CHECK Error *ownership_examine(Destination *destination, const Table *table, Arena *arena,
                                    Finding *finding);
MUST_CHECK Error *ownership_locate(Destination *destination, const Table *table,
                                   Presence *presence);

// The oid of the table written so far, whatever its name is now; NULL if there is none.
MUST_CHECK Error *ownership_stored(Destination *destination, const Table *table, Arena *arena,
                                   const char **oid);
// A partition that the source detaches becomes a table of its own there. This tells whether `oid`,
// its namesake at the target, is a part of a table that the same source writes.
MUST_CHECK Error *ownership_is_former_partition(Destination *destination, const Mapping *mapping,
                                                const char *oid, bool *is);
// For each of the layout's columns, the name under which it was last written, or NULL.
MUST_CHECK Error *ownership_written_names(Destination *destination, const Table *table,
                                          const Layout *layout, Arena *arena, const char ***names);
// Notes that the table under the mapping's name is the one written from now on.
MUST_CHECK Error *ownership_claim(Destination *destination, const Table *table);
MUST_CHECK Error *ownership_has_rows(Destination *destination, const Layout *layout,
                                     const char *condition, bool *has_rows);
