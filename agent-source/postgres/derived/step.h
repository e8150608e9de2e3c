// Runs a statement that holds a user's query, within an open transaction. Its names mean what they
// do to the agent's role, and the planner is free. An error leaves the transaction usable.
#pragma once

#include "agent-source/postgres/relation.h"
#include "common/config.h"

// The reader gets each row as row text.
MUST_CHECK Error *step_run(Pg *pg, const char *sql, PgParams params, PgLineReader *reader,
                           void *context);
// It prepares nothing, so the result may have other columns each time.
MUST_CHECK Error *step_describe(Pg *pg, const char *sql, PGresult **result);

typedef struct {
    double cost;
    uint64_t rows;
} Forecast;

MUST_CHECK Error *step_forecast(Pg *pg, const char *sql, PgParams params, Forecast *forecast);

// Whether the error is that of some row, or of a value that was given.
bool step_failed_on_row(const Error *error);
// Makes a fault in the query the config's. A privilege or a lock is none.
MUST_CHECK Error *step_blame(const Config *config, const Setting *query, Error *error);

// Keys or watched values go in as an array of texts for each column. This is the FROM item that
// makes rows of them, with columns c0, c1 and so on.
const char *step_given(Arena *arena, size_t columns);
const char *step_given_nothing(Arena *arena, size_t columns); // needs no parameters
PgParams step_arrays(Arena *arena, const Span *rows, size_t count, size_t columns);
