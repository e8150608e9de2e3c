// The table of capture drivers.
#pragma once

#include "agent-source/capture.h"

MUST_CHECK Error *drivers_check_url(const char *url);
// The driver for the option `database`.
const CaptureDriver *drivers_find(const Config *config);
