// What a job from a dataset needs of the target's database, besides its mirror.
#pragma once

#include "agent-target/postgres/destination.h"

MUST_CHECK Error *datasets_run_query(Destination *destination, const Query *query,
                                     ShapeReader *shape_reader, KeyReader *row_reader,
                                     void *context);
MUST_CHECK Error *datasets_list_columns(Destination *destination, const Table *table, Arena *arena,
                                        TextList *columns, TextList *key);
