// The results of verify and reconcile as JSON. docs/cli.md describes them.
#pragma once

#include "agent-hub/admin/json.h"
#include "proto/saved.pb-c.h"

json_t *findings_full(const Saved__Evidence *evidence);
// Without values, columns and the filter.
json_t *findings_brief(const Saved__Evidence *evidence);
// Only the names of the source, target and table.
json_t *findings_names(const Saved__Evidence *evidence);
// Adds `difference`, `key` and `columns`, and returns the object.
json_t *findings_add_difference(json_t *object, const Wire__Finding *finding,
                                const Wire__Difference *difference);
// Adds `from`, `pattern` and `dry_run`.
void findings_add_order(json_t *object, const Wire__Order *order);

uint64_t findings_count(const Wire__Finding *finding); // of the keys that differ
// Whether rows were found to differ, and not repaired.
bool findings_leave_difference(const Saved__Evidence *evidence);
