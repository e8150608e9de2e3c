// What the hub has been told about a stream's tables, and how the last survey differs from it.
#pragma once

#include "agent-source/capture.h"

typedef struct Announced Announced;

typedef struct {
    uint64_t table;
    const Wire__Table *shape;   // if it is new, changed or removed
    const Published *sequences; // the table, if they moved
} News;

Announced *announced_new(void);
void announced_free(Announced *announced);

// Starts from the hub's newest cut. With `repeat`, every shape counts as news.
void announced_reset(Announced *announced, const Wire__Head *head, bool repeat);
// Works out the news. This must follow each survey.
void announced_compare(Announced *announced, const Survey *survey);
const News *announced_news(const Announced *announced, size_t *count);
// A table of the last survey that can be read, or NULL.
const Published *announced_find(const Announced *announced, uint64_t table);
// The hub has this cut, which held all the news.
void announced_advance(Announced *announced, const Wire__Cut *cut);
