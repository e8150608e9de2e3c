// Keeps a dissolving bulk from running ahead of the targets, where live changes would queue behind
// it.
#pragma once

#include "agent-hub/model/model.h"

// Orders.hold_bulk. Sets *wake_at if time alone may change the answer sooner than it says.
bool pacing_holds_bulk(const Model *model, Stream *stream, int64_t *wake_at);
