// Finds the table for which a dataset gives the right rows at one target.
#pragma once

#include "agent-hub/model/model.h"

typedef struct {
    const Agent *target;
    const Agent *source; // whose dataset it is; NULL for the target's own
    Pattern pattern;

    // The rest is the result.
    bool found; // the pattern names a table that the target may take
    TableName name;
    const Follower *follower; // these two are NULL for a table that is in no stream
    const Table *table;
} Placement;

MUST_CHECK Error *placement_find(const Model *model, Arena *arena, Placement *placement);
