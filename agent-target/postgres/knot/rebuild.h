// The last way to write a knot: save its rows with all their descendants, delete them, and insert
// them as they are to be. A row error where that would set off a table's own triggers.
#pragma once

#include "agent-target/postgres/knot/members.h"

MUST_CHECK Error *knot_rebuild(Knot *knot);
