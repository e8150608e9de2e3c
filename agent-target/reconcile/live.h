// How an attempt gets in step with the stream that writes its table.
#pragma once

#include "agent-target/reconcile/errand.h"
#include "agent-target/reconcile/inquiry.h"

// Waits until the table is loaded and the stream has caught up. Then it copies the table, starts
// to watch it, and opens the attempt's connection.
MUST_CHECK Error *live_join(Attempt *attempt, Spooling spooling);

// These make the mirror take its snapshot, and note the cut in the finding: at a cut whose
// snapshot the source holds for the inquiry, or at the stream's position.
MUST_CHECK Error *live_pin(Attempt *attempt, Inquiry *inquiry);
MUST_CHECK Error *live_pin_here(Attempt *attempt);
