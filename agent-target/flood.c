#include "agent-target/flood.h"

#include "agent-target/listing.h"

// A row that waits for one that was put off would stop the stream.
static bool has_halting_table(const Stream *stream) {
    for (size_t i = 0; i < stream->tables.count; i++) {
        const Table *table = stream->tables.items[i];
        if (table_is_written(table) && table->mapping->halt_on_error)
            return true;
    }
    return false;
}

static bool can_come_later(const Mapping *mapping, Action action) {
    // A key takes over another spelling's row only in the transaction of that one's delete.
    if (mapping_keeps_rows_unflagged(mapping))
        return false;
    // A shake drops parked deletes, and here it would not infer them again.
    return action != ACTION_DELETE ||
           (!mapping->shape->incomplete && mapping->existing_rows != EXISTING_KEEP);
}

Error *flood_allows(Stream *stream, const Table *table, Action action, bool *allowed) {
    const TryDriver *tries = stream->driver->tries;
    // One flood at a time, or a stream of them would keep the first one's rows waiting for ever.
    *allowed = stream->driver->indexes_rounds && !listing_is_held(stream) &&
               !has_halting_table(stream) && can_come_later(table->mapping, action);
    bool judges = false;
    if (*allowed && tries && tries->judges_transactions)
        TRY(tries->judges_transactions(stream->destination, &judges));
    *allowed &= !judges;
    return NULL;
}

Error *flood_find_untried(Stream *stream) {
    for (size_t i = 0; i < stream->tables.count && stream->driver->indexes_rounds; i++) {
        SCOPED_ARENA(arena);
        SCOPED_BUFFER(cursor);
        ParkedRows page = {0};
        if (stream->tables.items[i]->parked > 0)
            TRY(stream->driver->read_parked(stream->destination, stream->tables.items[i],
                                            (ParkedFilter){PARKED_LISTING, ROUND_UNTRIED, false},
                                            &cursor, &arena, &page));
        stream->put_off |= page.count > 0;
    }
    return NULL;
}
