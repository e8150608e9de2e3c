// Takes the right rows from a dataset: the source's, or one in this agent's config.
#pragma once

#include "agent-target/reconcile/attempt.h"

// Leaves the mirror in its snapshot, with every row of the dataset and the keys that the live path
// has touched since the attempt began.
MUST_CHECK Error *dataset_stage(Attempt *attempt);
