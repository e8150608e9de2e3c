// One task of a verify or reconcile: its tables' outcomes, and how far the target has come.
#pragma once

#include "agent-hub/model/problems.h"
#include "agent-hub/store/store.h"

#define LONGEST_STAGE 200

typedef struct Job Job;

typedef struct {
    Job *job;
    Saved__Task *task;
    Saved__Outcome *outcomes; // by item
    size_t ended;             // items
    bool failed;              // one of them has

    // Not stored.
    uint64_t edition;       // of the hub, when the items were last held against the catalog
    int64_t hindered_since; // by the steady clock; or 0

    // From the target's last report.
    uint32_t item;
    char stage[LONGEST_STAGE];
    uint64_t rows;
    uint64_t estimated_rows;
    Problems problems;
    char waiting_for[LONGEST_STAGE]; // at the source
} Assignment;

// It lives in the job's arena.
Assignment *assignment_new(Job *job, Saved__Task *task);
void assignment_free(Assignment *assignment);

void assignment_load(Assignment *assignment, const Saved__Outcome *saved);
void assignment_save(const Assignment *assignment, uint32_t item, Store *store);

// Whether the target is told of it.
bool assignment_is_running(const Assignment *assignment);
bool assignment_has_open(const Assignment *assignment, uint32_t item);
// Whether it changes the target's rows.
bool assignment_writes(const Assignment *assignment);
// It borrows from the job.
Wire__Assignment *assignment_offer(const Assignment *assignment, Arena *arena);

// Ends an open item, and with the last one the task. `problem` is why it failed, or NULL.
void assignment_end_item(Assignment *assignment, uint32_t item, Saved__Outcome__State state,
                         const Wire__Problem *problem, Store *store);
