// Finds the keys whose rows may differ from the source's, by comparing tallies: their digests, then
// their buckets, then the entries of the buckets that differ.
#pragma once

#include "agent-target/reconcile/inquiry.h"

// Both ends are pinned. Puts those keys and their right rows into the mirror.
MUST_CHECK Error *doubts_stage(Attempt *attempt, Inquiry *inquiry);
