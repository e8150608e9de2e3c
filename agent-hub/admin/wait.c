// `rowcast wait`. The hub raises a barrier, each source answers it once the hub has all that it
// had committed, and each target must then pass the cut that was the head at that answer. In a
// chain that is done once for each layer.
#include "agent-hub/admin/commands.h"
#include "agent-hub/admin/selection.h"
#include "agent-hub/model/chain.h"
#include "agent-hub/model/rounds.h"

#include <inttypes.h>

typedef struct {
    const Model *model;
    uint64_t barrier;
    const Agent *only; // the one target to wait for, or NULL
    const Chain *chain;
    bool done;
    json_t *reasons; // NULL while nobody will read them
} Waiting;

static void PRINTF_LIKE(3, 4)
    wait_for(Waiting *waiting, const Problems *problems, const char *format, ...) {
    waiting->done = false;
    if (!waiting->reasons)
        return;
    SCOPED_BUFFER(text);
    va_list arguments;
    va_start(arguments, format);
    buffer_format_list(&text, format, arguments);
    va_end(arguments);
    json_t *list = json_array();
    json_add_problems(list, problems->items, problems->count);
    json_array_append_new(waiting->reasons, json_pack("{so so}", "reason", json_of_text(text.data),
                                                      "problems", list));
}

static bool is_watched(const Waiting *waiting, const Agent *agent) {
    return agent->role == ROLE_TARGET && !agent->revoked &&
           (!waiting->only || agent == waiting->only ||
            chain_has_feeder(waiting->chain, agent->id));
}

static bool is_watched_in(const Waiting *waiting, const Follower *follower) {
    return is_watched(waiting, follower->target) &&
           (!waiting->only || follower->target == waiting->only ||
            chain_has_feeder(waiting->chain, follower->stream->id));
}

static bool matters(const Waiting *waiting, const Agent *source) {
    return !waiting->only || grant_has_source(waiting->only->grant, source->name);
}

static bool stream_matters(const Waiting *waiting, const Stream *stream) {
    return matters(waiting, stream->source) || chain_has_feeder(waiting->chain, stream->id);
}

// Why the follower is not done, or NULL.
static const char *hindrance(const Waiting *waiting, const Follower *follower, uint64_t goal) {
    if (!agent_is_live(follower->target))
        return "is offline";
    if (follower->stalled)
        return "is stalled";
    if (follower->paused && (follower->position.number < goal || follower->pending > 0))
        return "is paused";
    if (follower->pending > 0 && stream_is_active(follower->stream))
        return "is loading tables";
    if (follower->failed > 0)
        return "has tables that it cannot write";
    if (follower->position.number < goal)
        return "has cuts to process";
    if (!follower_has_listed(follower, goal))
        return "is trying or listing its parked rows";
    if (!follower_is_settled(follower) || follower->barrier < waiting->barrier)
        return "has not reported yet";
    return model_has_open_task(waiting->model, follower) ? "has a job to finish" : NULL;
}

static const Problems *problems_of(const Follower *follower) {
    if (follower->problems.count > 0)
        return &follower->problems;
    bool may_be_withheld = follower->pending > 0 && follower->target->problems.count == 0;
    return may_be_withheld ? &follower->stream->waits : &follower->target->problems;
}

static void review_stream(Waiting *waiting, const Stream *stream) {
    const Agent *source = stream->source;
    uint64_t goal = 0;
    if (!stream_find_goal(stream, waiting->barrier, &goal)) {
        const char *work =
            stream->bulk_rows ? "is dissolving a bulk" : "has not sent all its changes yet";
        const char *state = stream->stalled ? "is stalled" : work;
        wait_for(waiting, stream->problems.count ? &stream->problems : &source->problems,
                 "the source %s/%s %s", source->name, stream->group,
                 agent_is_live(source) ? state : "is offline");
    }
    if (stream->expects_tables && stream_is_active(stream))
        wait_for(waiting, stream->waits.count ? &stream->waits : &stream->problems,
                 "the source %s/%s waits for its inputs", source->name, stream->group);
    FOR_EACH (follower, stream->followers) {
        if (!is_watched_in(waiting, follower) || !follower_is_offered(follower))
            continue;
        const char *reason = hindrance(waiting, follower, goal);
        if (reason)
            wait_for(waiting, problems_of(follower), "the target %s, in %s/%s, %s",
                     follower->target->name, source->name, stream->group, reason);
    }
}

// What a schedule starts is not waited for: more of it may come at any time.
static void review_job(Waiting *waiting, const Job *job) {
    FOR_EACH (assignment, job->assignments) {
        const Agent *target = model_agent(waiting->model, assignment->task->target);
        if (!job->saved->proposer && task_is_open(assignment->task) && target &&
            is_watched(waiting, target))
            wait_for(waiting, &assignment->problems,
                     "the target %s has job %" PRIu64 ", a %s, to finish", target->name,
                     job->saved->id, job_kind(job));
    }
}

static void review(Waiting *waiting) {
    waiting->done = true;
    FOR_EACH (agent, waiting->model->agents) {
        if (agent->role == ROLE_SOURCE && !agent->revoked && !agent->announced &&
            matters(waiting, agent))
            wait_for(waiting, &agent->problems, "the source %s has never connected", agent->name);
    }
    FOR_EACH (stream, waiting->model->streams) {
        if (stream_matters(waiting, stream))
            review_stream(waiting, stream);
    }
    FOR_EACH (job, waiting->model->jobs)
        review_job(waiting, job);
}

// What `wait` does not wait for, although the targets differ from the sources by it.
static json_t *result_of(const Waiting *waiting) {
    uint64_t parked = 0;
    json_t *problems = json_array();
    FOR_EACH (stream, waiting->model->streams) {
        if (waiting->done && stream_matters(waiting, stream))
            json_add_problems(problems, stream->problems.items, stream->problems.count);
        FOR_EACH (follower, stream->followers) {
            if (is_watched_in(waiting, follower) && follower_is_offered(follower))
                parked += follower->parked;
        }
    }
    return json_pack("{sb so sI so}", "done", waiting->done, "waiting_for", waiting->reasons,
                     "parked", (json_int_t)parked, "problems", problems);
}

Error *take_wait(Hub *hub, Call *call) {
    Agent *target = NULL;
    TRY(select_admitted_target(&hub->model, call->request->admin->wait->name, &target));
    const Wire__Cursor *cursor = call->request->admin->cursor;
    call->ticket =
        cursor && hub_owns_barrier(hub, cursor->barrier) ? cursor->barrier : hub_raise_barrier(hub);
    SCOPED(chain_free) Chain chain = chain_trace(&hub->model, target);
    Waiting waiting = {.model = &hub->model, .only = target, .chain = &chain};
    FOR_EACH (stream, hub->model.streams) {
        FOR_EACH (follower, stream->followers) {
            if (is_watched_in(&waiting, follower))
                rounds_summon(follower, call->ticket);
        }
    }
    return NULL;
}

// A round in which a chain may have got a new link does not count: a source may have answered it
// before it knew.
static void end_round(const Hub *hub, Waiting *waiting, Wire__Cursor *cursor) {
    cursor->layers = hub->rewired_at >= waiting->barrier ? 0 : cursor->layers + 1;
    cursor->barrier = 0;
    if (cursor->layers < waiting->chain->layers)
        wait_for(waiting, &(Problems){0}, "the changes have yet to pass layer %u of %zu",
                 cursor->layers + 1, waiting->chain->layers);
}

Error *answer_wait(Hub *hub, Call *call) {
    Agent *target = NULL;
    TRY(select_admitted_target(&hub->model, call->request->admin->wait->name, &target));
    SCOPED(chain_free) Chain chain = chain_trace(&hub->model, target);
    Waiting waiting = {&hub->model, call->ticket, target, &chain, false, NULL};
    review(&waiting);
    if (!waiting.done && !call->overdue)
        return NULL;
    waiting.reasons = json_array();
    review(&waiting);
    const Wire__Cursor *before = call->request->admin->cursor;
    Wire__Cursor cursor = WIRE__CURSOR__INIT;
    cursor.barrier = waiting.barrier;
    cursor.layers = before ? before->layers : 0;
    if (waiting.done)
        end_round(hub, &waiting, &cursor);
    admin_reply(call, result_of(&waiting), waiting.done ? NULL : &cursor);
    return NULL;
}
