#include "agent-target/schedule.h"

#include "common/clock.h"
#include "common/setting.h"
#include "common/wire.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <time.h>

#define BLANKS " \t"
#define DIGITS "0123456789"
#define WEEK 7
#define LONGEST_INTERVAL (SECOND * 86400 * WIRE_MAX_SCHEDULE_DAYS)

// Moves past the next word if it is `word`, or at least its first `least` letters.
static bool take_start_of(const char **text, const char *word, size_t least) {
    size_t size = strcspn(*text, BLANKS);
    if (size < least || strncasecmp(*text, word, size) != 0)
        return false;
    *text += size + strspn(*text + size, BLANKS);
    return true;
}

static bool take_word(const char **text, const char *word) {
    return take_start_of(text, word, strlen(word));
}

static bool parse_time(const char *text, Schedule *schedule) {
    take_word(&text, "at");
    size_t digits = strspn(text, DIGITS);
    if (digits < 1 || digits > 2 || text[digits] != ':' || strspn(text + digits + 1, DIGITS) != 2 ||
        text[digits + 3])
        return false;
    schedule->hour = (int)strtol(text, NULL, 10);
    schedule->minute = (int)strtol(text + digits + 1, NULL, 10);
    return schedule->hour < 24 && schedule->minute < 60;
}

static bool parse_weekly(const char *text, Schedule *schedule) {
    static const char *const days[WEEK] = {"sunday",   "monday", "tuesday", "wednesday",
                                           "thursday", "friday", "saturday"};
    for (schedule->weekday = 0; schedule->weekday < WEEK; schedule->weekday++) {
        if (take_start_of(&text, days[schedule->weekday], 3))
            return parse_time(text, schedule);
    }
    return false;
}

static bool parse_interval(const char *text, Schedule *schedule) {
    Error *error = duration_parse(text, &schedule->interval);
    bool sound = !error && schedule->interval >= SECOND && schedule->interval <= LONGEST_INTERVAL;
    error_free(error);
    return sound;
}

static bool parse(const char *text, Schedule *schedule) {
    if (take_word(&text, "every")) {
        schedule->kind = SCHEDULE_EVERY;
        return parse_interval(text, schedule);
    }
    if (take_word(&text, "daily") || take_word(&text, "nightly")) {
        schedule->kind = SCHEDULE_DAILY;
        return parse_time(text, schedule);
    }
    if (take_word(&text, "weekly")) {
        schedule->kind = SCHEDULE_WEEKLY;
        return parse_weekly(text, schedule);
    }
    return (take_word(&text, "realtime") || take_word(&text, "real-time") ||
            (take_word(&text, "real") && take_word(&text, "time"))) &&
           !*text;
}

Error *schedule_parse(const char *text, Schedule *schedule) {
    *schedule = (Schedule){0};
    if (parse(text, schedule))
        return NULL;
    return error_hint(
        error_new(ERROR_USAGE, "\"%s\" is not a schedule", text),
        "write realtime, every 15m (from 1s to 366d), daily 02:00 or weekly sun 02:00");
}

// mktime() carries days over into months, and finds out whether summer time applies.
static int64_t time_on(const Schedule *schedule, struct tm today, int days_later) {
    today.tm_mday += days_later;
    today.tm_hour = schedule->hour;
    today.tm_min = schedule->minute;
    today.tm_sec = 0;
    today.tm_isdst = -1;
    return mktime(&today) * SECOND;
}

void schedule_advance(Schedule *schedule, int64_t now) {
    if (schedule->last_at <= now && now < schedule->next_at)
        return;
    time_t seconds = now / SECOND;
    struct tm today;
    localtime_r(&seconds, &today);
    if (schedule->kind == SCHEDULE_EVERY) {
        schedule->last_at = now - (now + today.tm_gmtoff * SECOND) % schedule->interval;
        schedule->next_at = schedule->last_at + schedule->interval;
        return;
    }
    int step = schedule->kind == SCHEDULE_WEEKLY ? WEEK : 1;
    int day = schedule->kind == SCHEDULE_WEEKLY ? schedule->weekday - today.tm_wday : 0;
    while (time_on(schedule, today, day) > now)
        day -= step;
    schedule->last_at = time_on(schedule, today, day);
    schedule->next_at = time_on(schedule, today, day + step);
}
