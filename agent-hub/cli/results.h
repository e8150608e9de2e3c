// Prints the results of a verify or reconcile for people.
#pragma once

#include "agent-hub/cli/output.h"

// A table with a line for each result, then what differs, then a line that sums up.
void results_print(const json_t *results);
// Why tables were not checked or repaired.
void results_print_problems(FILE *to, const json_t *results);
// What a line of a listing should add to the counts.
const char *results_note(Arena *arena, const json_t *result);
int results_exit_status(const json_t *results);
