// Named fault points around commits and acknowledgements, compiled into test builds only.
// ROWCAST_FAULT=NAME:N makes the Nth pass through the point NAME fail.
#pragma once

#include "common/base.h"

// Whether this pass is the one to fail. It logs "fault point NAME" if so.
bool fault_due(const char *name);
// Ends the program as kill -9 would, if this pass is the one to fail.
void fault_crash(const char *name);
