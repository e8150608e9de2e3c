// An inquiry's reads of its view: within its routes, at its pace, and with progress reported.
#pragma once

#include "agent-source/inquiry/line.h"
#include "agent-source/inquiry/pace.h"
#include "agent-source/inquiry/view.h"
#include "common/keyset.h"

typedef struct {
    const ViewDriver *driver;
    View *view;
    Line *line;
    const Wire__Scope *scope;
    KeySet routes;
    Pace pace;
    uint64_t rows; // in scope, since the question was asked
    const char *waiting_for;
} Reading;

// Both take a Reading.
MUST_CHECK Error *reading_beat(void *context);
MUST_CHECK Error *reading_wait(void *context, const char *waiting_for);

// Returns once the window is open. It comes before the view is opened.
MUST_CHECK Error *reading_await_window(Reading *reading);

// These fail with ERROR_RETRY if the window closes, so that no snapshot outlasts it.
MUST_CHECK Error *reading_scan(Reading *reading, RowSink sink);
// `keys` is row text. No row comes twice.
MUST_CHECK Error *reading_fetch(Reading *reading, Span keys, RowSink sink);
MUST_CHECK Error *reading_query(Reading *reading, const Wire__Dataset *dataset, RowSink sink);
