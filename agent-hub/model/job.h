// Work that the hub keeps until every target concerned has done its task.
#pragma once

#include "agent-hub/model/assignment.h"
#include "agent-hub/model/follower.h"

#define JOB_IDS 1000000000000 // short enough to read, and exact in any JSON reader

struct Job {
    Arena arena;
    Saved__Job *saved;
    VECTOR(Assignment *) assignments; // of a verify or reconcile: one for each task
    int64_t read_at;                  // when the CLI last fetched results; not stored
};

Job *job_new(const Saved__Job *saved);
void job_free(Job *job);
void job_save(const Job *job, Store *store);
// Deletes it from the store.
void job_drop(const Job *job, Store *store);
const char *job_kind(const Job *job);

// The follower's task in a shake or retry, if it has one that is not over, else NULL.
Saved__Task *job_open_task(const Job *job, const Follower *follower);
bool task_is_open(const Saved__Task *task);
bool task_covers(const Saved__Task *task, const Table *table);

// Moves the follower's task on, by what its pull reports.
void job_review(Job *job, const Follower *follower, const Wire__Pull *pull, Store *store);
// The job ends with its last task.
void job_set_state(Job *job, Saved__Task *task, Saved__Task__State state, Store *store);
// Ends an open task of a shake or retry, with the reason as its problem.
void job_abandon(Job *job, Saved__Task *task, Saved__Task__State state, const char *reason,
                 Store *store);

// What the target says about a table that it has listed as failed.
Wire__Problem *job_refusal(Arena *arena, const Follower *follower, const Table *table);
