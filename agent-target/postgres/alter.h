// Creates and renames tables. The contracts are in driver.h.
#pragma once

#include "agent-target/postgres/destination.h"

MUST_CHECK Error *alter_plan(Destination *destination, const Table *table, const Mapping *earlier,
                             const TableList *all, Alterations *alterations);
MUST_CHECK Error *alter_run(Destination *destination, const Table *table,
                            const Alterations *alterations);
MUST_CHECK Error *alter_add_key(Destination *destination, const Table *table);
