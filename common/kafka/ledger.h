// A ledger holds the newest record of each key of one topic. Within a partition the higher offset
// wins, across partitions the later timestamp, so partitions may be read in any order, and twice.
// The ledgers of a file share its cache and its transaction, and are for one thread at a time.
#pragma once

#include "common/kafka/entry.h"
#include "common/names.h"

typedef struct LedgerFile LedgerFile;
typedef struct Ledger Ledger;

// A file that is found damaged, now or later, is replaced by an empty one. A newer one is refused.
MUST_CHECK Error *ledger_file_open(const char *path, LedgerFile **file);
// An unnamed file in a spool's folder, which may be NULL.
MUST_CHECK Error *ledger_file_scratch(const char *folder, LedgerFile **file);
// A read-only sight of what has been committed to the file by now.
MUST_CHECK Error *ledger_file_snapshot(const char *path, LedgerFile **snapshot);
// Also ends its ledgers, and drops what was not committed. It lets NULL through.
void ledger_file_close(LedgerFile *file);
// All writes, notes included, are one transaction until this. Reads see them at once. A power cut
// may undo the last commits, but whole. After any error the file can only be closed.
MUST_CHECK Error *ledger_file_commit(LedgerFile *file);
MUST_CHECK Error *ledger_file_list(LedgerFile *file, Arena *arena, TextList *names);

// Makes the ledger if it is new, except in a snapshot. A name always gives the same pointer.
MUST_CHECK Error *ledger_open(LedgerFile *file, const char *name, Ledger **ledger);
// Forgets every key, change and note.
MUST_CHECK Error *ledger_clear(Ledger *ledger);

// Notes are the caller's own, such as offsets and the shape. A missing one reads as empty.
MUST_CHECK Error *ledger_write_note(Ledger *ledger, const char *name, Span note);
MUST_CHECK Error *ledger_read_note(Ledger *ledger, const char *name, Buffer *note);

// Keeps the entry if it is its key's newest, and fills a partial row from the earlier one.
MUST_CHECK Error *ledger_take(Ledger *ledger, const Entry *entry);

// Between these two, the whole topic is taken again. The end forgets the deletes that did not come
// again and, with `drop`, deletes the rows that did not. A beginning lasts across commits.
void ledger_begin_reread(Ledger *ledger);
MUST_CHECK Error *ledger_end_reread(Ledger *ledger, bool drop, uint64_t *dropped);

// Readers get rows and unreadable entries, with kind, stamp, key, nameless, row, fault and route
// set. The row of an unreadable one is its key. An entry lasts for the call, which must not use the
// ledger.
typedef Error *EntryReader(void *context, const Entry *entry);

// Rows from before a column was added are filled up with NULL to this many fields.
void ledger_set_width(Ledger *ledger, size_t fields);
// Does not call the reader for a key that is unknown or deleted.
MUST_CHECK Error *ledger_look_up(Ledger *ledger, Span key, EntryReader *reader, void *context);

// A walk in the order in which the keys first came. It may go on after writes.
typedef struct {
    int64_t cursor; // 0 at first
    size_t room;    // a step stops once it has used this up, in bytes of row text
    bool deletes;   // also gives the deleted keys
    bool ended;
} LedgerScan;

MUST_CHECK Error *ledger_scan(Ledger *ledger, LedgerScan *scan, EntryReader *reader, void *context);
// Upper estimates, which are cheap.
void ledger_size(const Ledger *ledger, uint64_t *keys, uint64_t *bytes);

// The journal lists the changes of keys in order: by a record, a truncate or a re-read's end.
typedef struct {
    int64_t number; // rises from 1, and is never used again
    char action;    // I, U or D. A delete of a key that had no row is listed too.
    Span key;
    bool nameless;
    Stamp stamp;    // of the record, without its rank
    Span old_route; // the route of the key's last readable row; without data if there is none
} LedgerChange;

typedef Error *ChangeReader(void *context, const LedgerChange *change);

#define LEDGER_NO_ROUTE SIZE_MAX

// A ledger is opened with its journal off. It then lists the keys that a scan has given by the
// cursor `up_to`: none for 0, all for INT64_MAX. `route` is the place of the routing field in a
// row.
void ledger_set_journal(Ledger *ledger, int64_t up_to, size_t route);
// The number of the last change that was ever listed, or 0.
int64_t ledger_last_change(const Ledger *ledger);
// Gives at most `most` of those after this number. The reader may call ledger_look_up().
MUST_CHECK Error *ledger_read_changes(Ledger *ledger, int64_t after, size_t most,
                                      ChangeReader *reader, void *context);
MUST_CHECK Error *ledger_forget_changes(Ledger *ledger, int64_t up_to);
