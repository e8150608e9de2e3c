// What verify and reconcile ask of a database engine. A mirror holds the right rows of one table,
// or those that are in doubt, and works out how the table differs from them. It lives on the job's
// own connection, and leaves nothing behind when that ends.
#pragma once

#include "agent-target/driver.h"

typedef struct Mirror Mirror;

// Which rows of the table the mirror speaks for. Soft-deleted rows, other sources' rows, and those
// that the table's settings keep are never redundant.
typedef struct {
    const Wire__Order *order;     // its range, since_oldest and partition
    const Wire__Dataset *dataset; // or NULL
    bool whole;                   // all rows in range; otherwise only the keys of doubt()
} Reach;

typedef Error *LineReader(void *context, Span line);
typedef Error *DifferenceReader(void *context, const Wire__Difference *difference);

typedef struct MirrorDriver {
    // The table has been inspected on this connection.
    Error *(*open)(Destination *destination, const Table *table, Reach reach, Mirror **mirror);
    void (*close)(Mirror *mirror);

    // Every read from take_snapshot() to drop_snapshot() sees the database as it was at the first.
    // The table is locked only while a call runs.
    Error *(*take_snapshot)(Mirror *mirror);
    Error *(*drop_snapshot)(Mirror *mirror);

    // For each column of the shape, the form in which both ends should hash it.
    void (*choose_forms)(Mirror *mirror, Wire__Form *forms);
    // Hands over the table's rows in reach, as the source would print them if they are right, with
    // a field for each column of the shape. Two different values never print the same.
    Error *(*scan)(Mirror *mirror, LineReader *reader, void *context);

    // These take row text: right rows, keys whose rows are in doubt, and UNREADABLE lines.
    Error *(*stage)(Mirror *mirror, Span rows);
    Error *(*doubt)(Mirror *mirror, Span keys);
    Error *(*stage_unreadable)(Mirror *mirror, Span lines);

    // Works out the delta by the rules that replication writes by. Fills in the finding's columns,
    // counts of differences, samples and conditions. The reader, if any, gets every difference.
    Error *(*compare)(Mirror *mirror, Arena *arena, Wire__Finding *finding,
                      DifferenceReader *reader, void *context);

    // Notes keys that the live path has written or deleted since the attempt began.
    Error *(*overtake)(Mirror *mirror, Span keys);
} MirrorDriver;
