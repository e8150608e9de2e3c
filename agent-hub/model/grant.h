// What a target may take: tables by pattern, and in routed tables the rows of certain routes.
#pragma once

#include "common/names.h"
#include "common/wire.h"

typedef struct {
    NamePart column;
    Span value; // as a field of row text, or * for all
} Route;

typedef struct {
    Arena arena;
    Wire__Grant *written;
    VECTOR(Pattern) tables;
    VECTOR(Route) routes;
} Grant;

MUST_CHECK Error *grant_new(const Wire__Grant *written, Grant **grant);
void grant_free(Grant *grant);

// Whether it could match a table of that source.
bool grant_has_source(const Grant *grant, const char *source);
bool grant_has_table(const Grant *grant, TableName table);
bool grant_has_any_route(const Grant *grant, const char *column);
bool grant_has_all_routes(const Grant *grant, const char *column);
bool grant_has_route(const Grant *grant, const char *column, Span value);
// Not 0, and the same for the same set of routes.
uint64_t grant_digest_routes(const Grant *grant, const char *column, uint64_t seed);
