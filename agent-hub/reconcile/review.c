#include "agent-hub/reconcile/review.h"

#include "agent-hub/reconcile/evidence.h"
#include "agent-hub/reconcile/scope.h"
#include "common/clock.h"

#include <strings.h>

// A task that writes nothing waits this long for an agent, which is enough for a restart.
#define PATIENCE (10 * SECOND)
#define MOST_AT_A_TARGET 8 // each has a thread and a connection there
#define INQUIRY_LIFETIME (60 * SECOND)

static Follower *follower_of(const Model *model, const Saved__Task *task) {
    return model_follower(model, (FollowerKey){task->stream, task->target});
}

static Error *stalled(const char *role, const Agent *agent, const Problems *problems) {
    for (size_t i = 0; i < problems->count; i++) {
        if (!problems->items[i]->table[0])
            return error_context(wire_error(problems->items[i]), "the %s %s is stalled", role,
                                 agent->name);
    }
    return error_hint(error_new(ERROR_RETRY, "the %s %s is stalled", role, agent->name),
                      "see `rowcast status` and its log");
}

static Error *offline(const char *role, const char *name) {
    return error_hint(error_new(ERROR_RETRY, "the %s %s is offline", role, name),
                      "check that rowcast-%s runs there and can reach the hub", role);
}

static Error *hindrance_at_source(const Model *model, const Saved__Task *task) {
    const Agent *source = model_agent(model, task->source);
    if (!source || !agent_is_live(source))
        return offline("source", task->source_name);
    const Problems *problems = &source->problems;
    FOR_EACH (stream, model->streams) {
        if (stream->source != source || stream->retired ||
            (task->stream && task->stream != stream->id))
            continue;
        if (!stream->stalled)
            return NULL;
        problems = &stream->problems;
    }
    return stalled("source", source, problems);
}

static bool is_paused(const Model *model, const Saved__Task *task) {
    const Follower *follower = follower_of(model, task);
    const Agent *target = model_agent(model, task->target);
    return follower ? follower->paused : target && target->paused;
}

Error *review_hindrance(const Model *model, const Assignment *assignment) {
    const Saved__Task *task = assignment->task;
    const Agent *target = model_agent(model, task->target);
    const Follower *follower = follower_of(model, task);
    if (!target || !agent_is_live(target))
        return offline("target", task->target_name);
    if (is_paused(model, task))
        return paused_error(target);
    if (follower && follower_is_stalled(follower))
        return stalled("target", target, &follower->problems);
    if (follower && follower->pulls == 0 && target->problems.count > 0)
        return stalled("target", target, &target->problems);
    return task->own_dataset ? NULL : hindrance_at_source(model, task);
}

static bool shares_tables(const Saved__Task *a, const Saved__Task *b) {
    return a->target == b->target && a->stream == b->stream &&
           (a->stream || strcasecmp(a->items[0]->name, b->items[0]->name) == 0);
}

const Assignment *review_rival(const Model *model, const Assignment *assignment) {
    if (!assignment->job->saved->order->repairs)
        return NULL;
    FOR_EACH (job, model->jobs) {
        FOR_EACH (other, job->assignments) {
            if (assignment_is_running(other) && job->saved->order->repairs &&
                shares_tables(other->task, assignment->task))
                return other;
        }
    }
    return NULL;
}

static bool may_start(const Model *model, const Assignment *assignment) {
    const Follower *follower = follower_of(model, assignment->task);
    if ((follower && !follower_is_settled(follower)) || is_paused(model, assignment->task))
        return false;
    size_t running = 0;
    FOR_EACH (job, model->jobs) {
        FOR_EACH (other, job->assignments)
            running +=
                assignment_is_running(other) && other->task->target == assignment->task->target;
    }
    return running < MOST_AT_A_TARGET && !review_rival(model, assignment);
}

static Error *fail(Hub *hub, Assignment *assignment, uint32_t item, Wire__Problem *problem) {
    return evidence_close(hub, assignment, item, SAVED__OUTCOME__STATE__FAILED, problem);
}

static Error *review_item(Hub *hub, Assignment *assignment, uint32_t item) {
    if (assignment->task->items[item]->obstacle)
        return fail(hub, assignment, item, assignment->task->items[item]->obstacle);
    SCOPED_ARENA(arena);
    Wire__Scope *scope = NULL;
    Error *obstacle = scope_of(&hub->model, assignment, item, &arena, &scope);
    return obstacle ? fail(hub, assignment, item, problem_of(&arena, obstacle)) : NULL;
}

// The job may have been drafted before the target had said what it takes.
static Error *review_taking(Hub *hub, Assignment *assignment, uint32_t item) {
    const Saved__Item *saved = assignment->task->items[item];
    const Follower *follower = follower_of(&hub->model, assignment->task);
    if (!follower || follower_taken(follower, saved->table))
        return NULL;
    SCOPED_ARENA(arena);
    const Table *table = catalog_find(&follower->stream->catalog, saved->table);
    if (!follower_declines(follower, table))
        return fail(hub, assignment, item, job_refusal(&arena, follower, table));
    if (!saved->required)
        return evidence_close(hub, assignment, item, SAVED__OUTCOME__STATE__LEFT_OUT, NULL);
    Error *error = error_new(ERROR_OPERATOR, "the target %s does not take table %s",
                             follower->target->name, saved->name);
    return fail(hub, assignment, item, problem_of(&arena, error));
}

static Error *review_items(Hub *hub, Assignment *assignment,
                           Error *(*step)(Hub *, Assignment *, uint32_t)) {
    for (uint32_t i = 0; i < assignment->task->n_items; i++) {
        if (assignment_has_open(assignment, i))
            TRY(step(hub, assignment, i));
    }
    return NULL;
}

static Error *give_up(Hub *hub, Assignment *assignment, uint32_t item) {
    SCOPED_ARENA(arena);
    Error *hindrance = review_hindrance(&hub->model, assignment);
    return hindrance ? fail(hub, assignment, item, problem_of(&arena, hindrance)) : NULL;
}

static bool has_waited_enough(const Model *model, Assignment *assignment) {
    Error *hindrance = review_hindrance(model, assignment);
    int64_t now = clock_steady();
    if (!hindrance || !assignment->hindered_since)
        assignment->hindered_since = hindrance ? now : 0;
    error_free(hindrance);
    return assignment->hindered_since && now - assignment->hindered_since > PATIENCE;
}

static Error *review(Hub *hub, Assignment *assignment) {
    Saved__Task *task = assignment->task;
    if (assignment->edition != hub->edition)
        TRY(review_items(hub, assignment, review_item));
    assignment->edition = hub->edition;
    if (!assignment_writes(assignment) && has_waited_enough(&hub->model, assignment))
        return review_items(hub, assignment, give_up);
    if (task->state != SAVED__TASK__STATE__WAITING || !may_start(&hub->model, assignment))
        return NULL;
    TRY(review_items(hub, assignment, review_taking));
    if (task_is_open(task)) {
        job_set_state(assignment->job, task, SAVED__TASK__STATE__TAKEN, hub->store);
        hub->edition++;
    }
    return NULL;
}

static void sweep_inquiries(Hub *hub) {
    for (size_t i = hub->inquiries.all.count; i-- > 0;) {
        Inquiry *inquiry = hub->inquiries.all.items[i];
        const Assignment *assignment = model_assignment(&hub->model, inquiry->task);
        if (!assignment || !assignment_has_open(assignment, inquiry->item) ||
            clock_steady() - inquiry->touched_at > INQUIRY_LIFETIME)
            inquiries_drop(&hub->inquiries, inquiry);
    }
}

void review_assignments(Hub *hub) {
    FOR_EACH (job, hub->model.jobs) {
        FOR_EACH (assignment, job->assignments) {
            if (task_is_open(assignment->task))
                hub_note_failure(hub, review(hub, assignment));
        }
    }
    sweep_inquiries(hub);
}
