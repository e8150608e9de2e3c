#include "agent-source/sqlserver/audits.h"

#include "agent-source/derived/definition.h"
#include "agent-source/sqlserver/audits.sql.h"
#include "agent-source/sqlserver/holes.h"
#include "agent-source/sqlserver/install.h"
#include "agent-source/sqlserver/select.h"
#include "agent-source/sqlserver/triggers.h"
#include "common/canonical.h"
#include "common/clock.h"
#include "common/log.h"
#include "common/rows.h"
#include "common/sqlserver/sql.h"

#include <stdlib.h>
#include <string.h>
#include <xxhash.h>

#define STATEMENT_ID_BITS 48
#define CLEARED_AT_ONCE 100000 // audits of each lane
#define MOST_STATEMENTS 65536  // that are remembered of a cut
#define LONGEST_KEYS 4000      // bytes that surely fit an audit
// DDL leaves no audit, so the database counts as active this often.
#define SURVEY_WHEN_IDLE (5 * SECOND)

// The columns of an audit.
enum {
    CAPTURE,
    STATEMENT,
    WRITTEN_AT,
    ROWS_BEFORE,
    ROWS_AFTER,
    KEYS,
    LANE,
    NUMBER
};

struct MsAudits {
    MsGroup *group;
    const Roster *roster;
    MsBookmark cleared;
    MsBookmark read;      // by the cut in hand
    int64_t last_put_off; // the highest number in the second lane, as of that cut and its notes
    Arena cut_arena;
    KeySet statements; // of that cut
    int64_t idle_until;
};

MsAudits *ms_audits_new(MsGroup *group, const Roster *roster) {
    MsAudits *audits = memory_new(sizeof *audits);
    audits->group = group;
    audits->roster = roster;
    return audits;
}

static void forget_cut(MsAudits *audits) {
    keyset_free(&audits->statements);
    arena_free(&audits->cut_arena);
}

void ms_audits_free(MsAudits *audits) {
    if (audits)
        forget_cut(audits);
    free(audits);
}

static uint64_t digest_of(Span id) {
    return XXH3_64bits(id.data, id.size) >> (64 - STATEMENT_ID_BITS);
}

static Span number_param(Arena *arena, int64_t number) {
    return span_of(ms_number(arena, number));
}

// `stream` is the row of the statement `read_stream`.
static History judge(const MsBookmark *hub, const MsBookmark *cleared, const MsRow *stream) {
    int64_t live = MAX(ms_integer(stream, 2), cleared->sent[MS_LIVE]);
    int64_t put_off = MAX(ms_integer(stream, 3), cleared->sent[MS_PUT_OFF]);
    if (hub->history != cleared->history || hub->sent[MS_LIVE] > live || hub->put_off > put_off)
        return HISTORY_FOREIGN;
    if (cleared->sent[MS_LIVE] > hub->sent[MS_LIVE] ||
        cleared->sent[MS_PUT_OFF] > hub->sent[MS_PUT_OFF])
        return HISTORY_CLEARED;
    uint64_t witness = stream->values[4].data ? digest_of(stream->values[4]) : cleared->witness;
    return witness && witness != hub->witness ? HISTORY_FOREIGN : HISTORY_WHOLE;
}

Error *ms_audits_resume(MsAudits *audits, Span bookmark, History *history) {
    SCOPED_ARENA(arena);
    MsGroup *group = audits->group;
    MsBookmark hub;
    MsRows stream = {0};
    bool readable = ms_bookmark_read(bookmark, &hub);
    TRY(ms_session_isolate(&group->session, true));
    TRY(ms_query(group->session.ms, &arena, ms_for_group(&arena, SQL_READ_STREAM, group->name),
                 MS_PARAMS(number_param(&arena, hub.sent[MS_LIVE])), &stream));
    if (stream.count == 0)
        return error_new(ERROR_RETRY, "the group is missing from rowcast.source_streams");
    ms_bookmark_read(stream.items->values[1], &audits->cleared);
    audits->cleared.history = digest_of(stream.items->values[0]);
    if (bookmark.size == 0)
        hub.history = audits->cleared.history;
    *history = readable || bookmark.size == 0 ? judge(&hub, &audits->cleared, stream.items)
                                              : HISTORY_FOREIGN;
    group->sent = *history == HISTORY_WHOLE ? hub : audits->cleared;
    return NULL;
}

Error *ms_audits_start_over(MsAudits *audits) {
    History history = HISTORY_WHOLE;
    TRY(ms_install_start_over(&audits->group->session, audits->group->name));
    return ms_audits_resume(audits, span_of(""), &history);
}

static Error *ask(MsGroup *group, const char *template, int64_t *answer) {
    SCOPED_ARENA(arena);
    TRY(ms_session_isolate(&group->session, true));
    return ms_query_integer(group->session.ms, ms_for_group(&arena, template, group->name),
                            MS_NO_PARAMS, answer);
}

Error *ms_audits_peek(MsAudits *audits, bool *active) {
    int64_t any = 0;
    TRY(ask(audits->group, SQL_PEEK, &any));
    *active = any || clock_steady() >= audits->idle_until;
    if (*active)
        audits->idle_until = clock_steady() + SURVEY_WHEN_IDLE;
    return NULL;
}

Error *ms_audits_measure(MsAudits *audits, uint64_t *bytes) {
    int64_t estimate = 0;
    TRY(ask(audits->group, SQL_MEASURE, &estimate));
    *bytes = (uint64_t)estimate;
    return NULL;
}

typedef struct {
    MsAudits *audits;
    AuditReader *reader;
    void *context;
    int64_t now;
    Buffer keys;
    const Tracked *spoilt; // the last table with an audit that names no row
} Reading;

static int64_t time_of(Span text) {
    Moment moment;
    if (!moment_read(text, &moment))
        return 0;
    return MAX(moment.days * (NANOS_A_DAY / 1000) + moment.nanos / 1000, 0);
}

static AuditAction action_of(Reading *reading, const MsTracked *table, const MsRow *row) {
    if (!row->values[KEYS].data)
        return AUDIT_STALE;
    if (table->tracked.published.derived) {
        buffer_add_span(&reading->keys, row->values[KEYS]);
        return AUDIT_UPDATE;
    }
    if (!row->flaw && ms_trigger_read_keys(&table->plan, row->values[KEYS], &reading->keys)) {
        if (ms_integer(row, ROWS_BEFORE) == 0)
            return AUDIT_INSERT;
        return ms_integer(row, ROWS_AFTER) == 0 ? AUDIT_DELETE : AUDIT_UPDATE;
    }
    const Listed *listed = &table->tracked.listed;
    if (reading->spoilt != &table->tracked)
        log_info("%s needs a shake: a trigger could not record a key",
                 listed->watch ? listed->derivation->text : table->tracked.outline->text);
    reading->spoilt = &table->tracked;
    return AUDIT_STALE;
}

static Error *hand_over(Reading *reading, const MsRow *row) {
    const Tracked *table = roster_find(reading->audits->roster, (uint64_t)ms_integer(row, CAPTURE));
    Audit audit = {.statement = digest_of(row->values[STATEMENT]),
                   .time = time_of(row->values[WRITTEN_AT])};
    audit.age = MAX(reading->now - audit.time, 0);
    if (table) {
        buffer_cut(&reading->keys, 0);
        audit.table = &table->published;
        audit.action = action_of(reading, (const MsTracked *)table, row);
        buffer_add_char(&reading->keys, '\n');
        audit.keys = buffer_span(&reading->keys);
    }
    return reading->reader(reading->context, &audit);
}

static void remember_statement(MsAudits *audits, Span id) {
    if (audits->statements.count < MOST_STATEMENTS)
        keyset_keep(&audits->statements, &audits->cut_arena, id);
}

static Error *read_taken(void *context, const MsRow *row) {
    Reading *reading = context;
    MsBookmark *read = &reading->audits->read;
    if (row->set == 0) {
        reading->now = time_of(row->values[0]);
        read->put_off = ms_integer(row, 1);
        return NULL;
    }
    MsLane lane = ms_integer(row, LANE) == MS_LIVE ? MS_LIVE : MS_PUT_OFF;
    read->sent[lane] = ms_integer(row, NUMBER);
    if (lane == MS_LIVE)
        read->witness = digest_of(row->values[STATEMENT]);
    remember_statement(reading->audits, row->values[STATEMENT]);
    return hand_over(reading, row);
}

static Error *stream_audits(Ms *ms, const char *template, MsParams params, MsRowReader *read,
                            Reading *reading) {
    SCOPED_ARENA(arena);
    Error *error = ms_stream(ms, ms_for_group(&arena, template, reading->audits->group->name),
                             params, read, reading);
    buffer_free(&reading->keys);
    return error;
}

Error *ms_audits_read(MsAudits *audits, BulkOrder order, AuditReader *reader, void *context,
                      BulkProgress *progress) {
    SCOPED_ARENA(arena);
    const MsBookmark *sent = &audits->group->sent;
    const MsBookmark *read = &audits->read;
    int64_t owed_from = sent->sent[MS_PUT_OFF];
    int64_t slice = (int64_t)MIN(order.slice, (uint64_t)(INT64_MAX - owed_from));
    MsParams params =
        MS_PARAMS(number_param(&arena, sent->sent[MS_LIVE]), number_param(&arena, owed_from),
                  number_param(&arena, owed_from + slice),
                  number_param(&arena, (int64_t)MIN(order.limit, INT64_MAX)));
    Reading reading = {audits, reader, .context = context};
    forget_cut(audits);
    audits->read = *sent;
    TRY(stream_audits(audits->group->session.ms,
                      order.limit ? SQL_FIND_ENDS SQL_TAKE_IN_LANES SQL_READ_TAKEN
                                  : SQL_FIND_ENDS SQL_TAKE_ALL SQL_READ_TAKEN,
                      params, read_taken, &reading));
    audits->last_put_off = read->put_off;
    *progress = (BulkProgress){.grew = read->put_off > sent->put_off,
                               .taken = (uint64_t)(read->sent[MS_PUT_OFF] - owed_from),
                               .left = (uint64_t)(read->put_off - read->sent[MS_PUT_OFF])};
    if (progress->left > 0) {
        progress->oldest = (uint64_t)read->sent[MS_PUT_OFF] + 1;
        progress->newest = (uint64_t)read->put_off;
    }
    return NULL;
}

// A key that is too long for an audit makes its table stale.
Error *ms_audits_put_off(MsAudits *audits, const Tracked *table, Span keys) {
    while (keys.size > 0) {
        SCOPED_ARENA(arena);
        SCOPED_BUFFER(list);
        Span key;
        for (size_t i = 0; i < MS_KEYS_A_STATEMENT && rows_next(&keys, &key); i++) {
            buffer_separate(&list, ", ");
            buffer_format(&list, "(%s, ", ms_number(&arena, ++audits->last_put_off));
            if (key.size <= LONGEST_KEYS)
                tsql_add_text(&list, key);
            buffer_add_text(&list, key.size <= LONGEST_KEYS ? ")" : "null)");
        }
        TRY(ms_run(audits->group->session.ms,
                   tsql_fill(&arena, SQL_PUT_OFF_KEYS, "taken",
                             ms_taken_table(&arena, audits->group->name), "capture",
                             ms_number(&arena, (int64_t)table->selection->capture), "keys",
                             list.data, NULL),
                   MS_NO_PARAMS));
    }
    return NULL;
}

static Error *read_later(void *context, const MsRow *row) {
    Reading *reading = context;
    if (row->set == 0)
        reading->now = time_of(row->values[0]);
    else if (keyset_find(&reading->audits->statements, row->values[STATEMENT]) == KEYSET_ABSENT)
        return hand_over(reading, row);
    return NULL;
}

Error *ms_audits_read_later(MsAudits *audits, Ms *other, const Tracked *table, AuditReader *reader,
                            void *context) {
    SCOPED_ARENA(arena);
    Reading reading = {audits, reader, .context = context};
    return stream_audits(other, SQL_READ_LATER,
                         MS_PARAMS(number_param(&arena, (int64_t)table->selection->capture)),
                         read_later, &reading);
}

void ms_audits_bookmark(const MsAudits *audits, Buffer *bookmark) {
    ms_bookmark_write(&audits->read, bookmark);
}

Error *ms_audits_reach(MsAudits *audits, uint64_t cut, uint64_t *reached) {
    SCOPED_ARENA(arena);
    MsGroup *group = audits->group;
    int64_t highest = 0;
    TRY(ms_session_isolate(&group->session, true));
    TRY(ms_query_integer(group->session.ms, ms_for_group(&arena, SQL_REACH, group->name),
                         MS_PARAMS(number_param(&arena, (int64_t)cut)), &highest));
    *reached = (uint64_t)highest;
    return NULL;
}

void ms_audits_acknowledge(MsAudits *audits) {
    audits->group->sent = audits->read;
}

// If the transaction does not commit, the capture is closed.
static Error *clear_until(MsAudits *audits, MsBookmark next) {
    SCOPED_ARENA(arena);
    SCOPED_BUFFER(text);
    MsGroup *group = audits->group;
    ms_bookmark_write(&next, &text);
    audits->cleared = next;
    return ms_run(group->session.ms, ms_for_group(&arena, SQL_CLEAR, group->name),
                  MS_PARAMS(number_param(&arena, next.sent[MS_LIVE]),
                            number_param(&arena, next.sent[MS_PUT_OFF]), buffer_span(&text)));
}

Error *ms_audits_clear_all(MsAudits *audits) {
    const MsBookmark *sent = &audits->group->sent;
    if (memcmp(sent->sent, audits->cleared.sent, sizeof sent->sent) == 0)
        return NULL;
    return clear_until(audits, *sent);
}

Error *ms_audits_clear(MsAudits *audits, bool *more) {
    MsGroup *group = audits->group;
    MsBookmark next = group->sent;
    bool moves = false;
    *more = false;
    for (size_t lane = 0; lane < MS_LANES; lane++) {
        next.sent[lane] = MIN(next.sent[lane], audits->cleared.sent[lane] + CLEARED_AT_ONCE);
        *more = *more || next.sent[lane] < group->sent.sent[lane];
        moves = moves || next.sent[lane] > audits->cleared.sent[lane];
    }
    if (!moves)
        return NULL;
    next.witness = next.sent[MS_LIVE] == group->sent.sent[MS_LIVE] ? next.witness : 0;
    TRY(ms_session_begin_writing(&group->session));
    TRY(clear_until(audits, next));
    return ms_session_commit(&group->session);
}
