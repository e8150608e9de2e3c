// Puts a plan into the wire's terms.
#pragma once

#include "agent-source/postgres/plan.h"
#include "common/wire.h"

// Leaves out the id, the incarnation, the parents and the lineage.
Wire__Table *shape_of(Arena *arena, const Plan *plan);
// Of a type that is not a domain.
Wire__Logical shape_logical(const Type *type);
