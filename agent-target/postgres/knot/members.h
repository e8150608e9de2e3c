// The rows of a knot, held in the database: one member for each table involved.
#pragma once

#include "agent-target/postgres/binding.h"
#include "agent-target/postgres/uniques.h"

typedef struct {
    const char *knot; // its temporary table
    const Layout *layout;
    const Binding *binding; // NULL for a table whose rows only refer to the knot's
    Uniques uniques;
} Member;

typedef struct Knot {
    Destination *destination;
    Arena arena;
    VECTOR(Member *) members;
    size_t count;     // of the numbered rows
    NeedGraph *graph; // while its needs are found
} Knot;

// The driver's add() and end().
MUST_CHECK Error *knot_add(Destination *destination, const Table *table, Action action, Rows rows);
void knot_end(Destination *destination);

// Adds a member without a binding, unless the table is one already.
MUST_CHECK Error *knot_need_member(Knot *knot, const char *oid, Member **member);
// SQL for the knot's rows of one end of a foreign key, which may be none.
const char *knot_rows_of(Knot *knot, const End *end);
// A condition: the knot's row replaces that row of the table.
const char *knot_stored_at(Knot *knot, const char *knot_row, const char *row);

// A knot's statements need more of a schema than plain writes do. Where that fails, the rows stay
// parked: this makes such an error, if there is one, a row's.
MUST_CHECK Error *knot_excuse(Error *error);
