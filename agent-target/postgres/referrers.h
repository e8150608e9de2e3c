// A foreign key without an index makes each delete of a parent read all of the child table. The
// source does not pay that when it truncates, so a target must not either.
#pragma once

#include "agent-target/postgres/binding.h"

// Creates the indexes that deleting this many of the table's rows calls for.
MUST_CHECK Error *referrers_index(Destination *destination, const Binding *binding, size_t deletes);
