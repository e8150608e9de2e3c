// What an overwrite needs besides the stream's writer.
#pragma once

#include "agent-target/postgres/mirror/state.h"

// These fail if it would reach other tables: by the table's definition, and by the delta's rows.
MUST_CHECK Error *overwrite_check(Mirror *mirror);
MUST_CHECK Error *overwrite_check_rows(Mirror *mirror);

// The driver's reload().
MUST_CHECK Error *overwrite_keyless(Mirror *mirror);
