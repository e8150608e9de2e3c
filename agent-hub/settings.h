// The options of hub.ini, which the hub and the CLI both read.
#pragma once

#include "common/config.h"

// The texts belong to the config.
typedef struct {
    const char *listen;
    const char *http; // or NULL
    const char *data;
    int64_t history;
    int64_t retention;
    int64_t max_disk;
} Settings;

extern const ConfigSchema HUB_SCHEMA;

Settings settings_of(const Config *config);
