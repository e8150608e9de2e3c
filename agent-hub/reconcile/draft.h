// Works out the tasks of a verify or reconcile from the tables, target and dataset that it names.
#pragma once

#include "agent-hub/model/model.h"

typedef struct {
    Wire__Order *order;
    char *const *tables; // names or patterns; none means all
    size_t table_count;
    const Agent *target; // or NULL for all
    bool proposed;       // by the target, which must learn nothing beyond its grant
} Wish;

// The job lacks its id, and borrows from the wish and the model.
MUST_CHECK Error *draft_job(const Model *model, const Wish *wish, Arena *arena, Saved__Job **job);
