// Opening and closing a connection, and waiting on it.
#include "common/postgres/session.h"

#include "common/clock.h"
#include "common/postgres/connection.sql.h"
#include "common/stop.h"

#include <netinet/in.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#define CONNECT_TIMEOUT 10 // seconds for each server, unless the URL has connect_timeout
#define LONGEST_SILENCE 25 // seconds, as long as the keepalives take
#define LOOK_INTERVAL_MS 5000
#define OLDEST_SERVER 130000

void pg_result_free(PGresult **result) {
    PQclear(*result);
    *result = NULL;
}

int64_t pg_integer(const PGresult *result, int row, int column) {
    return strtoll(PQgetvalue(result, row, column), NULL, 10);
}

bool pg_boolean(const PGresult *result, int row, int column) {
    return PQgetvalue(result, row, column)[0] == 't';
}

// An unescaped @ or / in a password makes libpq take part of it for the host, port or database,
// which it then prints.
static bool spills_password(const PQconninfoOption *option) {
    if (!option->val)
        return false;
    if (strcmp(option->keyword, "port") == 0)
        return option->val[strspn(option->val, "0123456789,")] != '\0';
    return strcmp(option->keyword, "host") == 0 && option->val[0] && strchr(option->val + 1, '@');
}

static bool has_stray_at_sign(const char *url) {
    const char *authority = strstr(url, "://");
    const char *path = authority ? strchr(authority + 3, '/') : NULL;
    return path && memchr(path, '@', strcspn(path, "?"));
}

Error *pg_check_url(const char *url) {
    PQconninfoOption *options = PQconninfoParse(url, NULL);
    bool sound = options != NULL && !has_stray_at_sign(url);
    for (const PQconninfoOption *option = options; sound && option->keyword; option++)
        sound = !spills_password(option);
    PQconninfoFree(options);
    if (sound)
        return NULL;
    return error_hint(error_new(ERROR_USAGE, "the URL is malformed or has an unknown parameter"),
                      "write postgresql://USER:PASSWORD@HOST:PORT/DATABASE, with any of "
                      "@ / ? %% in a part written as %%40 %%2F %%3F %%25");
}

// Returns false if a stop was requested.
static bool await_socket(const Pg *pg, short events, int timeout_ms) {
    struct pollfd watched[] = {
        {.fd = PQsocket(pg->handle), .events = events},
        {.fd = pg->outlasts_stop ? -1 : stop_descriptor(), .events = POLLIN}};
    poll(watched, COUNT_OF(watched), timeout_ms);
    return pg->outlasts_stop || !stop_requested();
}

// Keepalives rest while bytes are unacknowledged, and TCP then tries for a quarter of an hour.
// tcp_user_timeout would also end a COPY that waits for a lock, whose server does answer.
static bool is_silent(const Pg *pg) {
    struct tcp_info tcp;
    socklen_t size = sizeof tcp;
    return getsockopt(PQsocket(pg->handle), IPPROTO_TCP, TCP_INFO, &tcp, &size) == 0 &&
           MAX(tcp.tcpi_retransmits, tcp.tcpi_probes) > 3 &&
           tcp.tcpi_last_ack_recv > LONGEST_SILENCE * 1000;
}

static Error *give_up(Pg *pg) {
    shutdown(PQsocket(pg->handle), SHUT_RDWR);
    while (PQconsumeInput(pg->handle))
        continue;
    return error_new(ERROR_RETRY, "no connection to the database %s: it has been silent for %d s",
                     pg->place, LONGEST_SILENCE);
}

void pg_watch(Pg *pg, PgWatcher *watcher, void *context) {
    pg->watcher = watcher;
    pg->watcher_context = context;
}

void pg_outlast_stop(Pg *pg) {
    pg->outlasts_stop = true;
}

Error *pg_wait(Pg *pg, bool until_sent) {
    for (;;) {
        int unsent = PQflush(pg->handle);
        if (unsent < 0 || PQstatus(pg->handle) != CONNECTION_OK)
            return pg_connection_error(pg);
        if (until_sent && !unsent)
            return NULL;
        if (pg->watcher && !pg->interruption)
            pg->interruption = pg->watcher(pg->watcher_context);
        if (pg->interruption)
            return error_copy(pg->interruption);
        if (!await_socket(pg, unsent ? POLLIN | POLLOUT : POLLIN,
                          pg->watcher ? PG_WATCH_MS : LOOK_INTERVAL_MS))
            return stop_error();
        if (is_silent(pg))
            return give_up(pg);
        if (!PQconsumeInput(pg->handle))
            return pg_connection_error(pg);
        if (!until_sent)
            return NULL;
    }
}

Error *pg_next_result(Pg *pg, PGresult **result) {
    *result = NULL;
    // Flushing may read input too, so it comes before the test.
    while (PQflush(pg->handle) >= 0 && PQisBusy(pg->handle))
        TRY(pg_wait(pg, false));
    if (PQstatus(pg->handle) != CONNECTION_OK)
        return pg_connection_error(pg);
    *result = PQgetResult(pg->handle);
    return NULL;
}

static const char *or_empty(const char *text) {
    return text ? text : "";
}

// As the URL, the environment or a default has it; empty if none does.
static const char *parameter(const Pg *pg, Arena *arena, const char *keyword) {
    PQconninfoOption *options = PQconninfo(pg->handle);
    const char *value = "";
    for (const PQconninfoOption *option = options; option && option->keyword; option++) {
        if (strcmp(option->keyword, keyword) == 0)
            value = arena_text(arena, or_empty(option->val));
    }
    PQconninfoFree(options);
    return value;
}

// Of several servers, it names the one that libpq has come to.
static void note_place(Pg *pg) {
    Buffer place = {0};
    buffer_format(&place, "%s:%s/%s", or_empty(PQhost(pg->handle)), or_empty(PQport(pg->handle)),
                  or_empty(PQdb(pg->handle)));
    free(pg->place);
    pg->place = place.data;
}

static Error *finish_connecting(Pg *pg, bool *timed_out) {
    SCOPED_ARENA(arena);
    long seconds = strtol(parameter(pg, &arena, "connect_timeout"), NULL, 10);
    int64_t deadline =
        clock_steady() + (seconds > 0 ? MIN(seconds, INT32_MAX) : CONNECT_TIMEOUT) * SECOND;
    PostgresPollingStatusType step = PGRES_POLLING_WRITING;
    while (step != PGRES_POLLING_OK) {
        if (PQstatus(pg->handle) == CONNECTION_BAD)
            return error_hint(pg_connection_error(pg),
                              "check that the server runs, and `database`");
        note_place(pg);
        int64_t left = MIN(MAX(deadline - clock_steady(), 0) / MILLISECOND + 1, INT32_MAX);
        if (!await_socket(pg, step == PGRES_POLLING_READING ? POLLIN : POLLOUT, (int)left))
            return stop_error();
        *timed_out = clock_steady() >= deadline;
        if (*timed_out)
            return error_new(ERROR_RETRY, "the database %s does not answer", pg->place);
        step = PQconnectPoll(pg->handle);
    }
    if (PQserverVersion(pg->handle) < OLDEST_SERVER)
        return error_hint(error_new(ERROR_OPERATOR, "the database %s is too old", pg->place),
                          "Rowcast needs PostgreSQL 13 or later");
    PQsetnonblocking(pg->handle, 1);
    return pg_run(pg, SQL_SESSION_SETTINGS, NULL);
}

static void ignore_notice(void *context, const char *message) {
    (void)context;
    (void)message;
}

// libpq's lists, with commas. One that is NULL stays as the URL has it.
typedef struct {
    const char *hosts;
    const char *addresses;
    const char *ports;
} Servers;

static Pg *start_connecting(const char *url, const char *application, Servers servers) {
    // Of two values the later wins, also where one is a parameter of the URL.
    const char *const keywords[] = {"fallback_application_name",
                                    "keepalives_idle",
                                    "keepalives_interval",
                                    "keepalives_count",
                                    "dbname",
                                    "host",
                                    "hostaddr",
                                    "port",
                                    NULL};
    const char *const values[] = {application,       "10",          "5", "3", url, servers.hosts,
                                  servers.addresses, servers.ports, NULL};
    Pg *pg = memory_new(sizeof *pg);
    pg->handle = PQconnectStartParams(keywords, values, 1);
    PQsetNoticeProcessor(pg->handle, ignore_notice, NULL);
    note_place(pg);
    return pg;
}

static const char *first_to_last(const Pg *pg, Arena *arena, const char *keyword, size_t *most) {
    const char *list = parameter(pg, arena, keyword);
    size_t count = 1;
    for (const char *c = list; *c; c++)
        count += *c == ',';
    *most = MAX(*most, count);
    int first = (int)strcspn(list, ",");
    return count > 1 ? arena_format(arena, "%s,%.*s", list + first + 1, first, list) : NULL;
}

// Unless it blocks, libpq never leaves a silent server for the next. So each gets a turn as the
// first.
Error *pg_connect(const char *url, const char *application, Pg **pg) {
    *pg = NULL;
    TRY(pg_check_url(url));
    SCOPED_ARENA(arena);
    Servers servers = {0};
    for (size_t tried = 1;; tried++) {
        bool timed_out = false;
        size_t count = 0;
        Pg *opened = start_connecting(url, application, servers);
        Error *error = finish_connecting(opened, &timed_out);
        if (!error) {
            *pg = opened;
            return NULL;
        }
        servers.hosts = first_to_last(opened, &arena, "host", &count);
        servers.addresses = first_to_last(opened, &arena, "hostaddr", &count);
        servers.ports = first_to_last(opened, &arena, "port", &count);
        pg_free(opened);
        if (!timed_out || tried == count)
            return error;
        error_free(error);
    }
}

static void *send_cancel(void *cancel) {
    char ignored[256];
    PQcancel(cancel, ignored, sizeof ignored);
    PQfreeCancel(cancel);
    return NULL;
}

// Nothing interrupts PQcancel(), so a thread calls it, and is left behind after a second.
static void cancel_statement(Pg *pg) {
    PGcancel *cancel = PQgetCancel(pg->handle);
    pthread_t thread;
    if (pthread_create(&thread, NULL, send_cancel, cancel) != 0) {
        PQfreeCancel(cancel);
        return;
    }
    struct timespec deadline;
    clock_gettime(CLOCK_REALTIME, &deadline);
    deadline.tv_sec++;
    if (pthread_timedjoin_np(thread, NULL, &deadline) != 0)
        pthread_detach(thread);
}

void pg_free(Pg *pg) {
    if (!pg)
        return;
    // Otherwise a statement that waits for a lock would keep its place in the queue.
    if (PQtransactionStatus(pg->handle) == PQTRANS_ACTIVE)
        cancel_statement(pg);
    PQfinish(pg->handle);
    error_free(pg->error);
    error_free(pg->interruption);
    keyset_free(&pg->statements);
    arena_free(&pg->statement_arena);
    arena_free(&pg->queue_arena);
    free(pg->place);
    free(pg);
}

const char *pg_place(const Pg *pg) {
    return pg->place;
}

PGconn *pg_handle(const Pg *pg) {
    return pg->handle;
}
