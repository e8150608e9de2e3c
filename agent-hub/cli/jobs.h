// Starts a job at the hub and follows it; and the commands shake, retry, jobs and cancel.
#pragma once

#include "agent-hub/cli/waiting.h"

// Fills in the rest of `job` from the command line, and starts it. Without --detach it then shows
// its progress, until it ends or --timeout runs out. channel->result is the job's last state.
MUST_CHECK Error *jobs_run(const Invocation *invocation, Wire__StartJob *job, Channel *channel);
// Prints a job whose results are not shown.
void jobs_print(const Invocation *invocation, const json_t *job);
void jobs_print_list(const json_t *jobs);
