// What one delivery has done to the parked rows. While that is little, the hub need not get a long
// list of them again.
#pragma once

#include "agent-target/stream.h"

typedef struct {
    Arena arena;
    size_t rows; // parked or released
    size_t size; // of their keys
    uint64_t round;
    TableList refusing;
    VECTOR(Wire__ParkedRow *) released;
} Amendment;

void amendment_add_parked(Amendment *amendment, Table *table, uint64_t round, const ParkedRow *rows,
                          size_t count);
// Some of the keys may not have been parked.
void amendment_add_released(Amendment *amendment, const Table *table, Rows keys);
// Whether it has stopped keeping track.
bool amendment_is_large(const Amendment *amendment);
// Leaves it empty.
void amendment_free(Amendment *amendment);
