// Fills a copy of the table, or of one partition, and swaps it in. The copy is made of the table's
// own rows and the delta.
#pragma once

#include "agent-target/postgres/mirror/state.h"

// Makes the order's partition the mirror's part.
MUST_CHECK Error *exchange_find_partition(Mirror *mirror);
// Fails with the names of all that forbids the swap.
MUST_CHECK Error *exchange_check(Mirror *mirror);
// Drops the copy, if there is one.
MUST_CHECK Error *exchange_give_up(Mirror *mirror);

// The driver's fill_copy(), swap_copy(), settle_copy() and sweep_copies().
MUST_CHECK Error *exchange_fill(Mirror *mirror);
MUST_CHECK Error *exchange_swap(Mirror *mirror, bool *swapped);
MUST_CHECK Error *exchange_settle(Mirror *mirror);
MUST_CHECK Error *exchange_sweep(Destination *destination, bool *all_gone);
