#include "agent-hub/admin/status.h"

#include "agent-hub/admin/findings.h"
#include "agent-hub/admin/grants.h"
#include "agent-hub/admin/job_status.h"
#include "agent-hub/admin/lag.h"
#include "agent-hub/admin/reading.h"
#include "agent-hub/model/rounds.h"
#include "common/clock.h"

#include <inttypes.h>

#define FORMAT_VERSION 1

static json_t *list_problems(const Problems *problems) {
    json_t *list = json_array();
    json_add_problems(list, problems->items, problems->count);
    return list;
}

static const char *agent_state(const Agent *agent) {
    if (agent->revoked)
        return "revoked";
    return agent_is_live(agent) ? "online" : "offline";
}

const char *status_stream_state(const Stream *stream) {
    if (stream->retired)
        return "retired";
    if (!agent_is_live(stream->source))
        return agent_state(stream->source);
    if (stream->stalled)
        return "stalled";
    return stream->head.number == 0 ? "starting" : "running";
}

static json_t *status_of_stream(const Hub *hub, const Stream *stream) {
    size_t tables = 0;
    bool consistent = true;
    json_t *incomplete = json_array();
    FOR_EACH (table, stream->catalog.order) {
        if (table->shape->removed)
            continue;
        tables++;
        consistent = consistent && !table->shape->loose;
        if (table->shape->incomplete)
            json_array_append_new(incomplete, json_of_table(table->shape));
    }
    return json_pack(
        "{so ss sI sI sI so so so so sI sI sI sb so so so}", "group", json_of_text(stream->group),
        "state", status_stream_state(stream), "tables", JSON_INT(tables), "head",
        JSON_INT(stream->head.number), "changed_rows", JSON_INT(stream->head.rows), "last_cut_at",
        json_of_time(stream->last_cut_at), "unsent_seconds", lag_at_source(hub, stream),
        "audit_bytes",
        stream->audit_measured_at ? json_integer(JSON_INT(stream->audit_bytes)) : json_null(),
        "audit_measured_at", json_of_time(stream->audit_measured_at), "kept_cuts",
        JSON_INT(stream->head.number - stream->base.number), "kept_bytes",
        JSON_INT(stream->head.bytes - stream->base.bytes), "bulk_rows", JSON_INT(stream->bulk_rows),
        "consistent", consistent, "possibly_incomplete", incomplete, "waiting",
        list_problems(&stream->waits), "problems", list_problems(&stream->problems));
}

static const char *follower_state(const Model *model, const Follower *follower) {
    if (follower_is_lost(follower))
        return "needs shake";
    if (!agent_is_live(follower->target))
        return agent_state(follower->target);
    if (follower->paused)
        return "paused";
    if (follower_is_stalled(follower))
        return "stalled";
    if (follower->pending > 0)
        return "loading";
    if (rounds_withhold(model, follower, follower->position.number))
        return "scheduled";
    return follower_is_settled(follower) ? "following" : "starting";
}

json_t *status_of_loading(const Follower *follower, const Saved__Task *task) {
    json_t *list = json_array();
    FOR_EACH (table, follower->stream->catalog.order) {
        const Claim *claim = follower_claim(follower, table);
        if (!claim_is_pending(claim) || (task && !task_covers(task, table)))
            continue;
        const Scan *scan = stream_find_scan(follower->stream, claim->scan);
        const char *before = table->withheld ? "waiting" : "queued";
        const char *idle = claim->ended_in ? "applying" : before;
        json_array_append_new(
            list,
            json_pack("{so ss so so}", "table", json_of_table(table->shape), "state",
                      scan ? "scanning" : idle, "rows",
                      scan ? json_integer(JSON_INT(scan->rows)) : json_null(), "estimated_rows",
                      scan && scan->estimated_rows ? json_integer(JSON_INT(scan->estimated_rows))
                                                   : json_null()));
    }
    return list;
}

static json_t *status_of_rounds(const Rounds *rounds) {
    if (!rounds->began_at)
        return json_null();
    return json_pack("{so so}", "text", json_of_text(rounds->schedule), "next_at",
                     json_of_time(rounds->next_at));
}

static json_t *status_of_follower(Hub *hub, const Follower *follower) {
    const Stream *stream = follower->stream;
    json_t *problems = list_problems(&follower->problems);
    json_t *status = json_pack(
        "{ss so ss so sI so so so}", "source", stream->source->name, "group",
        json_of_text(stream->group), "state", follower_state(&hub->model, follower), "position",
        follower->placed ? json_integer(JSON_INT(follower->position.number)) : json_null(),
        "parked", JSON_INT(follower->parked), "loading", status_of_loading(follower, NULL),
        "schedule", status_of_rounds(&follower->rounds), "problems", problems);
    Error *error = lag_describe(hub, follower, status);
    if (error)
        json_add_error(problems, error);
    return status;
}

static void check_seat(const Agent *agent, json_t *problems) {
    int64_t contested_at = agent->seat.contested_at;
    if (!contested_at || clock_steady() - contested_at >= LONGEST_SILENCE)
        return;
    Error *error =
        error_new(ERROR_OPERATOR, "two agents run as %s, and one of them is kept out", agent->name);
    json_add_error(problems, error_hint(error,
                                        "stop the wrong one; if you cannot find it, run "
                                        "`rowcast revoke %s` and enroll the right one again",
                                        agent->name));
}

static json_t *status_of_agent(Hub *hub, const Agent *agent) {
    json_t *streams = json_array();
    json_t *problems = list_problems(&agent->problems);
    json_t *status = json_pack("{ss ss so so}", "name", agent->name, "state", agent_state(agent),
                               "problems", problems, "streams", streams);
    FOR_EACH (stream, hub->model.streams) {
        const Follower *follower = stream_follower(stream, agent->id);
        if (stream->source == agent)
            json_array_append_new(streams, status_of_stream(hub, stream));
        else if (follower && follower_is_offered(follower))
            json_array_append_new(streams, status_of_follower(hub, follower));
    }
    check_seat(agent, problems);
    if (agent->grant)
        grants_describe(&hub->model, agent, status);
    return status;
}

// For an agent or one of its streams. What an operator has shut down is no trouble.
static bool is_healthy(const json_t *status) {
    const char *state = text_at(status, "state");
    if (strcmp(state, "revoked") == 0 || strcmp(state, "retired") == 0)
        return true;
    bool healthy = strcmp(state, "offline") != 0 && strcmp(state, "stalled") != 0 &&
                   strcmp(state, "needs shake") != 0 && count_at(status, "problems") == 0 &&
                   number_at(status, "parked") == 0;
    FOR_EACH_AT (stream, status, "streams")
        healthy = healthy && is_healthy(stream);
    return healthy;
}

// Whether the verdict is on a table that the target still has from Rowcast.
static bool is_current(const Model *model, const Agent *target, const Saved__Evidence *verdict) {
    if (strcmp(verdict->target, target->name) != 0)
        return false;
    if (!verdict->stream)
        return !verdict->source[0] || model_agent_named(model, verdict->source);
    const Follower *follower = model_follower(model, (FollowerKey){verdict->stream, target->id});
    const Table *table =
        follower ? catalog_find(&follower->stream->catalog, verdict->table_id) : NULL;
    return table && !follower->stream->retired && follower_may_take(follower, table);
}

typedef struct {
    size_t unequal;
    size_t unchecked;
} TableCounts;

static void add_verified(const Model *model, const Agent *target, Messages verdicts, json_t *status,
                         TableCounts *counts) {
    size_t unchecked = 0;
    json_t *list = json_array();
    SCOPED_ARENA(arena);
    SCOPED_KEYSET(tables);
    FOR_EACH (record, verdicts) {
        const Saved__Evidence *verdict = record;
        if (!is_current(model, target, verdict))
            continue;
        json_array_append_new(list, findings_brief(verdict));
        unchecked += !verdict->finding && !verdict->restricted;
        if (findings_leave_difference(verdict))
            keyset_add(&tables,
                       span_of(arena_format(&arena, "%s:%s", verdict->source, verdict->table)));
    }
    counts->unequal += tables.count;
    counts->unchecked += unchecked;
    json_object_update_new(status,
                           json_pack("{sI sI so}", "unequal_tables", JSON_INT(tables.count),
                                     "unchecked_tables", JSON_INT(unchecked), "verified", list));
}

json_t *status_of_alert(const Saved__Alert *alert) {
    SCOPED_ARENA(arena);
    return json_pack("{ss ss so so so so}", "id", arena_format(&arena, "%016" PRIx64, alert->id),
                     "kind", alert->kind, "subject", json_of_text(alert->subject), "message",
                     json_of_text(alert->message), "hint", json_of_optional(alert->hint),
                     "started_at", json_of_time(alert->started_at));
}

static json_t *list_alerts(Messages stored) {
    json_t *list = json_array();
    FOR_EACH (record, stored) {
        if (!((const Saved__Alert *)record)->cleared_at)
            json_array_append_new(list, status_of_alert(record));
    }
    return list;
}

// Takes the error over.
static json_t *status_of_self(Hub *hub, Error *error) {
    StoreSize size = {0};
    error = error_first(error, store_measure(hub->store, &size));
    if (hub->store_retry.error)
        error = error_first(error_copy(hub->store_retry.error), error);
    json_t *problems = json_array();
    if (error)
        json_add_error(problems, error);
    if (hub->overfull)
        json_add_error(problems, hub_overfull_error());
    for (size_t i = 0; i < SINK_COUNT; i++) {
        if (hub->sink_retries[i].error)
            json_add_error(problems, error_copy(hub->sink_retries[i].error));
    }
    return json_pack(
        "{ss so so sI sI so so}", "release", ROWCAST_VERSION, "started_at",
        json_of_time(hub->started_at), "time", json_of_time(clock_wall()), "store_bytes",
        JSON_INT(size.used), "max_disk", JSON_INT(hub->settings.max_disk), "disk_free_bytes",
        size.disk_known ? json_integer(size.disk_free) : json_null(), "problems", problems);
}

json_t *status_of_hub(Hub *hub) {
    SCOPED_ARENA(arena);
    Messages verdicts = {0};
    Messages alerts = {0};
    Error *error = store_list_records(hub->store, RECORD_VERDICT, &saved__evidence__descriptor,
                                      &arena, &verdicts);
    if (!error)
        error = store_list_records(hub->store, RECORD_ALERT, &saved__alert__descriptor, &arena,
                                   &alerts);
    json_t *own = status_of_self(hub, error);
    TableCounts counts = {0};
    bool healthy = count_at(own, "problems") == 0;
    json_t *sources = json_array();
    json_t *targets = json_array();
    json_t *admins = json_array();
    FOR_EACH (agent, hub->model.agents) {
        if (agent->role == ROLE_ADMIN) {
            json_array_append_new(
                admins, json_pack("{ss sb}", "name", agent->name, "revoked", agent->revoked));
            continue;
        }
        json_t *status = status_of_agent(hub, agent);
        if (agent->role == ROLE_TARGET)
            add_verified(&hub->model, agent, verdicts, status, &counts);
        healthy = healthy && is_healthy(status);
        json_array_append_new(agent->role == ROLE_SOURCE ? sources : targets, status);
    }
    return json_pack("{si sb sI sI so so so so so so}", "version", FORMAT_VERSION, "healthy",
                     healthy, "unequal_tables", JSON_INT(counts.unequal), "unchecked_tables",
                     JSON_INT(counts.unchecked), "hub", own, "alerts", list_alerts(alerts),
                     "sources", sources, "targets", targets, "admins", admins, "jobs",
                     status_of_jobs(&hub->model));
}
