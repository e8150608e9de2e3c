// The driver's advance_sequence().
#pragma once

#include "agent-target/postgres/destination.h"

// A column without a sequence gets one only in a table that Rowcast created.
MUST_CHECK Error *sequences_advance(Destination *destination, const Table *table, size_t column,
                                    int64_t value);
