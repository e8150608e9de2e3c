// What the config publishes of a table: its options, held against the table's outline.
#pragma once

#include "agent-source/tables/facts.h"
#include "agent-source/tables/outline.h"
#include "common/config.h"

#define NO_INDEX SIZE_MAX

typedef struct {
    const Outline *outline;
    const char *purpose; // empty for a table; it sets a derived table or a watch apart from others
    Places columns;      // published, in row order
    Places key;          // none if the table has no key
    const char *route;   // its column's name, or NULL
    Places audited;      // the key, then the route
    bool key_unique;     // an index sees to it
    bool key_nullable;
    size_t key_index;     // the unique index that is exactly the key, or NO_INDEX
    size_t path;          // the index that finds rows by their key, or NO_INDEX
    size_t path_length;   // of its leading parts that do so
    const Setting *where; // or NULL

    // The driver adds these.
    const char *filter; // `where` as SQL
    Places filtered;    // the columns that it reads
    uint64_t capture;   // names the triggers and marks their audits; it differs with their form
    bool keyless;       // the table is refused for that alone
} Selection;

bool places_have(Places places, size_t place);

// `before` is what was known of the table, and this adds to `after` what a later selection needs.
// An error blames an option.
MUST_CHECK Error *selection_make(const Config *config, Arena *arena, const Outline *outline,
                                 const Facts *before, Facts *after, Selection *selection);
// The first step of that, and the search for a column that an option names.
void selection_begin(Arena *arena, const Outline *outline, Facts *after, Selection *selection);
MUST_CHECK Error *selection_find_column(const Config *config, const Outline *outline,
                                        const Setting *setting, NamePart name, size_t *place);
// Ends the driver's part. A table without a key is refused, with the statement that gives it one.
MUST_CHECK Error *selection_finish(Selection *selection, const char *add_key, Facts *after);

// For a table that has its triggers.
void selection_note_capture(const Selection *selection, Facts *after);
// Whether the table had ever been captured by then.
bool selection_was_captured(const Facts *before);
// Why the table needs a shake after a change of its selection, or NULL.
const char *selection_stale_reason(const Selection *selection, const Facts *before,
                                   const Facts *after);

// Fails if a name in `columns` or `exclude_columns` matches nothing in the tables that it is for.
MUST_CHECK Error *selection_check_names(const Config *config, const Outline *const *outlines,
                                        size_t count);
// The same for one setting, which may be NULL.
MUST_CHECK Error *selection_check_setting(const Config *config, const Setting *setting,
                                          const Outline *const *outlines, size_t count);
// For when nothing says which column an excluded one has become, as in a table that was made again.
// Fails if a name in `excluded` has lost the columns that it matched.
MUST_CHECK Error *selection_check_exclusions_remain(const Config *config, const Setting *excluded,
                                                    const Outline *outline, const Facts *before);
