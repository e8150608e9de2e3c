// Gives the copy of an exchange its rows, indexes and checks. All of it comes during a visit.
#pragma once

#include "agent-target/postgres/mirror/state.h"

// Runs the statements that `query` gives for the mirror's part ($1) and its copy ($2).
MUST_CHECK Error *filling_run_script(Mirror *mirror, const char *query);

MUST_CHECK Error *filling_fill(Mirror *mirror);
// Takes over what the live path has written since. The stream must stand still.
MUST_CHECK Error *filling_catch_up(Mirror *mirror);
