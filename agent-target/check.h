// --check: tests the config, the link and the database, and says what a start would do.
#pragma once

#include "common/config.h"

MUST_CHECK Error *check_run(const Config *config);
