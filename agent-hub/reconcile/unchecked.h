// The tables that a source has and no verify can check: those that it refuses, or that lack a key.
#pragma once

#include "agent-hub/model/model.h"

// Whether the stream's problem is that the source refuses to publish a table, which it then names.
bool unchecked_is_refusal(const Model *model, const Stream *stream, const Wire__Problem *problem,
                          Arena *arena, TableName *name);
// Those in the target's grant.
TextList unchecked_list(const Model *model, const Agent *target, Arena *arena);
