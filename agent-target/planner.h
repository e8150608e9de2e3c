// Writes one batch under the plan that suits its size, and times it for the table's tuning.
#pragma once

#include "agent-target/stream.h"

MUST_CHECK Error *planner_write(Stream *stream, Table *table, Action action, Rows rows);
