// Answers the questions of one inquiry (proto/inquiry.proto).
#pragma once

#include "agent-source/inquiry/line.h"
#include "agent-source/inquiry/pins.h"

// What the inquiries of a group share. It outlives them.
typedef struct {
    const Config *config;
    const char *group;
    const ViewDriver *driver;
    Pins *pins;
} Desk;

typedef struct Answers Answers;

Answers *answers_new(const Desk *desk, uint64_t inquiry, Line *line);
void answers_free(Answers *answers);

// The answer may borrow from `arena` and from `answers`. No question may follow an error.
MUST_CHECK Error *answers_give(Answers *answers, const Wire__Served *served, Arena *arena,
                               Wire__Answer *answer);
