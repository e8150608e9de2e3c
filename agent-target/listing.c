#include "agent-target/listing.h"

#include "agent-target/parked_rows.h"
#include "common/clock.h"
#include "common/log.h"
#include "common/random.h"

#include <inttypes.h>
#include <stdlib.h>

#define LONGEST_PROMPT 1000 // rows
#define STEP_TIME (100 * MILLISECOND)
#define TIME_SHARE 10

// What the hub has yet to hear.
typedef struct {
    uint64_t edition;
    uint64_t first_cut; // that has changed the parked rows, or 0
} News;

struct Listing {
    uint64_t listed; // the edition that the hub has
    News sending;    // in the listing under way
    News waiting;    // since that began
    uint64_t held;   // the first cut whose rows are not all tried, or 0
    uint64_t id;     // of the listing under way, or 0
    size_t table;
    Buffer cursor;
    int64_t due;
    bool announced; // the log says that rows are parked

    Arena arena;
    Wire__ParkedPage *amendment; // to be sent, or NULL
};

// 0 stands for none.
static uint64_t earlier_cut(uint64_t a, uint64_t b) {
    return a && b ? MIN(a, b) : MAX(a, b);
}

static void announce(struct Listing *listing, uint64_t parked) {
    if (parked > 0 && !listing->announced)
        log_warning("%" PRIu64 " rows are parked; `rowcast parked` says why", parked);
    if (parked == 0 && listing->announced)
        log_info("no rows are parked any more");
    listing->announced = parked > 0;
}

uint64_t listing_note(Stream *stream, uint64_t cut) {
    if (!stream->listing)
        stream->listing = memory_new(sizeof *stream->listing);
    News *news = &stream->listing->waiting;
    if (stream->parked_changed) {
        news->edition++;
        news->first_cut = earlier_cut(news->first_cut, cut);
        announce(stream->listing, stream_parked(stream));
    }
    if (stream->put_off)
        stream->listing->held = earlier_cut(stream->listing->held, cut);
    stream->parked_changed = false;
    return news->edition;
}

void listing_release(Stream *stream) {
    struct Listing *listing = stream->listing;
    stream->parked_changed = true;
    listing_note(stream, listing->held);
    listing->held = 0;
    listing->id = 0; // the listing under way is outdated
}

bool listing_is_held(const Stream *stream) {
    return stream->listing && stream->listing->held;
}

bool listing_covers(const Stream *stream, uint64_t edition) {
    return stream->listing && stream->listing->listed >= edition;
}

uint64_t listing_first_unlisted(const Stream *stream) {
    const struct Listing *listing = stream->listing;
    return earlier_cut(listing->held,
                       earlier_cut(listing->sending.first_cut, listing->waiting.first_cut));
}

static Wire__ParkedRow *wire_row(Arena *arena, const Table *table, const ParkedRow *entry) {
    Wire__ParkedRow *row = wire_new(arena, &wire__parked_row__descriptor);
    row->table = table->id;
    row->key = wire_bytes(entry->key);
    row->delete_ = entry->is_delete;
    row->error = (char *)entry->error;
    row->attempts = entry->attempts;
    row->since_cut = entry->since_cut;
    row->parked_at_us = entry->parked_at;
    return row;
}

typedef struct {
    Arena *arena;
    const Table *table;
    VECTOR(Wire__ParkedRow *) rows;
} Adding;

static Error *add_entry(void *context, const ParkedRow *entry) {
    Adding *adding = context;
    ParkedRow kept = *entry;
    kept.key.data = arena_copy(adding->arena, entry->key.data, entry->key.size);
    kept.error = arena_text(adding->arena, entry->error);
    VECTOR_ADD(adding->arena, adding->rows, wire_row(adding->arena, adding->table, &kept));
    return NULL;
}

// Reads the entries now: a retry would move them to another round.
static Error *amend(Stream *stream, Amendment *amendment) {
    struct Listing *listing = stream->listing;
    Arena *arena = &listing->arena;
    *arena = amendment->arena;
    amendment->arena = (Arena){0};
    Adding adding = {.arena = arena};
    for (size_t i = 0; i < amendment->refusing.count; i++) {
        adding.table = amendment->refusing.items[i];
        TRY(parked_rows_each(stream->driver->read_parked, stream->destination, adding.table,
                             (ParkedFilter){PARKED_LISTING, amendment->round, false}, add_entry,
                             &adding));
    }
    listing->amendment = wire_new(arena, &wire__parked_page__descriptor);
    listing->amendment->rows = adding.rows.items;
    listing->amendment->n_rows = adding.rows.count;
    listing->amendment->released = amendment->released.items;
    listing->amendment->n_released = amendment->released.count;
    return NULL;
}

static bool is_worth_sending(const Stream *stream, const Amendment *amendment) {
    return stream->listing->announced && stream_parked(stream) > LONGEST_PROMPT &&
           !stream->listing->amendment && !amendment_is_large(amendment) &&
           (amendment->refusing.count == 0 || stream->driver->indexes_rounds);
}

Error *listing_note_delivery(Stream *stream, uint64_t cut, Amendment *amendment) {
    if (amendment->rows > 0 && is_worth_sending(stream, amendment))
        TRY(amend(stream, amendment));
    else
        stream->parked_changed |= amendment->rows > 0;
    listing_note(stream, cut);
    return NULL;
}

// Leaves the page without rows after the last table.
static Error *fill_page(Stream *stream, Arena *arena, Wire__ParkedPage *page) {
    struct Listing *listing = stream->listing;
    for (; listing->table < stream->tables.count; listing->table++) {
        const Table *table = stream->tables.items[listing->table];
        ParkedRows entries = {0};
        if (table->parked > 0)
            TRY(stream->driver->read_parked(stream->destination, table,
                                            (ParkedFilter){.kind = PARKED_LISTING},
                                            &listing->cursor, arena, &entries));
        page->rows = ARENA_NEW(arena, Wire__ParkedRow *, entries.count);
        for (; page->n_rows < entries.count; page->n_rows++)
            page->rows[page->n_rows] = wire_row(arena, table, &entries.items[page->n_rows]);
        if (page->n_rows > 0)
            return NULL;
        buffer_cut(&listing->cursor, 0);
    }
    return NULL;
}

static Error *call_hub(Stream *stream, Link *link, Wire__ParkedPage *page, bool *in_part) {
    SCOPED_ARENA(arena);
    page->stream = (Wire__StreamName *)stream->name;
    // The end of the listing under way must not drop an amendment's rows.
    page->listing = stream->listing->id ? stream->listing->id : random_id();
    page->parked = stream_parked(stream);
    Wire__Request request = WIRE__REQUEST__INIT;
    request.body_case = WIRE__REQUEST__BODY_PARKED;
    request.parked = page;
    Wire__Reply *reply = NULL;
    TRY(link_call(link, &request, WIRE__REPLY__BODY_DONE, &arena, &reply));
    *in_part = reply->done->in_part;
    return NULL;
}

static Error *send_amendment(Stream *stream, Link *link) {
    struct Listing *listing = stream->listing;
    if (listing->amendment)
        TRY(call_hub(stream, link, listing->amendment, &(bool){false}));
    listing->amendment = NULL;
    arena_free(&listing->arena);
    return NULL;
}

static Error *send_page(Stream *stream, Link *link) {
    struct Listing *listing = stream->listing;
    SCOPED_ARENA(arena);
    Wire__ParkedPage page = WIRE__PARKED_PAGE__INIT;
    TRY(fill_page(stream, &arena, &page));
    page.last = page.n_rows == 0;
    bool in_part = false;
    TRY(call_hub(stream, link, &page, &in_part));
    if (page.last && !in_part) {
        listing->listed = listing->sending.edition;
        listing->sending = (News){0};
        listing->id = 0;
    }
    return NULL;
}

// A listing that is under way is given up, and the new one stands for its news too.
static void begin(Stream *stream) {
    struct Listing *listing = stream->listing;
    listing->sending = (News){listing->waiting.edition,
                              earlier_cut(listing->sending.first_cut, listing->waiting.first_cut)};
    listing->waiting.first_cut = 0;
    listing->id = random_id();
    listing->table = 0;
    buffer_cut(&listing->cursor, 0);
}

Error *listing_step(Stream *stream, Link *link, bool awaited) {
    uint64_t edition = listing_note(stream, 0);
    struct Listing *listing = stream->listing;
    TRY(send_amendment(stream, link));
    awaited &= !listing->held;
    bool prompt = stream_parked(stream) <= LONGEST_PROMPT;
    int64_t start = clock_steady();
    if (listing_covers(stream, edition) || (!prompt && !awaited && start < listing->due))
        return NULL;
    if (!listing->id || (prompt && listing->sending.edition != edition))
        begin(stream);
    Error *error = NULL;
    do
        error = send_page(stream, link);
    while (
        !error && listing->id &&
        (clock_steady() - start < STEP_TIME || (prompt && listing->table < stream->tables.count)));
    if (error)
        begin(stream); // the page may be lost
    listing->due = start + TIME_SHARE * (clock_steady() - start);
    return error;
}

void listing_close(Stream *stream) {
    if (!stream->listing)
        return;
    buffer_free(&stream->listing->cursor);
    arena_free(&stream->listing->arena);
    free(stream->listing);
}
