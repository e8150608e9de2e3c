// What an item may see of a source. This is where grants and routes are enforced for inquiries.
#pragma once

#include "agent-hub/model/model.h"

// By today's grant and catalog. Fails with the reason if the item can no longer be worked on.
MUST_CHECK Error *scope_of(const Model *model, const Assignment *assignment, uint32_t item,
                           Arena *arena, Wire__Scope **scope);
bool scope_has_chunk(const Wire__Scope *scope, const Wire__Chunk *chunk);
