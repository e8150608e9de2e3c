// One connection to a PostgreSQL target, and its transactions.
#pragma once

#include "agent-target/bindings.h"
#include "agent-target/driver.h"
#include "common/postgres/schema.h"
#include "common/postgres/sql.h"

struct Destination {
    Pg *pg;
    Arena arena;
    const char *target;
    const char *stream; // its id in rowcast.target_streams; "0" until one is open
    uint64_t cut;
    bool installed;
    bool altered; // so that some prepared statements are of no further use
    int tries;    // that are open
    Bindings bindings;
    struct Knot *knot;
};

extern const PgPart TARGET_PART;

// A number as a parameter. An unsigned one keeps its bits in a bigint.
typedef struct {
    char text[24];
} NumberText;

NumberText number_text(uint64_t number);
#define NUMBER(number) (number_text(number).text)
#define TRUTH(value) ((value) ? "true" : "false")

// Appends bytes in the text form of bytea.
void bytea_add(Buffer *out, Span bytes);
Span bytea_read(Arena *arena, const PGresult *result, int row, int column);
bool destination_is_unicode(const Destination *destination);
// Appends text for people to read, with what the database's encoding may lack as \xNN.
void destination_add_shown(const Destination *destination, Buffer *out, Span text);

MUST_CHECK Error *destination_connect(const char *url, const char *target,
                                      Destination **destination);
void destination_close(Destination *destination);
MUST_CHECK Error *destination_step_aside(Destination *destination);
void destination_set_vigil(Destination *destination, Vigil *vigil, void *context);

void destination_begin(Destination *destination);
MUST_CHECK Error *destination_commit(Destination *destination, const Wire__Position *position);
void destination_roll_back(Destination *destination);
MUST_CHECK Error *destination_finish(Destination *destination);
void destination_begin_try(Destination *destination);
MUST_CHECK Error *destination_end_try(Destination *destination, Error *outcome);
void destination_defer_constraints(Destination *destination, bool deferred);
MUST_CHECK Error *destination_judges_transactions(Destination *destination, bool *judges);
// Lets the statements that follow in this transaction read whole tables, or ends that.
void destination_allow_scans(Destination *destination, bool allowed);
