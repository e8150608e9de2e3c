// The driver's solve_knot(): tries ever more intrusive ways to write a knot.
#pragma once

#include "agent-target/postgres/destination.h"

MUST_CHECK Error *knot_solve(Destination *destination, const bool *left_out);
