// The thread that works through one assignment, table by table.
#pragma once

#include "agent-target/lender.h"

typedef struct Task Task;

// `lender` is that of the assignment's stream, if it has one, and must outlive the task.
MUST_CHECK Error *task_start(const Agent *agent, const Wire__Assignment *assignment, Lender *lender,
                             Task **task);
const Wire__Assignment *task_assignment(const Task *task);
bool task_has_ended(const Task *task);
// Breaks off its work, and waits for it.
void task_free(Task *task);
