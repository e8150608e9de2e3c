// The thread that serves one stream, session after session.
#pragma once

#include "agent-target/lender.h"

typedef struct Worker Worker;

MUST_CHECK Error *worker_start(const Agent *agent, const Wire__StreamName *name, Worker **worker);
bool worker_serves(const Worker *worker, const Wire__StreamName *name);
Lender *worker_lender(const Worker *worker);
// Lets it finish its transaction, unless the program is stopping, and waits for it.
void worker_free(Worker *worker);
