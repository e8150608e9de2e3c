#include "agent-target/sqlserver/verdicts.h"

#include "common/keyset.h"

#include <stdlib.h>

// A rehearsal lacks the transaction's earlier writes, which a trigger may look at. So a few rows
// are still judged in the transaction itself.
#define FEWEST_VERDICTS 8
#define LARGEST_REHEARSAL 256

// For one batch.
typedef struct Verdicts {
    uint64_t transaction;
    uint64_t table;
    Action action;
    bool enough; // of them to count
    Arena arena;
    KeySet batch;
    Error **errors; // by the rows' numbers in `batch`
} Verdicts;

void ms_verdicts_forget(Destination *destination) {
    Verdicts *verdicts = destination->verdicts;
    if (!verdicts)
        return;
    for (size_t i = 0; i < verdicts->batch.count; i++)
        error_free(verdicts->errors[i]);
    keyset_free(&verdicts->batch);
    arena_free(&verdicts->arena);
    free(verdicts);
    destination->verdicts = NULL;
}

static const Verdicts *current(const Destination *destination, const Table *table, Action action) {
    const Verdicts *verdicts = destination->verdicts;
    return verdicts && verdicts->transaction == destination->transactions &&
                   verdicts->table == table->id && verdicts->action == action
               ? verdicts
               : NULL;
}

static Verdicts *start(Destination *destination, const Table *table, Action action, Rows rows) {
    ms_verdicts_forget(destination);
    Verdicts *verdicts = destination->verdicts = memory_new(sizeof *verdicts);
    *verdicts =
        (Verdicts){.transaction = destination->transactions, .table = table->id, .action = action};
    verdicts->errors = ARENA_NEW(&verdicts->arena, Error *, rows.count);
    for (size_t i = 0; i < rows.count; i++)
        keyset_keep(&verdicts->batch, &verdicts->arena, rows.items[i]);
    return verdicts;
}

// Another error than the batch's may come from what the rehearsal lacks, and counts for nothing.
Error *ms_verdicts_find(Destination *destination, const Table *table, Action action, Rows rows,
                        const Error *error, Rehearsal *rehearse, void *context) {
    const Verdicts *known = current(destination, table, action);
    if (rows.count < FEWEST_VERDICTS ||
        (known && keyset_find(&known->batch, rows.items[0]) != KEYSET_ABSENT))
        return NULL;
    Verdicts *verdicts = start(destination, table, action, rows);
    size_t found = 0;
    for (size_t done = 0, window = LARGEST_REHEARSAL; done < verdicts->batch.count;) {
        Rows part = {verdicts->batch.keys + done, MIN(window, verdicts->batch.count - done), false};
        Error *outcome = rehearse(context, part);
        if (error_is_passing(outcome))
            return outcome;
        bool again = outcome && outcome->class == ERROR_ROW &&
                     ms_error_number(outcome) == ms_error_number(error);
        if (again && part.count == 1) {
            verdicts->errors[done] = error_copy(outcome);
            found++;
        }
        error_free(outcome);
        window = again ? MAX(part.count / 2, 1) : MIN(2 * part.count, LARGEST_REHEARSAL);
        done += !again || part.count == 1 ? part.count : 0;
    }
    verdicts->enough = found >= FEWEST_VERDICTS;
    return NULL;
}

Error *ms_verdicts_apply(const Destination *destination, const Table *table, Action action,
                         Rows rows) {
    const Verdicts *verdicts = current(destination, table, action);
    for (size_t i = 0; verdicts && verdicts->enough && i < rows.count; i++) {
        size_t number = keyset_find(&verdicts->batch, rows.items[i]);
        if (number != KEYSET_ABSENT && verdicts->errors[number])
            return error_copy(verdicts->errors[number]);
    }
    return NULL;
}
