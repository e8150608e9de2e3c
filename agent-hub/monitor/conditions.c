#include "agent-hub/monitor/conditions.h"

#include "common/clock.h"

// Of max_disk. Beyond it, targets soon lose their backlog.
#define FULLEST_BACKLOG 0.8

typedef struct {
    Arena *arena;
    const AlertSettings *settings;
    Conditions found;
    double backlog_bytes; // of the target that is furthest behind in any stream
} Search;

static void add(Search *search, Condition condition) {
    VECTOR_ADD(search->arena, search->found, condition);
}

static void add_unknown(Search *search, const char *kind, const char *subject) {
    add(search, (Condition){.kind = kind, .subject = subject});
}

static bool is_shut_down(const json_t *part) {
    return has_text(part, "state", "revoked") || has_text(part, "state", "retired");
}

static bool is_unheard(const json_t *stream) {
    return has_text(stream, "state", "offline") || has_text(stream, "state", "starting");
}

// A refused table counts too: it stands still until someone acts.
static void check_problems(Search *search, const json_t *part, const char *subject) {
    const json_t *problem = json_array_get(json_object_get(part, "problems"), 0);
    if (is_unheard(part))
        add_unknown(search, "problem", subject);
    else if (problem)
        add(search,
            (Condition){"problem", subject,
                        arena_format(search->arena, "%s: %s", subject, text_at(problem, "message")),
                        .hint = text_at(problem, "hint")});
}

static void check_agent(Search *search, const json_t *agent, const char *role, const char *cost) {
    const char *name = text_at(agent, "name");
    if (has_text(agent, "state", "offline"))
        add(search,
            (Condition){"missing_agent", name,
                        arena_format(search->arena, "the %s %s is silent", role, name),
                        .hint = arena_format(search->arena,
                                             "check that rowcast-%s runs and reaches the hub; %s",
                                             role, cost)});
    check_problems(search, agent, name);
}

static void check_source(Search *search, const json_t *source) {
    check_agent(search, source, "source", "its audit backlog grows meanwhile");
    FOR_EACH_AT (stream, source, "streams") {
        if (is_shut_down(stream))
            continue;
        const char *subject =
            arena_format(search->arena, "%s/%s", text_at(source, "name"), text_at(stream, "group"));
        check_problems(search, stream, subject);
        double unsent = json_number_value(json_object_get(stream, "unsent_seconds"));
        if (!has_text(stream, "state", "running"))
            add_unknown(search, "lag", subject);
        else if (unsent * SECOND > (double)search->settings->lag)
            add(search,
                (Condition){"lag", subject,
                            arena_format(search->arena, "%s has not caught up for %.0f seconds",
                                         subject, unsent),
                            .hint = "it is sending a large cut or a bulk, or its link is slow"});
        long long bytes = number_at(stream, "audit_bytes");
        if (bytes > search->settings->audit_size)
            add(search, (Condition){"audit_backlog", subject,
                                    arena_format(search->arena, "the audits of %s take %s", subject,
                                                 size_text(search->arena, bytes)),
                                    .hint = "see why the stream does not move, before the "
                                            "source's disk is full"});
    }
}

// A bound on the lag has its cause at the source, which gets the alert.
static void check_lag(Search *search, const json_t *stream, const char *subject) {
    const json_t *lag = json_object_get(stream, "lag_seconds");
    if (has_text(stream, "state", "scheduled") || has_text(stream, "state", "paused"))
        return;
    if (!json_is_number(lag) || !json_is_true(json_object_get(stream, "lag_exact")))
        add_unknown(search, "lag", subject);
    else if (json_number_value(lag) * SECOND > (double)search->settings->lag)
        add(search, (Condition){"lag", subject,
                                arena_format(search->arena, "%s is %.0f seconds behind", subject,
                                             json_number_value(lag)),
                                .hint = "`rowcast status` shows whether it is stalled or slow"});
}

static void check_follower(Search *search, const json_t *stream, const char *subject) {
    check_problems(search, stream, subject);
    check_lag(search, stream, subject);
    long long parked = number_at(stream, "parked");
    if (parked > 0)
        add(search,
            (Condition){"parked_rows", subject,
                        arena_format(search->arena, "%s has parked rows: %lld", subject, parked),
                        .hint = "`rowcast parked` says why"});
    search->backlog_bytes =
        MAX(search->backlog_bytes, (double)number_at(json_object_get(stream, "backlog"), "bytes"));
}

static void check_target(Search *search, const json_t *target) {
    const char *name = text_at(target, "name");
    check_agent(search, target, "target", "the hub keeps its changes for `retention`");
    FOR_EACH_AT (stream, target, "streams") {
        check_follower(search, stream,
                       arena_format(search->arena, "%s from %s/%s", name, text_at(stream, "source"),
                                    text_at(stream, "group")));
    }
    long long unequal = number_at(target, "unequal_tables");
    long long unchecked = number_at(target, "unchecked_tables");
    if (unequal + unchecked > 0)
        add(search,
            (Condition){
                "failed_verify", name,
                arena_format(search->arena,
                             "%s failed a verify; tables that differ: %lld, not checked: %lld",
                             name, unequal, unchecked),
                "`rowcast status` lists them, and `rowcast reconcile` repairs them", true});
}

static void check_hub(Search *search, const json_t *hub) {
    check_problems(search, hub, "the hub");
    const json_t *free_bytes = json_object_get(hub, "disk_free_bytes");
    if (json_is_integer(free_bytes) && json_integer_value(free_bytes) < search->settings->disk_free)
        add(search,
            (Condition){"low_disk", "the hub",
                        arena_format(search->arena, "the hub's disk has %s free",
                                     size_text(search->arena, json_integer_value(free_bytes))),
                        .hint = "make room, or lower `history` or `max_disk`"});
    else if (search->backlog_bytes > FULLEST_BACKLOG * (double)number_at(hub, "max_disk"))
        add(search, (Condition){"low_disk", "the hub", "a target's backlog nearly fills max_disk",
                                .hint = "raise `max_disk`, or that target will need a shake"});
}

Conditions conditions_find(Arena *arena, const json_t *status, const AlertSettings *settings) {
    Search search = {.arena = arena, .settings = settings};
    FOR_EACH_AT (source, status, "sources") {
        if (!is_shut_down(source))
            check_source(&search, source);
    }
    FOR_EACH_AT (target, status, "targets") {
        if (!is_shut_down(target))
            check_target(&search, target);
    }
    check_hub(&search, json_object_get(status, "hub"));
    return search.found;
}
