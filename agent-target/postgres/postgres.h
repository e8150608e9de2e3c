#pragma once

#include "agent-target/driver.h"

extern const ApplyDriver POSTGRES_APPLY;
