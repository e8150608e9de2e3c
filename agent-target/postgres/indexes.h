// The driver's copy_indexes(): keeps a table's copies of the source's indexes up to date.
#pragma once

#include "agent-target/postgres/destination.h"

MUST_CHECK Error *indexes_copy(Destination *destination, const Table *table);
