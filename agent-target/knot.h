// Writes parked rows that need each other: a cycle of references, values that changed places.
#pragma once

#include "agent-target/writer.h"

// Takes the entangled rows that this writer parked, or with `all` every one.
MUST_CHECK Error *knot_untangle(Writer *writer, bool all);
