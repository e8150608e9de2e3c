// Capture from PostgreSQL, by triggers.
#pragma once

#include "agent-source/capture.h"

extern const CaptureDriver POSTGRES_CAPTURE;
