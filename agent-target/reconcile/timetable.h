// Asks the hub for the verifies and reconciles that the config schedules.
#pragma once

#include "agent-target/offers.h"

typedef struct Timetable Timetable;

// Returns NULL if the config schedules nothing.
Timetable *timetable_new(const Agent *agent);
void timetable_free(Timetable *timetable);

// Sorts the tables that the target has now into the schedules.
void timetable_arrange(Timetable *timetable, const Offers *offers);
// Proposes the jobs that are due. One that the hub refuses stays due.
MUST_CHECK Error *timetable_propose(Timetable *timetable, Link *link);
// Adds those refusals.
void timetable_problems(const Timetable *timetable, Arena *arena, ProblemList *problems);
