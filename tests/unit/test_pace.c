#include "agent-source/inquiry/pace.h"
#include "common/clock.h"
#include "common/dataset.h"
#include "tests/unit/support.h"

#include <stdlib.h>
#include <time.h>

#define MINUTE (60 * SECOND)
#define HOUR (60 * MINUTE)

static const Option OPTIONS[] = {
    {.name = "window", .scope = SCOPE_TABLE, .per_dataset = true, .check = pace_check_window},
    {.name = "max_rows_per_second",
     .type = OPTION_COUNT,
     .scope = SCOPE_TABLE,
     .per_dataset = true},
    DATASET_OPTIONS,
};

static const ConfigSchema SCHEMA = {"source", OPTIONS, COUNT_OF(OPTIONS)};

static Config *config; // of the running test

static Pace pace_of(const char *text, const char *table, const char *dataset) {
    config_free(config);
    write_file("a.ini", span_of(arena_format(test_arena(), "[source]\n%s", text)));
    ASSERT_OK(config_read("a.ini", &SCHEMA, &config));
    return pace_for(config, (TableName){NULL, "public", table}, dataset);
}

static const struct {
    const char *window;
    int64_t local;
    bool open;
} MOMENTS[] = {
    {"22:00-05:00", 22 * HOUR, true},     {"22:00-05:00", 22 * HOUR - 1, false},
    {"22:00-05:00", 24 * HOUR, true},     {"22:00-05:00", 29 * HOUR - 1, true},
    {"22:00-05:00", 29 * HOUR, false},    {"9:30 – 17:00", 9 * HOUR + 30 * MINUTE, true},
    {"9:30 - 17:00", 17 * HOUR, false},   {"00:00-24:00", 24 * HOUR - 1, true},
    {"23:00-00:00", 24 * HOUR - 1, true}, {"23:00-00:00", 24 * HOUR, false},
};

TEST_EACH(a_window_goes_by_local_time_and_may_span_midnight, COUNT_OF(MOMENTS)) {
    setenv("TZ", "EAST-3", 1);
    tzset();
    Pace pace = pace_of(arena_format(test_arena(), "window = %s", MOMENTS[_i].window), "t", NULL);
    ck_assert(pace_is_open(&pace, MOMENTS[_i].local - 3 * HOUR) == MOMENTS[_i].open);
}

static const char *const NO_WINDOWS[] = {"22:00",        "22-5",        "22:00-22:00",
                                         "24:00-01:00",  "01:60-03:00", "01:00-24:01",
                                         "1:00-2:00 pm", "22:00-"};

TEST_EACH(a_malformed_window_is_refused, COUNT_OF(NO_WINDOWS)) {
    ASSERT_FAILS(pace_check_window(NO_WINDOWS[_i]), "is not a window; hint: write two different");
}

TEST(a_dataset_beats_its_table_which_beats_the_main_section) {
    const char *text =
        "max_rows_per_second = 1\n[table t]\nmax_rows_per_second = 2\n"
        "[dataset own]\nquery = q\nmax_rows_per_second = 3\n"
        "[dataset free]\nquery = q\nmax_rows_per_second =\n[dataset plain]\nquery = q";
    ck_assert_int_eq(pace_of(text, "other", "plain").rate, 1);
    ck_assert_int_eq(pace_of(text, "t", "plain").rate, 2);
    ck_assert_int_eq(pace_of(text, "t", "own").rate, 3);
    ck_assert_int_eq(pace_of(text, "t", "free").rate, 0);
}

TEST(rows_are_paid_for_and_an_idle_spell_earns_one_step_at_most) {
    Pace pace = pace_of("max_rows_per_second = 1000", "t", NULL);
    int64_t now = HOUR;
    for (int step = 0; step < 50; step++) {
        now += pace_charge(&pace, pace_step(&pace), now);
        now += 30 * MILLISECOND;
    }
    ck_assert_int_eq(now, HOUR + 5 * SECOND + 30 * MILLISECOND);
    ck_assert_int_eq(pace_charge(&pace, 1000, now + HOUR), 900 * MILLISECOND);
}
