// A shake or retry that the hub keeps until every target concerned has done its task.
#pragma once

#include "agent-hub/model/follower.h"

typedef struct {
    Arena arena;
    Saved__Job *saved;
} Job;

Job *job_new(const Saved__Job *saved);
void job_free(Job *job);
void job_save(const Job *job, Store *store);
RecordKey job_key(const Job *job);

// The follower's task if it has one that is not over, else NULL.
Saved__Task *job_open_task(const Job *job, const Follower *follower);
bool task_is_open(const Saved__Task *task);
bool task_covers(const Saved__Task *task, const Table *table);

// Moves the follower's task on, by what its pull reports.
void job_review(Job *job, const Follower *follower, const Wire__Pull *pull, Store *store);
// Ends a task that can no longer be done.
void job_abandon(Job *job, Saved__Task *task, const char *reason, Store *store);
