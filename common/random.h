#pragma once

#include "common/base.h"

// From 1 to 2^63 - 1, so that it fits a signed column and 0 can mean none.
uint64_t random_id(void);
