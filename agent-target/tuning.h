// Finds, for one table, the number of rows from which the LARGE plan is the faster one. Batches in
// a zone around the limit are timed, under a plan chosen at random. A line is fitted to each plan,
// and the limit moves towards the point where they cross.
#pragma once

#include "common/buffer.h"

typedef enum {
    PLAN_SMALL,
    PLAN_LARGE,
    PLAN_COUNT
} Plan;

#define TUNING_FIRST_LIMIT 1000
#define TUNING_SAMPLES 32 // the newest of each plan are kept

typedef struct {
    uint32_t rows;
    uint32_t time; // in microseconds
} Sample;

typedef struct {
    Sample items[TUNING_SAMPLES]; // the oldest first
    size_t count;
} Samples;

// A zeroed Tuning has no samples and the first limit.
typedef struct {
    uint64_t shape; // a digest of the columns that the samples are for
    size_t limit;   // 0 for the first
    size_t fresh;   // samples since the limit was last judged
    Samples samples[PLAN_COUNT];
} Tuning;

// time = fixed + per_row * rows, in microseconds.
typedef struct {
    bool known; // there are enough samples, of different sizes
    double fixed;
    double per_row;
    double doubt; // the standard error of per_row
} Fit;

typedef struct {
    size_t limit;
    size_t zone_low;
    size_t zone_high;
    Fit fits[PLAN_COUNT];
    bool jumped; // the newest batches cost several times what the earlier ones did
} TuningSummary;

size_t tuning_limit(const Tuning *tuning);
bool tuning_in_zone(const Tuning *tuning, size_t rows);
// `chance` is a random number.
Plan tuning_choose(const Tuning *tuning, size_t rows, uint64_t chance);
// Notes a batch in the zone, and may move the limit.
void tuning_add(Tuning *tuning, Plan plan, size_t rows, int64_t time);
// Starts anew unless the samples are for this shape.
void tuning_expect_shape(Tuning *tuning, uint64_t shape);
TuningSummary tuning_summarize(const Tuning *tuning);

// The stored form is a line of numbers that starts with its version. One that cannot be read
// gives a zeroed Tuning.
void tuning_write(const Tuning *tuning, Buffer *out);
Tuning tuning_read(const char *text);
