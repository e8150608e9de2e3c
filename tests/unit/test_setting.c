#include "common/clock.h"
#include "common/setting.h"
#include "tests/unit/support.h"

static Error *parse(OptionType type, const char *text, int64_t minimum, int64_t *number) {
    Option option = {.name = "x", .type = type, .choices = "hard|soft|rigid", .minimum = minimum};
    Setting setting = {.option = &option, .text = text};
    Error *error = setting_parse(test_arena(), &setting);
    *number = setting.number;
    return error;
}

static const struct {
    OptionType type;
    const char *text;
    int64_t number;
} GOOD[] = {
    {OPTION_DURATION, "250ms", 250 * MILLISECOND},
    {OPTION_DURATION, "1M", 60 * SECOND},
    {OPTION_DURATION, "1.5h", 5400 * SECOND},
    {OPTION_DURATION, "4.1s", 4100 * MILLISECOND},
    {OPTION_DURATION, "7 Days", 7 * 86400 * SECOND},
    {OPTION_DURATION, "0", 0},
    {OPTION_SIZE, "64kB", 65536},
    {OPTION_SIZE, "10 GB", 10737418240},
    {OPTION_RATE, "2MB", 2097152},
    {OPTION_RATE, "500 kB/s", 512000},
    {OPTION_RATE, "20Mbit/s", 2500000},
    {OPTION_COUNT, "010", 10},
    {OPTION_COUNT, "999999999999999999", 999999999999999999},
    {OPTION_BOOLEAN, "YES", 1},
    {OPTION_BOOLEAN, "true", 1},
    {OPTION_BOOLEAN, "Off", 0},
    {OPTION_BOOLEAN, "0", 0},
    {OPTION_CHOICE, "Rigid", 2},
};

TEST_EACH(a_value_means_what_it_says, COUNT_OF(GOOD)) {
    int64_t number = -1;
    ASSERT_OK(parse(GOOD[_i].type, GOOD[_i].text, 0, &number));
    ck_assert_int_eq(number, GOOD[_i].number);
}

static const struct {
    OptionType type;
    const char *text;
    const char *error;
} BAD[] = {
    {OPTION_DURATION, "60", "usage: \"60\" is not a duration; hint: write a number and a unit"},
    {OPTION_DURATION, "-1s", "is not a duration"},
    {OPTION_DURATION, "1.2.3s", "is not a duration"},
    {OPTION_DURATION, "1e3s", "is not a duration"},
    {OPTION_DURATION, "1m30s", "is not a duration"},
    {OPTION_DURATION, "0 parsecs", "is not a duration"},
    {OPTION_DURATION, "99999999999999999999d", "is not a duration"},
    {OPTION_SIZE, "10", "is not a size"},
    {OPTION_SIZE, "1,5GB", "is not a size"},
    {OPTION_RATE, "1MB/h", "is not a rate"},
    {OPTION_COUNT, "1,000", "is not a whole number"},
    {OPTION_COUNT, "-1", "is not a whole number"},
    {OPTION_COUNT, "9999999999999999999", "is not a whole number"},
    {OPTION_BOOLEAN, "ye", "is not yes or no"},
    {OPTION_CHOICE, "sotf", "write hard, soft or rigid; did you mean soft?"},
    {OPTION_CHOICE, "hard|soft", "is not one of its choices"},
    {OPTION_NAMES, " , ", "is not a list of names"},
    {OPTION_NAMES, "a, \"b", "is not a well-formed name"},
    {OPTION_TABLES, "a, b.c.d", "\"b.c.d\" is not a well-formed name"},
};

TEST_EACH(a_doubtful_value_is_refused_not_guessed, COUNT_OF(BAD)) {
    int64_t number = 0;
    ASSERT_FAILS(parse(BAD[_i].type, BAD[_i].text, 0, &number), BAD[_i].error);
}

TEST(a_value_below_the_minimum_is_told_the_minimum) {
    int64_t number = 0;
    ASSERT_OK(parse(OPTION_DURATION, "1s", SECOND, &number));
    ASSERT_FAILS(parse(OPTION_DURATION, "999ms", SECOND, &number),
                 "999ms is too small; hint: write 1000ms or more");
}
