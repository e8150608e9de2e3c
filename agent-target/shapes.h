// Follows changes in the shapes of tables that are being written.
#pragma once

#include "agent-target/stream.h"

typedef VECTOR(const Wire__Table *) ShapeList;

// Drops the shapes that are no news, and does what must come before the transaction.
MUST_CHECK Error *shapes_prepare(Stream *stream, ShapeList *shapes);
// Alters the tables, inside a transaction. The shapes hold from the same cut on.
MUST_CHECK Error *shapes_follow(Stream *stream, const ShapeList *shapes);

// Fails, quoting the statements, if there are any and schema_changes = halt.
MUST_CHECK Error *shapes_permit(const Table *table, const Alterations *alterations);
