// What the target agent asks of a database engine. Batching, plan choice, parking and retries are
// written once, above this.
#pragma once

#include "agent-target/table.h"

// One connection. After open_stream() it serves that stream.
typedef struct Destination Destination;

typedef enum {
    ACTION_UPSERT,         // takes rows; the others take keys
    ACTION_DELETE,         // a row error if a replicated row still refers to one of them
    ACTION_DELETE_IF_FREE, // passes over those instead
    ACTION_RECORD,         // notes the keys as received since the scan began
    ACTION_PROBE,          // writes nothing; a row error if the table cannot hold the key
    ACTION_COUNT,
} Action;

typedef struct {
    const Span *items; // row text, no key twice
    size_t count;
    bool sliced; // most come from a scan
} Rows;

typedef enum {
    CAUSE_OWN,       // the row is at fault by itself
    CAUSE_REFERENCE, // a foreign key, which other rows may satisfy
    CAUSE_CONFLICT,  // a value that another row may give up, or one that no update can set
} Cause;

// What stands in the way of writing a table for the first time.
typedef struct {
    bool exists;
    bool has_rows;     // with source_column, rows of this source
    bool owned;        // Rowcast has written it for this source before
    bool loops;        // the rows came from it
    const char *rival; // the source table that writes it now, or NULL
} Finding;

typedef enum {
    PRESENCE_SAME,
    PRESENCE_MISSING,
    PRESENCE_REPLACED
} Presence;

// The statements that make a table fit its mapping.
typedef struct {
    Buffer statements;
    bool stale;   // the rows in place will not be right without a shake
    bool keyless; // they create it without its key, for add_key() to follow
    bool moved;   // its new name belongs to another table, so it starts over there
} Alterations;

typedef struct {
    Span key;
    Span row; // for an upsert; without data if the source could not send the row
    bool is_delete;
    bool entangled; // its cause is not CAUSE_OWN
    const char *error;
    uint32_t attempts;
    uint64_t since_cut;
    int64_t parked_at;
} ParkedRow;

typedef VECTOR(ParkedRow) ParkedRows;

typedef enum {
    PARKED_UPSERTS,
    PARKED_DELETES,
    PARKED_LISTING
} ParkedKind;

typedef struct {
    ParkedKind kind; // a listing has every entry, without its row
    uint64_t round;  // not 0: only those that park() last stored in this round
    bool entangled;  // only those
} ParkedFilter;

typedef Error *TableReader(void *context, const Wire__Table *shape, const TableState *state,
                           const char *tuning);
typedef Error *KeyReader(void *context, Span key);
typedef Error *Vigil(void *context);
typedef Error *ShapeReader(void *context, const Wire__Table *shape);

// A dataset of the target's own.
typedef struct {
    const Wire__Dataset *dataset;
    const char *text;
    const Wire__Table *wanted; // the table that the rows are for, or NULL
    const Wire__Range *range;  // or NULL
} Query;

// Begins the group of a stream that serves the repairs of one table. No source's group has a space.
#define STANDALONE_GROUP "table "

typedef struct NeedGraph NeedGraph; // needs.h

// The ways to write a knot, from the mildest on.
typedef enum {
    WAY_DIRECT,
    WAY_THROUGH_NULL,       // its unique values step aside first
    WAY_THROUGH_FREE_VALUE, // the same, to values that no row has
    WAY_REBUILD,            // its rows and their descendants are deleted and inserted again
} Way;

// For an engine in which a row's error spoils the transaction. In any other, a write() that fails
// with a row's error must have done nothing.
typedef struct {
    // Tries nest. end() returns `outcome` or a queued error; after a row error, the transaction
    // goes on as it was at begin().
    void (*begin)(Destination *destination);
    Error *(*end)(Destination *destination, Error *outcome);
    // Optional. Constraints that can wait do so from the transaction's beginning. Ending that
    // checks them.
    void (*defer_constraints)(Destination *destination, bool deferred);
    // Optional. Whether the database has a check of its own that sees a transaction as a whole.
    Error *(*judges_transactions)(Destination *destination, bool *judges);
    // Optional, for a table with an index on its key, inside a try. Writes each row by itself, and
    // sets the error of each that is refused. After a row error, they must be tried another way.
    Error *(*upsert_singly)(Destination *destination, const Table *table, Rows rows,
                            Error **refusals);
} TryDriver;

// For an engine in which rows may need each other. In any other, each row error is CAUSE_OWN.
// A knot is a set of upserts and deletes that may need each other, numbered from 0 as they are
// added. It lives inside one try: end() comes before that try's end.
typedef struct {
    Cause (*cause)(const Error *error);
    Error *(*add)(Destination *destination, const Table *table, Action action, Rows rows);
    Error *(*find_needs)(Destination *destination, NeedGraph *graph);
    // Drops the rows that are flagged in `left_out`, and gives the first way that is worth a try.
    Error *(*prepare)(Destination *destination, const bool *left_out, Way *first);
    // Writes all the others, inside a try of its own, or fails with a row error.
    Error *(*write)(Destination *destination, Way way);
    void (*end)(Destination *destination);
} KnotDriver;

// For an engine with two plans. Any other is always asked for PLAN_LARGE.
typedef struct {
    // Waits for the queued calls.
    Error *(*finish)(Destination *destination);
    // Stores tuning_write()'s text with the table, inside a transaction.
    void (*save_tuning)(Destination *destination, const Table *table, const char *tuning);
} PlanDriver;

// For an engine that can search a large table for a shake's rest beside the stream.
typedef struct {
    // If the record is large, sets its keys aside for gather_rest(), and goes on with an empty one.
    Error *(*set_record_aside)(Destination *destination, const Table *table, bool *large);
    // Notes the rest by the keys that were set aside. It works on any connection to the stream.
    Error *(*gather_rest)(Destination *destination, const Table *table, uint64_t *all);
} SweepDriver;

// What is marked optional is NULL where the engine has no use for it.
typedef struct {
    Error *(*check_url)(const char *url);
    // Optional: the options that no other engine has, ended by NULL.
    const char *const *own_options;
    // Optional. Refuses the settings that the engine cannot follow.
    Error *(*check_config)(const Config *config);
    // Optional.
    void (*print_sql)(Buffer *out);
    // Optional. The schema that stands for one whose name the engine reserves; else that one.
    const char *(*place_schema)(const char *schema);
    // Connects to the config's `database`. The config outlives the connection.
    Error *(*connect)(const Config *config, const char *target, Destination **destination);
    void (*close)(Destination *destination);
    // Optional. Makes it a lane: its statements fail rather than wait long for a lock, and a commit
    // needs to be durable only once a later one is.
    Error *(*step_aside)(Destination *destination);
    // The vigil, unless it is NULL, is called again and again while a call waits. Its error ends
    // that call, and leaves the connection fit only for close().
    void (*set_vigil)(Destination *destination, Vigil *vigil, void *context);
    // Tests that a start could install and write. Says in `plan` what it would install.
    Error *(*check)(Destination *destination, Buffer *plan);
    // For --check, or NULL: tests the rights to write the table, or to create it.
    Error *(*check_rights)(Destination *destination, const Table *table);
    Error *(*uninstall)(Destination *destination);
    // Detaches the tables of this target's streams that are not listed, and not in a repair.
    Error *(*release_streams)(Destination *destination, const Wire__Streams *listed);

    // Installs what is missing and locks the stream against other agents. A new stream starts at
    // *position; for another, that is set. The reader gets each stored table.
    Error *(*open_stream)(Destination *destination, const Wire__StreamName *stream,
                          Wire__Position *position, TableReader *reader, void *context);
    // Optional. The number of the cut that the open stream's position names now.
    Error *(*read_cut)(Destination *destination, uint64_t *cut);
    // Installs what is missing, and lets the connection read what a stream has stored, if anything.
    Error *(*observe_stream)(Destination *destination, const Wire__StreamName *stream);
    Error *(*save_table)(Destination *destination, const Table *table);

    // Calls inside a transaction may be queued, and fail only in a later call.
    void (*begin)(Destination *destination);
    // Stores the position, if given.
    Error *(*commit)(Destination *destination, const Wire__Position *position);
    void (*roll_back)(Destination *destination);

    // Works without open_stream(). In a transaction, other streams wait with their own.
    Error *(*examine)(Destination *destination, const Table *table, Arena *arena, Finding *finding);
    // With `earlier`, the table was written by that mapping so far. Changes nothing, and works
    // without open_stream().
    Error *(*plan_alterations)(Destination *destination, const Table *table, const Mapping *earlier,
                               const TableList *all, Alterations *alterations);
    // Optional. For a table that the source has dropped: frees the stream's others from it.
    Error *(*plan_parting)(Destination *destination, const Table *table, Alterations *alterations);
    // Runs the statements, and notes which table now stands under the name, if the mapping is
    // taken.
    Error *(*alter)(Destination *destination, const Table *table, const Alterations *alterations);
    // Optional. Adds new labels to enum types, outside a transaction.
    Error *(*extend_types)(Destination *destination, const Wire__Table *shape);
    // Only after Alterations.keyless. Until then the table can take nothing but slices. A slice may
    // have come twice.
    Error *(*add_key)(Destination *destination, const Table *table);
    // Optional, these two, if check_config() refuses their options.
    Error *(*copy_indexes)(Destination *destination, const Table *table);
    Error *(*advance_sequence)(Destination *destination, const Table *table, size_t column,
                               int64_t value);
    Error *(*locate)(Destination *destination, const Table *table, Presence *presence);
    // Reads the table's definition. The calls below need it, again after any alter(). They fail
    // if anyone else has changed it.
    Error *(*inspect)(Destination *destination, Table *table);
    // Frees what inspect() has kept, for a table that goes before its connection does.
    void (*forget)(Destination *destination, Table *table);

    Error *(*write)(Destination *destination, const Table *table, Action action, Plan plan,
                    Rows rows);

    // Forgets the recorded keys. With `needed`, it starts anew unless the table is empty.
    Error *(*reset_record)(Destination *destination, const Table *table, bool *needed);
    // The rest are the rows that a delete would touch and whose key is neither recorded nor kept.
    // In a table that is sweeping they are among those that were gathered, and *all is left alone.
    Error *(*count_rest)(Destination *destination, const Table *table, uint64_t *rest,
                         uint64_t *all);
    Error *(*read_rest)(Destination *destination, const Table *table, KeyReader *reader,
                        void *context);
    Error *(*keep_rest)(Destination *destination, const Table *table);
    Error *(*forget_kept)(Destination *destination, const Table *table);

    // These keep table->parked up to date. A key that is parked again keeps its since_cut.
    Error *(*park)(Destination *destination, Table *table, uint64_t round, const ParkedRow *rows,
                   size_t count);
    Error *(*unpark)(Destination *destination, Table *table, Rows keys);
    Error *(*unpark_all)(Destination *destination, Table *table);
    Error *(*count_parked)(Destination *destination, Table *table);
    // Reads a bounded page after `cursor`, which starts empty. The page after the last is empty.
    Error *(*read_parked)(Destination *destination, const Table *table, ParkedFilter filter,
                          Buffer *cursor, Arena *arena, ParkedRows *page);
    bool indexes_rounds; // it finds the rows of a round without reading the others

    // Optional, if check_config() refuses datasets with a query.
    // Hands over the query's shape, with the key first, and then each row. The connection is of no
    // further use. Without readers it only tries whether the query is sound.
    Error *(*run_query)(Destination *destination, const Query *query, ShapeReader *shape_reader,
                        KeyReader *row_reader, void *context);
    // Optional: without it, only a stream's tables are verified and repaired.
    // The names of the table's columns, and those of its primary key. A missing table has none.
    Error *(*list_columns)(Destination *destination, const Table *table, Arena *arena,
                           TextList *columns, TextList *key);

    // Optional.
    const TryDriver *tries;
    const KnotDriver *knots; // needs tries
    const PlanDriver *plans;
    const SweepDriver *sweeps;

    const struct MirrorDriver *mirror;
    const struct ReaderDriver *reader; // for LOCAL_MIRROR
} ApplyDriver;

// By the URL's scheme.
MUST_CHECK Error *driver_find(const char *url, const ApplyDriver **driver);
// The driver of the config's `database`. Fails if the config sets an option that it cannot follow.
MUST_CHECK Error *driver_for_config(const Config *config, const ApplyDriver **driver);
// The first setting of a main or table option that differs from the default, or NULL.
const Setting *driver_find_setting(const Config *config, const char *option);
