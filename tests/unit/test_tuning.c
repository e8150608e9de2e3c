#include "agent-target/tuning.h"
#include "tests/unit/support.h"

// A table whose plans cost fixed + per_row * rows microseconds.
typedef struct {
    double fixed[PLAN_COUNT];
    double per_row[PLAN_COUNT];
    size_t noise;    // up to this many percent more
    size_t outliers; // percent of the batches take twenty times as long
} World;

static void live_in(Tuning *tuning, World world, uint64_t seed, size_t batches) {
    Dice dice = {seed};
    for (size_t i = 0; i < batches; i++) {
        size_t low = tuning_limit(tuning) / 2;
        size_t rows = low + dice_below(&dice, 3 * low);
        Plan plan = tuning_choose(tuning, rows, dice_below(&dice, 1024));
        double time = world.fixed[plan] + world.per_row[plan] * (double)rows;
        time *= 1 + (double)dice_below(&dice, world.noise + 1) / 100;
        time *= dice_below(&dice, 100) < world.outliers ? 20 : 1;
        tuning_add(tuning, plan, rows, (int64_t)time);
    }
}

TEST_EACH(the_limit_finds_the_crossing_despite_noise_and_outliers, 30) {
    const size_t crossings[] = {100, 1500, 9000};
    size_t crossing = crossings[_i % 3];
    Tuning tuning = {0};
    live_in(&tuning, (World){{100, 100 + 12.0 * (double)crossing}, {20, 8}, 10, 10},
            1 + (uint64_t)_i, 1000);
    ck_assert_uint_gt(tuning_limit(&tuning), crossing * 3 / 4);
    ck_assert_uint_lt(tuning_limit(&tuning), crossing * 4 / 3);
}

TEST_EACH(parallel_or_equal_lines_leave_the_limit_near_its_start, 30) {
    const double gaps[] = {-3000, 0, 3000};
    Tuning tuning = {0};
    live_in(&tuning, (World){{4000, 4000 + gaps[_i % 3]}, {10, 10}, 30, 5}, 1 + (uint64_t)_i, 1000);
    ck_assert_uint_ge(tuning_limit(&tuning), TUNING_FIRST_LIMIT / 4);
    ck_assert_uint_le(tuning_limit(&tuning), TUNING_FIRST_LIMIT * 4);
}

TEST(batches_of_one_size_give_no_line) {
    Tuning tuning = {0};
    for (int i = 0; i < 200; i++)
        tuning_add(&tuning, (Plan)(i % 2), 1000, 5000 + 4000 * (i % 2));
    ck_assert(!tuning_summarize(&tuning).fits[PLAN_SMALL].known);
    ck_assert_uint_eq(tuning_limit(&tuning), TUNING_FIRST_LIMIT);
}

TEST(only_batches_in_the_zone_try_the_other_plan) {
    const Tuning tuning = {0};
    for (uint64_t chance = 0; chance < 16; chance++) {
        ck_assert_int_eq(tuning_choose(&tuning, 499, chance), PLAN_SMALL);
        ck_assert_int_eq(tuning_choose(&tuning, 2001, chance), PLAN_LARGE);
        ck_assert_int_ne(tuning_choose(&tuning, 500, chance),
                         tuning_choose(&tuning, 500, chance + 1));
    }
}

TEST(a_lasting_rise_in_cost_is_a_jump_and_one_slow_batch_is_not) {
    Tuning tuning = {0};
    live_in(&tuning, (World){{100, 5000}, {15, 10}, 10, 0}, 1, 200);
    tuning_add(&tuning, PLAN_SMALL, 1000, 900000);
    ck_assert(!tuning_summarize(&tuning).jumped);
    for (int i = 0; i < 3; i++)
        tuning_add(&tuning, PLAN_SMALL, 1000, 90000);
    ck_assert(tuning_summarize(&tuning).jumped);
}

TEST(the_stored_form_is_bounded_and_reads_back_until_the_shape_changes) {
    Tuning tuning = {.shape = UINT64_MAX};
    live_in(&tuning, (World){{100, 3000}, {20, 8}, 10, 0}, 1, 5000);
    SCOPED_BUFFER(text);
    SCOPED_BUFFER(again);
    tuning_write(&tuning, &text);
    ck_assert_uint_lt(text.size, 1500);

    Tuning read = tuning_read(text.data);
    tuning_expect_shape(&read, UINT64_MAX);
    tuning_write(&read, &again);
    ck_assert_str_eq(again.data, text.data);
    ck_assert_uint_eq(read.samples[PLAN_LARGE].count, TUNING_SAMPLES);

    tuning_expect_shape(&read, 7);
    ck_assert_uint_eq(read.samples[PLAN_LARGE].count, 0);
    ck_assert_uint_eq(tuning_limit(&read), TUNING_FIRST_LIMIT);
    ck_assert_uint_eq(tuning_read("2 7 500 0 400 9000").samples[PLAN_SMALL].count, 0);
}
