// Puts right rows into an attempt's mirror as they arrive.
#pragma once

#include "agent-target/keyspool.h"
#include "agent-target/reconcile/inquiry.h"
#include "common/tally.h"

// Starts zeroed, but for the first two.
typedef struct {
    Attempt *attempt;
    Inquiry *inquiry; // for the calls that fetch
    Tally *tally;     // of the rows, or NULL
    // For each column of the table's shape, its place in an arriving row; NULL if they are the
    // same.
    const size_t *places;
    uint64_t rows;
    uint64_t estimated_rows;
} Intake;

void intake_free(Intake *intake);
// Returns the forms that the tally hashes by.
Wire__Form *intake_start_tally(Intake *intake);
// Notes the tally's rows and digest in the finding.
void intake_record(Attempt *attempt, const Tally *tally);

// A TextReader.
MUST_CHECK Error *intake_take(void *context, Wire__Chunk__Kind kind, Span text);
// A KeysReader: puts these keys in doubt, and fetches their rows.
MUST_CHECK Error *intake_doubt(void *context, Span keys);
MUST_CHECK Error *intake_fetch_all(Intake *intake);
// After that, fetches the rows that are in range at the target and outside it at the source.
MUST_CHECK Error *intake_fetch_unmatched(Attempt *attempt, Inquiry *inquiry);
