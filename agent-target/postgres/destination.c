#include "agent-target/postgres/destination.h"

#include "agent-target/postgres/destination.sql.h"
#include "agent-target/postgres/install.sql.h"
#include "common/postgres/watch.h"

#include <inttypes.h>
#include <sodium.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

const PgPart TARGET_PART = {"target", 1, SQL_INSTALL, SQL_UNINSTALL};

NumberText number_text(uint64_t number) {
    NumberText text;
    (void)snprintf(text.text, sizeof text.text, "%" PRId64, (int64_t)number);
    return text;
}

void bytea_add(Buffer *out, Span bytes) {
    buffer_add_text(out, "\\x");
    sodium_bin2hex(buffer_extend(out, 2 * bytes.size), 2 * bytes.size + 1,
                   (const unsigned char *)bytes.data, bytes.size);
}

Span bytea_read(Arena *arena, const PGresult *result, int row, int column) {
    if (PQgetisnull(result, row, column))
        return (Span){0};
    size_t size = 0;
    unsigned char *bytes =
        PQunescapeBytea((const unsigned char *)PQgetvalue(result, row, column), &size);
    Span copy = {arena_copy(arena, bytes, size), size};
    PQfreemem(bytes);
    return copy;
}

bool destination_is_unicode(const Destination *destination) {
    const char *encoding = PQparameterStatus(pg_handle(destination->pg), "server_encoding");
    return encoding && strcmp(encoding, "UTF8") == 0;
}

void destination_add_shown(const Destination *destination, Buffer *out, Span text) {
    bool unicode = destination_is_unicode(destination);
    buffer_add_text(out, "");
    for (size_t i = 0; i < text.size; i++) {
        unsigned char byte = (unsigned char)text.data[i];
        if (byte == 0 || (byte >= 0x80 && !unicode))
            buffer_format(out, "\\x%02x", byte);
        else
            buffer_add_char(out, text.data[i]);
    }
}

static Error *set_up(Destination *destination, const char *url) {
    TRY(pg_connect(url, "rowcast-target", &destination->pg));
    TRY(pg_part_find(destination->pg, &TARGET_PART, &destination->installed));
    return pg_run(destination->pg, SQL_SETTINGS, NULL);
}

Error *destination_connect(const char *url, const char *target, Destination **destination) {
    *destination = memory_new(sizeof **destination);
    (*destination)->target = arena_text(&(*destination)->arena, target);
    (*destination)->stream = "0";
    Error *error = set_up(*destination, url);
    if (error) {
        destination_close(*destination);
        *destination = NULL;
    }
    return error;
}

void destination_close(Destination *destination) {
    pg_free(destination->pg);
    bindings_free(&destination->bindings);
    arena_free(&destination->arena);
    free(destination);
}

Error *destination_step_aside(Destination *destination) {
    return pg_run(destination->pg, SQL_LANE_SETTINGS, NULL);
}

void destination_set_vigil(Destination *destination, Vigil *vigil, void *context) {
    pg_watch(destination->pg, vigil, context);
}

static void queue(Destination *destination, const char *sql) {
    pg_queue(destination->pg, sql, PG_NO_PARAMS, NULL);
}

void destination_begin(Destination *destination) {
    // A lost connection shows again in the next statement.
    if (destination->altered)
        error_free(pg_forget_statements(destination->pg));
    destination->altered = false;
    destination->tries = 0;
    queue(destination, "begin");
    destination_defer_constraints(destination, true);
}

Error *destination_commit(Destination *destination, const Wire__Position *position) {
    if (position)
        pg_queue(destination->pg, SQL_MOVE_POSITION,
                 PG_PARAMS(destination->stream, NUMBER(destination->cut), NUMBER(position->number),
                           NUMBER(position->id)),
                 NULL);
    SCOPED_RESULT(ending);
    TRY(pg_query(destination->pg, "commit", PG_NO_PARAMS, &ending));
    if (strcmp(PQcmdStatus(ending), "COMMIT") != 0)
        return error_new(ERROR_BUG, "a failed transaction was taken for a sound one");
    if (position)
        destination->cut = position->number;
    return NULL;
}

void destination_roll_back(Destination *destination) {
    pg_abandon(destination->pg);
}

Error *destination_finish(Destination *destination) {
    return pg_sync(destination->pg);
}

void destination_begin_try(Destination *destination) {
    SCOPED_ARENA(arena);
    queue(destination, arena_format(&arena, "savepoint try%d", ++destination->tries));
}

Error *destination_end_try(Destination *destination, Error *outcome) {
    SCOPED_ARENA(arena);
    int depth = destination->tries--;
    const char *release = arena_format(&arena, "release try%d", depth);
    if (!outcome)
        queue(destination, release);
    Error *error = error_first(outcome, pg_sync(destination->pg));
    if (!error || error->class != ERROR_ROW)
        return error;
    const char *undo = arena_format(&arena, "rollback to try%d; %s", depth, release);
    return error_first(pg_run(destination->pg, undo, NULL), error);
}

void destination_defer_constraints(Destination *destination, bool deferred) {
    queue(destination, deferred ? "set constraints all deferred" : "set constraints all immediate");
}

Error *destination_judges_transactions(Destination *destination, bool *judges) {
    SCOPED_RESULT(found);
    TRY(pg_query(destination->pg, SQL_HAS_DEFERRABLE_TRIGGER, PG_NO_PARAMS, &found));
    *judges = pg_boolean(found, 0, 0);
    return NULL;
}

void destination_allow_scans(Destination *destination, bool allowed) {
    queue(destination,
          allowed ? "set local enable_seqscan = on" : "set local enable_seqscan = off");
}
