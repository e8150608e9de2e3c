#include "agent-source/inquiry/pace.h"

#include "common/clock.h"

#include <stdlib.h>
#include <string.h>
#include <time.h>

#define DIGITS "0123456789"
#define DAY (24 * 60)
#define STEPS 10 // a second

static bool take_time(const char **text, int *minutes) {
    const char *start = *text + strspn(*text, " \t");
    size_t digits = strspn(start, DIGITS);
    if (digits < 1 || digits > 2 || start[digits] != ':' || strspn(start + digits + 1, DIGITS) != 2)
        return false;
    int minute = (int)strtol(start + digits + 1, NULL, 10);
    *minutes = (int)strtol(start, NULL, 10) * 60 + minute;
    *text = start + digits + 3 + strspn(start + digits + 3, " \t");
    return minute < 60 && *minutes <= DAY;
}

static bool take_dash(const char **text) {
    size_t size = **text == '-' ? 1 : strncmp(*text, "–", strlen("–")) == 0 ? strlen("–") : 0;
    *text += size;
    return size > 0;
}

static bool parse_window(const char *text, Window *window) {
    return take_time(&text, &window->opens) && take_dash(&text) &&
           take_time(&text, &window->closes) && !*text && window->opens < DAY &&
           window->opens != window->closes;
}

Error *pace_check_window(const char *text) {
    Window window;
    if (parse_window(text, &window))
        return NULL;
    return error_hint(error_new(ERROR_USAGE, "\"%s\" is not a window", text),
                      "write two different times of day, such as 22:00-05:00");
}

static const Setting *option(const Config *config, TableName table, const char *dataset,
                             const char *name) {
    const Setting *setting = dataset ? config_for_dataset(config, dataset, name) : NULL;
    if (dataset && setting != config_get(config, name))
        return setting;
    return config_for_table(config, table, name);
}

Pace pace_for(const Config *config, TableName table, const char *dataset) {
    const Setting *window = option(config, table, dataset, "window");
    const Setting *rate = option(config, table, dataset, "max_rows_per_second");
    Pace pace = {.rate = rate ? rate->number : 0};
    if (window && parse_window(window->text, &pace.window))
        pace.window_text = window->text;
    return pace;
}

bool pace_is_open(const Pace *pace, int64_t wall) {
    struct tm local;
    if (!pace->window_text || !localtime_r(&(time_t){wall / SECOND}, &local))
        return true;
    int now = local.tm_hour * 60 + local.tm_min;
    Window window = pace->window;
    if (window.opens < window.closes)
        return now >= window.opens && now < window.closes;
    return now >= window.opens || now < window.closes;
}

uint64_t pace_step(const Pace *pace) {
    return pace->rate ? (uint64_t)MAX(pace->rate / STEPS, 1) : UINT64_MAX;
}

// The time that a step took counts towards its cost, but an idle spell earns no more than that.
int64_t pace_charge(Pace *pace, uint64_t rows, int64_t now) {
    if (!pace->rate)
        return 0;
    int64_t cost = (int64_t)((double)rows * SECOND / (double)pace->rate);
    int64_t start = pace->paid_until ? MAX(pace->paid_until, now - SECOND / STEPS) : now;
    pace->paid_until = start + cost;
    return MAX(pace->paid_until - now, 0);
}
