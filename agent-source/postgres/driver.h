// Capture from PostgreSQL, by triggers.
#pragma once

#include "agent-source/capture.h"

extern const CaptureDriver POSTGRES_CAPTURE;

// As reader_share().
MUST_CHECK Error *postgres_share_snapshot(Capture *capture, Arena *arena, const Published *table,
                                          const char **snapshot);
