// Writes down what a verify or reconcile finds, and reads it back.
#pragma once

#include "agent-hub/hub.h"

#define CANCELLED_MESSAGE "the job was cancelled"

// What is known of an item: its stored evidence, or else a record without a finding and an id.
MUST_CHECK Error *evidence_of(Hub *hub, const Assignment *assignment, uint32_t item, Arena *arena,
                              Saved__Evidence **evidence);
// Stores it, also as the last verify of its target and table.
void evidence_save(Hub *hub, Assignment *assignment, uint32_t item, Saved__Evidence *evidence);

// Ends an open item for a reason of the hub's. A failure changes nothing.
MUST_CHECK Error *evidence_close(Hub *hub, Assignment *assignment, uint32_t item,
                                 Saved__Outcome__State state, Wire__Problem *problem);
