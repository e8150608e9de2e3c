// The target agent's config options.
#pragma once

#include "common/config.h"
#include "common/wire.h"

extern const ConfigSchema TARGET_CONFIG;

// Inferred deletes stop when they exceed both bounds.
typedef struct {
    uint64_t rows;
    uint64_t percent;
} DeleteLimit;

typedef struct {
    NamePart from;
    NamePart to;
} Rename;

typedef VECTOR(Rename) Renames;

typedef VECTOR(Wire__Order__Pattern) Cycle;

// The readers of options that have a syntax of their own.
MUST_CHECK Error *delete_limit_parse(const char *text, DeleteLimit *limit);
MUST_CHECK Error *renames_parse(Arena *arena, const char *text, Renames *renames);
MUST_CHECK Error *cycle_parse(Arena *arena, const char *text, Cycle *cycle);
