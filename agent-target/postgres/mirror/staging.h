// Brings rows and keys into the mirror's tables, by the casts and checks that replication uses.
#pragma once

#include "agent-target/postgres/mirror/state.h"

// The driver's stage(), doubt(), stage_unreadable() and overtake().
MUST_CHECK Error *staging_add_rows(Mirror *mirror, Span rows);
MUST_CHECK Error *staging_add_doubts(Mirror *mirror, Span keys);
MUST_CHECK Error *staging_add_unreadable(Mirror *mirror, Span lines);
MUST_CHECK Error *staging_add_overtaken(Mirror *mirror, Span keys);

// Fills rowcast_parked anew.
MUST_CHECK Error *staging_read_parked(Mirror *mirror);
