// The times at which a target takes a group's changes, by the agent's local clock.
#pragma once

#include "common/error.h"

typedef enum {
    SCHEDULE_REAL_TIME,
    SCHEDULE_EVERY,
    SCHEDULE_DAILY,
    SCHEDULE_WEEKLY,
} ScheduleKind;

typedef struct {
    ScheduleKind kind;
    int64_t interval;
    int weekday; // 0 is Sunday
    int hour;
    int minute;

    // Set by schedule_advance(), on the wall clock: last_at <= now < next_at.
    int64_t last_at;
    int64_t next_at;
} Schedule;

MUST_CHECK Error *schedule_parse(const char *text, Schedule *schedule);
// Not for real time.
void schedule_advance(Schedule *schedule, int64_t now);
