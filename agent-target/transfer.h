// Gathers the deliveries that make up one transaction. It outlasts a broken link and a session, so
// that nothing is fetched twice.
#pragma once

#include "agent-target/changes.h"

typedef struct {
    Changes *changes;
    uint64_t terms; // a digest of all that decides which chunks the hub sends
    int64_t began_at;
    uint32_t next_chunk;    // not 0: a cut has arrived in part
    Wire__Position through; // not 0: these cuts have arrived, and more are to join them
} Transfer;

// Whether the transaction has arrived in part.
bool transfer_is_open(const Transfer *transfer);
// Drops what has arrived.
void transfer_reset(Transfer *transfer, uint64_t terms);
// Makes the pull ask for the rest, or starts anew if the terms have changed.
void transfer_resume(Transfer *transfer, uint64_t terms, Wire__Pull *pull);
// Unless the transfer is still open afterwards, `changes` is ready to be applied.
MUST_CHECK Error *transfer_take(Transfer *transfer, const Wire__Delivery *delivery);
