// The inquiries that a group serves, each on a thread of its own. For the group's worker.
#pragma once

#include "agent-source/inquiry/answers.h"

typedef struct Inquiries Inquiries;

// `throttle` may be NULL.
Inquiries *inquiries_new(Desk desk, Throttle *throttle);
// Waits for the threads, so a stop must have been requested.
void inquiries_free(Inquiries *inquiries);

// Starts those that the orders name for the first time, and forgets those that are over.
void inquiries_follow(Inquiries *inquiries, const Wire__Orders *orders);
// The state borrows the list until the next inquiries_follow().
void inquiries_list(const Inquiries *inquiries, Wire__SourceState *state);
