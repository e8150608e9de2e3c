#include "agent-target/schedule.h"
#include "common/clock.h"
#include "tests/unit/support.h"

#include <stdlib.h>
#include <time.h>

// In 2026, summer time lasts from 29 March at 02:00 to 25 October at 03:00.
#define BERLIN "CET-1CEST,M3.5.0,M10.5.0/3"

static int64_t utc(const char *text) {
    struct tm parts = {0};
    ck_assert_ptr_nonnull(strptime(text, "%Y-%m-%d %H:%M", &parts));
    return timegm(&parts) * SECOND;
}

static Schedule in_berlin(const char *text) {
    setenv("TZ", BERLIN, 1);
    tzset();
    Schedule schedule;
    ASSERT_OK(schedule_parse(text, &schedule));
    return schedule;
}

static const struct {
    const char *text;
    const char *last, *now, *next; // in UTC
} TIMES[] = {
    {"every 15m", "2026-01-05 10:00", "2026-01-05 10:14", "2026-01-05 10:15"},
    {"Every 6 hours", "2026-01-05 05:00", "2026-01-05 10:14", "2026-01-05 11:00"},
    {"daily 02:00", "2026-01-05 01:00", "2026-01-05 01:00", "2026-01-06 01:00"},
    {"daily 02:00", "2025-12-31 01:00", "2026-01-01 00:59", "2026-01-01 01:00"},
    {"nightly at 0:30", "2026-07-01 22:30", "2026-07-01 23:00", "2026-07-02 22:30"},
    {"daily 04:00", "2026-03-28 03:00", "2026-03-28 12:00", "2026-03-29 02:00"},
    {"weekly sun 02:00", "2026-01-04 01:00", "2026-01-11 00:59", "2026-01-11 01:00"},
    {"weekly Saturday 23:00", "2026-01-31 22:00", "2026-02-02 08:00", "2026-02-07 22:00"},
};

TEST_EACH(a_schedule_goes_by_local_time, COUNT_OF(TIMES)) {
    Schedule schedule = in_berlin(TIMES[_i].text);
    schedule_advance(&schedule, utc(TIMES[_i].now));
    ck_assert_int_eq(schedule.last_at, utc(TIMES[_i].last));
    ck_assert_int_eq(schedule.next_at, utc(TIMES[_i].next));
}

TEST(a_time_that_summer_time_skips_or_repeats_still_comes_once_a_day) {
    Schedule schedule = in_berlin("daily 02:30");
    int rounds = 0;
    int64_t end = utc("2027-01-01 00:00");
    for (int64_t now = utc("2026-01-01 12:00"); now < end; now += 600 * SECOND) {
        int64_t before = schedule.last_at;
        schedule_advance(&schedule, now);
        rounds += schedule.last_at != before;
        ck_assert(schedule.last_at <= now && now < schedule.next_at);
    }
    ck_assert_int_eq(rounds, 365);
}

TEST(a_clock_that_is_set_back_does_not_put_off_the_next_round) {
    Schedule schedule = in_berlin("daily 02:00");
    schedule_advance(&schedule, utc("2036-01-05 12:00"));
    schedule_advance(&schedule, utc("2026-01-05 12:00"));
    ck_assert_int_eq(schedule.next_at, utc("2026-01-06 01:00"));
}

static const char *const BAD[] = {
    "daily",        "daily 24:00",   "daily 2",       "daily 02:60",        "daily 2:00 pm",
    "weekly 02:00", "weekly s 2:00", "every 5",       "every 0m",           "every 400d",
    "0 2 * * *",    "real time!",    "realtime 2:00", "weekly sundays 2:00"};

TEST_EACH(a_doubtful_schedule_is_refused, COUNT_OF(BAD)) {
    Schedule schedule;
    ASSERT_FAILS(schedule_parse(BAD[_i], &schedule), "is not a schedule; hint: write realtime");
}
