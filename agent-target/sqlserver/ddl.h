// What the statements that create and alter tables have in common.
#pragma once

#include "agent-target/fitting.h"
#include "agent-target/sqlserver/destination.h"

// The type that Rowcast gives the column at this place. Those of the key fit an index together.
MsType ms_ddl_type(const Destination *destination, const Mapping *mapping, size_t place);
// The type and constraints of a column that an option asks for.
const char *ms_ddl_definition(OwnKind kind);
// Fails if a name is longer than SQL Server allows.
MUST_CHECK Error *ms_ddl_check_names(const Mapping *mapping);
