// A column or table that the source dropped stays at the target, but its values grow old. The
// constraints on them, which the source dropped along, would then refuse rows that are right.
#pragma once

#include "agent-target/postgres/ddl.h"

// `numbers` is an array of the columns' numbers. The statements call the table `name`.
MUST_CHECK Error *leftovers_free_columns(Ddl *ddl, const char *oid, const char *name,
                                         const char *numbers);
// The driver's plan_parting().
MUST_CHECK Error *leftovers_free_table(Destination *destination, const Table *table,
                                       Alterations *alterations);
