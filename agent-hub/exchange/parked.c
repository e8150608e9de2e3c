// Takes a target's lists of parked rows.
#include "agent-hub/exchange/targets.h"
#include "common/clock.h"

#define LONGEST_LISTED_KEY (8 * KIB)
#define MOST_ROWS 10000 // in a page

static Error *find_parked(Hub *hub, Call *call) {
    return offers_find(hub, call, call->request->parked->stream);
}

static Error *take_parked(Hub *hub, Call *call) {
    const Wire__ParkedPage *page = call->request->parked;
    Follower *follower = call->follower;
    if (page->listing == 0)
        return error_new(ERROR_BUG, "a listing of parked rows needs an id");
    if (page->n_rows + page->n_released > MOST_ROWS)
        return error_new(ERROR_BUG, "a page may list at most %d parked rows", MOST_ROWS);
    for (size_t i = 0; i < page->n_released; i++) {
        Wire__ParkedRow *row = page->released[i];
        row->key.len = MIN(row->key.len, LONGEST_LISTED_KEY);
        store_release_parked(hub->store, follower_key(follower),
                             (RowKey){row->table, wire_span(row->key)}, follower->position.number,
                             clock_wall());
    }
    for (size_t i = 0; i < page->n_rows && !hub->overfull; i++) {
        Wire__ParkedRow *row = page->rows[i];
        const Table *table = catalog_find(&call->stream->catalog, row->table);
        if (!table || !follower_claim(follower, table)->granted)
            continue;
        row->error = arena_copy(&call->arena, row->error, strnlen(row->error, LONGEST_PROBLEM));
        row->key.len = MIN(row->key.len, LONGEST_LISTED_KEY);
        row->base.n_unknown_fields = 0;
        store_put_parked(hub->store, follower_key(follower), page->listing, row);
    }
    bool more = false;
    if (page->last) {
        TRY(store_end_listing(hub->store, follower_key(follower), page->listing,
                              follower->position.number, clock_wall(), &more));
        follower->unsaved |= follower->parked != page->parked;
        follower->parked = page->parked;
    }
    call_reply_done(call);
    call->reply.done->in_part = more;
    return NULL;
}

const Service PARKED_SERVICE = {.find = find_parked, .take = take_parked};
