#include "agent-source/census.h"

#include "agent-source/agent.h"
#include "agent-source/doubt.h"
#include "common/clock.h"
#include "common/keyset.h"
#include "common/log.h"
#include "common/random.h"
#include "common/retry.h"
#include "common/stop.h"

#include <inttypes.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

// Glances, and the counts of one table, take at most one part in this many of the time.
#define GLANCE_SHARE 20
#define COUNT_SHARE 100

// What is remembered of a table from round to round.
typedef struct {
    uint64_t id;
    Doubt doubt;
    int64_t next_count;
    uint64_t job; // that the hub is being asked for, or 0
} Watch;

struct Census {
    const Config *config;
    const CountDriver *driver;
    pthread_t thread;
    Link *link;
    Counter *counter; // or NULL
    Retry retry;
    Arena arena;
    KeySet ids;
    VECTOR(Watch *) watches;
    int64_t counting; // the time that this round has spent on that
};

static Watch *watch_of(Census *census, uint64_t id) {
    size_t number = keyset_keep(&census->ids, &census->arena, (Span){(const char *)&id, sizeof id});
    if (number == census->watches.count) {
        Watch *watch = ARENA_NEW(&census->arena, Watch, 1);
        watch->id = id;
        VECTOR_ADD(&census->arena, census->watches, watch);
    }
    return census->watches.items[number];
}

static Error *measure(Census *census, const Counted *table, bool *exact, int64_t *surplus) {
    Watch *watch = watch_of(census, table->id);
    Certainty certainty = COUNT_UNKNOWN;
    TRY(census->driver->glance(census->counter, table, &certainty, surplus));
    *exact = certainty == COUNT_EXACT;
    bool doubtful = !table->known || certainty == COUNT_UNKNOWN ||
                    doubt_weigh(&watch->doubt, *surplus - table->surplus);
    int64_t start = clock_steady();
    if (*exact || !doubtful || start < watch->next_count)
        return NULL;
    Error *error = census->driver->count(census->counter, table, surplus);
    int64_t end = clock_steady();
    census->counting += end - start;
    watch->next_count = end + COUNT_SHARE * (end - start);
    *exact = true;
    return error;
}

static void warn(const Counted *table, int64_t unaudited) {
    SCOPED_ARENA(arena);
    log_warning("%s has %" PRId64 " %s rows than its audits account for, as after a TRUNCATE or a "
                "bulk load; %s",
                table_name_text(&arena, table->name), (int64_t)llabs(unaudited),
                unaudited > 0 ? "more" : "fewer",
                table->watched ? "a table that is derived from it needs a shake"
                               : "the targets verify it");
}

static Error *shake_derived(Census *census, const Counted *table, int64_t unaudited) {
    warn(table, unaudited);
    return census->driver->shake(census->counter, table);
}

static Error *ask_for_verify(Census *census, const Counted *table, int64_t unaudited) {
    SCOPED_ARENA(arena);
    Watch *watch = watch_of(census, table->id);
    Wire__Suspect body = WIRE__SUSPECT__INIT;
    body.job = watch->job ? watch->job : random_id();
    body.group = (char *)table->group;
    body.table = table->id;
    body.rows = unaudited;
    if (!watch->job)
        warn(table, unaudited);
    watch->job = body.job;
    Wire__Request request = WIRE__REQUEST__INIT;
    request.body_case = WIRE__REQUEST__BODY_SUSPECT;
    request.suspect = &body;
    Wire__Reply *reply = NULL;
    TRY(link_call(census->link, &request, WIRE__REPLY__BODY_DONE, &arena, &reply));
    watch->job = 0;
    return NULL;
}

// Only an exact count raises the alarm, and it is accepted only once that cannot be lost.
static Error *review(Census *census, const Counted *table) {
    bool exact = false;
    int64_t surplus = 0;
    TRY(measure(census, table, &exact, &surplus));
    if (!exact || (table->known && surplus == table->surplus))
        return NULL;
    if (table->known)
        TRY((table->watched ? shake_derived : ask_for_verify)(census, table,
                                                              surplus - table->surplus));
    return census->driver->accept(census->counter, table, surplus);
}

// One table's error does not keep the others from their turn.
static Error *go_round(Census *census) {
    SCOPED_ARENA(arena);
    CountedTables tables = {0};
    if (!census->counter)
        TRY(census->driver->open(census->config, &census->counter));
    TRY(census->driver->list(census->counter, &arena, &tables));
    Error *first = NULL;
    for (size_t i = 0; i < tables.count && !stop_requested(); i++) {
        const Counted *table = &tables.items[i];
        first =
            error_first(first, error_context(review(census, table), "cannot count the rows of %s",
                                             table_name_text(&arena, table->name)));
    }
    return first;
}

// A round may meet DDL, so one failure is nothing to report. Of two rounds the quicker sets the
// pace, since one may be slow for the same reason.
static void *run(void *argument) {
    Census *census = argument;
    int64_t interval = config_get(census->config, "count_interval")->number;
    int64_t last_cost = 0;
    bool failed = false;
    for (int64_t pause = interval; stop_sleep(pause);) {
        int64_t start = clock_steady();
        census->counting = 0;
        Error *error = go_round(census);
        int64_t cost = clock_steady() - start - census->counting;
        pause = error ? interval : MAX(interval, GLANCE_SHARE * MIN(cost, last_cost));
        last_cost = cost;
        if (error) {
            census->driver->close(census->counter);
            census->counter = NULL;
        }
        bool lasts = failed && error && !stop_requested();
        failed = error != NULL;
        if (lasts)
            retry_failed(&census->retry, error);
        else if (error)
            error_free(error);
        else
            retry_succeeded(&census->retry);
    }
    return NULL;
}

static void census_free(Census *census) {
    census->driver->close(census->counter);
    link_free(census->link);
    retry_free(&census->retry);
    keyset_free(&census->ids);
    arena_free(&census->arena);
    free(census);
}

Error *census_start(const Config *config, const CountDriver *driver, Census **census) {
    Link *link = NULL;
    *census = NULL;
    if (!driver || config_get(config, "count_interval")->number == 0)
        return NULL;
    TRY(agent_link(config, &link));
    Census *started = memory_new(sizeof *started);
    *started = (Census){config, driver, .link = link};
    int failure = pthread_create(&started->thread, NULL, run, started);
    if (failure) {
        census_free(started);
        return error_new(ERROR_RETRY, "cannot start a thread to count rows: %s", strerror(failure));
    }
    *census = started;
    return NULL;
}

void census_join(Census *census) {
    if (!census)
        return;
    pthread_join(census->thread, NULL);
    census_free(census);
}
