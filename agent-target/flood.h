// Where the rest of a flood of refusals may be parked untried. Good rows among it then come after
// their transaction, which must cost them nothing but time.
#pragma once

#include "agent-target/stream.h"

#define FLOOD 10000 // refusals in one transaction

// Stands for the round of rows that were parked without having been tried.
#define ROUND_UNTRIED 1

// Inside the transaction.
MUST_CHECK Error *flood_allows(Stream *stream, const Table *table, Action action, bool *allowed);
// Sets stream->put_off if an earlier session has left rows untried.
MUST_CHECK Error *flood_find_untried(Stream *stream);
