// A name in the config that matches no table is a typo, unless a target has yet to create it.
#pragma once

#include "common/link.h"

// What an agent does about the faults of an inspection.
typedef enum {
    ABSENCE_NONE,     // there are none, or not all are of missing tables
    ABSENCE_HARMLESS, // the other tables may be published meanwhile
    ABSENCE_RISKY,    // a typo could then publish a column
} Absence;

// A name that stands for the tables of an entry of `tables`.
TableName absence_name(const Pattern *entry);
// Holds the config's names against those of the tables, and marks the faults for absence_of().
MUST_CHECK Error *absence_check(const Config *config, const TableName *names, size_t count);
// Marks another fault as one that keeps all tables from being published.
RETURNS_ERROR Error *absence_mark_risky(Error *error);
Absence absence_of(const Error *errors);
// Makes the errors a reason to wait rather than to exit, if all of them are marked.
void absence_excuse(Error *errors);
// Whether the config or the hub says that a target may yet create tables. Without an answer from
// the hub it returns `waiting`.
bool absence_may_end(const Config *config, Link *link, bool waiting);
