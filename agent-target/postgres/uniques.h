// A table's unique indexes and exclusion constraints.
#pragma once

#include "agent-target/postgres/layout.h"

typedef struct {
    const char *name;
    bool immediate;
    bool nulls_collide;
    Columns columns;       // all that it reads
    const char *values;    // a select list over the table's columns: x0, x1 and so on
    const char *predicate; // over the table's columns
    const char *collide;   // a condition on two such rows, a and b
} Unique;

typedef VECTOR(Unique) Uniques;

MUST_CHECK Error *uniques_read(Destination *destination, const Layout *layout, Arena *arena,
                               Uniques *uniques);
