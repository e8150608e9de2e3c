// Keeps the hub's list of a stream's parked rows up to date. A long listing is sent in steps, so
// that live changes flow in between.
#pragma once

#include "agent-target/amendment.h"

// Takes note of stream->parked_changed. `cut` is the first of those that were just applied, or 0 if
// no cut made the change. Returns the edition of the parked rows, which counts their changes.
uint64_t listing_note(Stream *stream, uint64_t cut);
// The same after a delivery, whose amendment it may take over.
MUST_CHECK Error *listing_note_delivery(Stream *stream, uint64_t cut, Amendment *amendment);
// A cut that is noted with stream->put_off counts as unlisted until this, and a listing after it.
void listing_release(Stream *stream);
bool listing_is_held(const Stream *stream);
// Whether the hub has that edition, or a later one.
bool listing_covers(const Stream *stream, uint64_t edition);
// For Pull.unlisted_from.
uint64_t listing_first_unlisted(const Stream *stream);

// Sends an amendment, and a short listing whole or a part of a long one. Unless someone waits for
// it, a long one gets a tenth of the time.
MUST_CHECK Error *listing_step(Stream *stream, Link *link, bool awaited);
void listing_close(Stream *stream);
