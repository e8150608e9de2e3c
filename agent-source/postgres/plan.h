// How a table is published: the config's options, held against the table's description.
#pragma once

#include "agent-source/postgres/facts.h"
#include "agent-source/postgres/relation.h"
#include "common/config.h"

typedef struct {
    const Relation *relation;
    Columns columns; // published, in row order
    Columns key;
    const Column *route;    // or NULL
    Columns audited;        // the key, then the route
    const Index *key_index; // the unique index that is exactly the key, or NULL
    bool key_unique;        // an index sees to it
    bool key_nullable;
    // The leading parts of the index that finds rows by their key. None without one.
    const IndexPart *path;
    size_t path_length;
    const char *filter; // as SQL, or NULL
    const char *where;  // the same, as the config has it
    Columns filtered;   // those that the filter reads
    // Names the triggers and marks their audits. It differs when audits get another form.
    uint64_t capture;
    bool keyless; // it is refused for that alone, and the rest of the plan is whole
} Plan;

// `before` is what was known of the table, and this adds to `after` what a later plan needs.
// An error of the class ERROR_USAGE blames an option, and one of ERROR_OPERATOR the table.
MUST_CHECK Error *plan_make(Pg *pg, const Config *config, const char *group, Arena *arena,
                            const Relation *relation, const Facts *before, Facts *after,
                            Plan *plan);

// Fails if a name in `columns` or `exclude_columns` matches nothing in the tables that it is for.
MUST_CHECK Error *plan_check_names(const Config *config, const Relation *const *relations,
                                   size_t count);

// Where a key column stands in a row.
size_t plan_key_place(const Plan *plan, const Column *column);
