// The statements that write incoming rows, under both plans and in knots.
#pragma once

#include "agent-target/sqlserver/binding.h"

typedef struct {
    Arena *arena;
    const Binding *binding;
    const char *s; // the table expression of the incoming rows
} Draft;

// Sets the rows in place that differ. It fails rather than cascade, or leave an identity wrong.
const char *ms_statement_update(Draft draft);
// The same for all rows in place.
const char *ms_statement_rewrite(Draft draft);
// Adds the missing rows, with NULL in the columns `withheld`.
const char *ms_statement_insert(Draft draft, Columns withheld);
// By the mapping's delete_mode.
const char *ms_statement_delete(Draft draft, bool if_free);
// Gives the incoming spelling to the rows `t` whose key is only equal, and that meet the condition.
// It is empty if the key has only one spelling.
const char *ms_statement_respell(Draft draft, const char *condition);
// A condition: `t` has a key of the table expression, spelt the same way.
const char *ms_statement_among(Arena *arena, const Binding *binding, const char *keys);
// A condition: a row `c` of the reference's child refers to `t`. `besides` is empty, or " and" with
// a further condition on it.
const char *ms_statement_referred(Arena *arena, const Reference *reference, const char *besides);

// Lets an insert set the table's identity.
const char *ms_statement_with_identity(Arena *arena, const char *table, const char *insert);
// A batch of its own, whose names are looked up only when it runs.
const char *ms_statement_apart(Arena *arena, const char *sql);
