#include "agent-target/tuning.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#define FORMAT 1
#define LOWEST_LIMIT 16
#define HIGHEST_LIMIT 32768
#define ZONE_FACTOR 2 // either way; also the most that the limit moves in one step
#define FEWEST_FITTED 12
#define SAMPLES_PER_STEP 8
#define RARE_TRIAL 8   // once both plans are known, one batch in this many tries the other
#define SIGNIFICANCE 5 // standard errors
#define LEAST_GAP 0.05 // between the slopes, as a share of the steeper
#define NEWEST 5       // samples that show a jump
#define JUMP_FACTOR 3.0

size_t tuning_limit(const Tuning *tuning) {
    return tuning->limit ? tuning->limit : TUNING_FIRST_LIMIT;
}

bool tuning_in_zone(const Tuning *tuning, size_t rows) {
    return rows >= tuning_limit(tuning) / ZONE_FACTOR && rows <= tuning_limit(tuning) * ZONE_FACTOR;
}

Plan tuning_choose(const Tuning *tuning, size_t rows, uint64_t chance) {
    bool known = tuning->samples[PLAN_SMALL].count == TUNING_SAMPLES &&
                 tuning->samples[PLAN_LARGE].count == TUNING_SAMPLES;
    bool trial = tuning_in_zone(tuning, rows) && chance % (known ? RARE_TRIAL : 2) == 0;
    return (rows > tuning_limit(tuning)) != trial ? PLAN_LARGE : PLAN_SMALL;
}

static int compare(const void *a, const void *b) {
    double first = *(const double *)a;
    double second = *(const double *)b;
    return (first > second) - (first < second);
}

static double median(double *values, size_t count) {
    qsort(values, count, sizeof *values, compare);
    return (values[(count - 1) / 2] + values[count / 2]) / 2;
}

// The slope is the median of those between all pairs (Theil and Sen), so outliers do not bend it.
static Fit fit_line(const Sample *samples, size_t count) {
    double values[TUNING_SAMPLES * TUNING_SAMPLES / 2];
    size_t pairs = 0;
    double spread = 0; // the sum of squared distances from the mean size
    for (size_t i = 0; i < count; i++) {
        for (size_t j = 0; j < i; j++) {
            double rows = (double)samples[i].rows - samples[j].rows;
            spread += rows * rows / (double)count;
            if (samples[i].rows != samples[j].rows)
                values[pairs++] = ((double)samples[i].time - samples[j].time) / rows;
        }
    }
    if (count < FEWEST_FITTED || pairs < 2 * count)
        return (Fit){0};
    Fit fit = {.known = true, .per_row = median(values, pairs)};
    for (size_t i = 0; i < count; i++)
        values[i] = samples[i].time - fit.per_row * samples[i].rows;
    fit.fixed = median(values, count);
    for (size_t i = 0; i < count; i++)
        values[i] = fabs(values[i] - fit.fixed);
    // The factor turns a median deviation into a standard one.
    fit.doubt = 1.5 * median(values, count) / sqrt(spread);
    return fit;
}

static Fit fit_plan(const Tuning *tuning, Plan plan) {
    return fit_line(tuning->samples[plan].items, tuning->samples[plan].count);
}

// Lines that are parallel, for all that the noise lets one tell, say nothing about a crossing.
static void judge_limit(Tuning *tuning) {
    Fit small = fit_plan(tuning, PLAN_SMALL);
    Fit large = fit_plan(tuning, PLAN_LARGE);
    double gap = small.per_row - large.per_row;
    if (!small.known || !large.known || gap <= SIGNIFICANCE * hypot(small.doubt, large.doubt) ||
        gap <= LEAST_GAP * fabs(small.per_row))
        return;
    double limit = (double)tuning_limit(tuning);
    double crossing = (large.fixed - small.fixed) / gap;
    crossing = MIN(MAX(crossing, limit / ZONE_FACTOR), limit * ZONE_FACTOR);
    tuning->limit = (size_t)MIN(MAX(crossing, LOWEST_LIMIT), HIGHEST_LIMIT);
}

static void keep(Samples *samples, Sample sample) {
    if (samples->count == TUNING_SAMPLES)
        memmove(samples->items, samples->items + 1, --samples->count * sizeof(Sample));
    samples->items[samples->count++] = sample;
}

void tuning_add(Tuning *tuning, Plan plan, size_t rows, int64_t time) {
    keep(&tuning->samples[plan], (Sample){(uint32_t)rows, (uint32_t)MIN(time, UINT32_MAX)});
    if (++tuning->fresh < SAMPLES_PER_STEP)
        return;
    tuning->fresh = 0;
    judge_limit(tuning);
}

void tuning_expect_shape(Tuning *tuning, uint64_t shape) {
    if (tuning->shape != shape)
        *tuning = (Tuning){.shape = shape};
}

static bool has_jumped(const Samples *samples) {
    if (samples->count < NEWEST + FEWEST_FITTED)
        return false;
    size_t older = samples->count - NEWEST;
    double costs[TUNING_SAMPLES];
    for (size_t i = 0; i < samples->count; i++)
        costs[i] = (double)samples->items[i].time / MAX(samples->items[i].rows, 1);
    return median(costs + older, NEWEST) > JUMP_FACTOR * median(costs, older);
}

TuningSummary tuning_summarize(const Tuning *tuning) {
    size_t limit = tuning_limit(tuning);
    return (TuningSummary){limit,
                           limit / ZONE_FACTOR,
                           limit * ZONE_FACTOR,
                           {fit_plan(tuning, PLAN_SMALL), fit_plan(tuning, PLAN_LARGE)},
                           has_jumped(&tuning->samples[PLAN_SMALL]) ||
                               has_jumped(&tuning->samples[PLAN_LARGE])};
}

void tuning_write(const Tuning *tuning, Buffer *out) {
    buffer_format(out, "%d %" PRIu64 " %zu", FORMAT, tuning->shape, tuning->limit);
    for (int plan = 0; plan < PLAN_COUNT; plan++) {
        const Samples *samples = &tuning->samples[plan];
        for (size_t i = 0; i < samples->count; i++)
            buffer_format(out, " %d %" PRIu32 " %" PRIu32, plan, samples->items[i].rows,
                          samples->items[i].time);
    }
}

static bool read_triple(const char **text, uint64_t numbers[3]) {
    for (int i = 0; i < 3; i++) {
        char *end = NULL;
        numbers[i] = strtoull(*text, &end, 10);
        if (end == *text)
            return false;
        *text = end;
    }
    return true;
}

Tuning tuning_read(const char *text) {
    uint64_t numbers[3];
    if (!read_triple(&text, numbers) || numbers[0] != FORMAT || numbers[2] > HIGHEST_LIMIT)
        return (Tuning){0};
    Tuning tuning = {.shape = numbers[1], .limit = numbers[2]};
    while (read_triple(&text, numbers) && numbers[0] < PLAN_COUNT)
        keep(&tuning.samples[numbers[0]], (Sample){(uint32_t)numbers[1], (uint32_t)numbers[2]});
    return tuning;
}
