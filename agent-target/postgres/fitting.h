// Makes the columns of an existing table fit a mapping, without dropping any data.
#pragma once

#include "agent-target/postgres/ddl.h"

typedef struct {
    const char *name;
    const char *definition;
} OwnColumn;

typedef VECTOR(OwnColumn) OwnColumns;

// The columns that the mapping's options ask for.
OwnColumns fitting_own_columns(Arena *arena, const Mapping *mapping);
// The quoted names of the key's columns at the target.
const char *fitting_key(Arena *arena, const Mapping *mapping);

// The name, cut short enough to take a suffix.
const char *fitting_stem(Arena *arena, const char *name);

// The statements call the table by the mapping's name. `earlier` may be NULL. Sets *stale if the
// rows in place need a shake.
MUST_CHECK Error *fitting_plan(Ddl *ddl, const Table *table, const Mapping *earlier,
                               const char *oid, bool *stale);
