// Passes a target's questions to the source, and the answers back.
#include "agent-hub/reconcile/scope.h"
#include "agent-hub/reconcile/services.h"
#include "common/clock.h"

#include <stdio.h>

#define MOST_AT_A_SOURCE 16 // each has a thread and a connection there
#define LARGEST_PAGE (4 * MIB)
#define LARGEST_ANSWER (2 * LARGEST_PAGE) // besides its largest chunk
#define LONGEST_FILTER (64 * KIB)

static Error *start_again(const char *reason) {
    return error_new(ERROR_RETRY, "the inquiry must start again: %s", reason);
}

static Wire__Answer *reply_answer(Call *call, const Wire__Answer *answer) {
    call->reply.body_case = WIRE__REPLY__BODY_ANSWER;
    call->reply.answer = answer ? wire_copy(&call->arena, &answer->base)
                                : wire_new(&call->arena, &wire__answer__descriptor);
    call->reply.answer->number = call->request->ask->question->number;
    return call->reply.answer;
}

// The scope of an inquiry that is still open. It ends the inquiry, and returns NULL, if the scope
// is no longer the one with which it began.
static Wire__Scope *confirm(const Model *model, Inquiry *inquiry, Arena *arena) {
    const Assignment *assignment = model_assignment(model, inquiry->task);
    const Stream *stream = model_stream(model, inquiry->stream);
    if (inquiry->ended || !assignment)
        return NULL;
    Wire__Scope *scope = NULL;
    Error *error = scope_of(model, assignment, inquiry->item, arena, &scope);
    if (!error && wire_digest(&scope->base) != inquiry->scope)
        error = start_again("the grant or the table has changed");
    if (!error && (!stream || stream->retired))
        error = start_again("its stream is retired");
    if (!error)
        return scope;
    inquiry_fail(inquiry, error);
    return NULL;
}

// Another target's task fails as an ended one does.
static Error *find_asker(const Hub *hub, const Call *call, Assignment **assignment) {
    const Wire__Ask *ask = call->request->ask;
    *assignment = model_assignment(&hub->model, ask->task);
    if (!*assignment || (*assignment)->task->target != call->agent->id ||
        !assignment_is_running(*assignment) || !assignment_has_open(*assignment, ask->item))
        return error_new(ERROR_OPERATOR, "the task is over");
    return NULL;
}

static Inquiry *inquiry_of(const Hub *hub, const Wire__Ask *ask) {
    Inquiry *inquiry = inquiries_of_task(&hub->inquiries, ask->task);
    return inquiry && inquiry->id == ask->inquiry && inquiry->item == ask->item ? inquiry : NULL;
}

// NULL if the source has none that could serve.
static const Stream *stream_for(const Model *model, const Saved__Task *task) {
    FOR_EACH (stream, model->streams) {
        if (task->stream
                ? stream->id == task->stream
                : stream->source->id == task->source && !stream->retired && !stream->stalled)
            return stream;
    }
    return NULL;
}

static bool is_busy(const Hub *hub, uint64_t source) {
    size_t count = 0;
    FOR_EACH (inquiry, hub->inquiries.all)
        count += inquiry->source == source && !inquiry->ended;
    return count >= MOST_AT_A_SOURCE;
}

// Leaves *inquiry NULL if it must wait.
static Error *open_inquiry(Hub *hub, Call *call, Assignment *assignment, Inquiry **inquiry) {
    const Wire__Ask *ask = call->request->ask;
    const Saved__Task *task = assignment->task;
    if (!task->source)
        return error_new(ERROR_BUG, "the task has no source to ask");
    if (ask->question->number != 1 || inquiries_find(&hub->inquiries, ask->inquiry))
        return start_again("the hub does not know it");
    Wire__Scope *scope = NULL;
    TRY(scope_of(&hub->model, assignment, ask->item, &call->arena, &scope));
    inquiries_drop(&hub->inquiries, inquiries_of_task(&hub->inquiries, ask->task));
    const Stream *stream = stream_for(&hub->model, task);
    bool waits = !stream || is_busy(hub, task->source);
    (void)snprintf(assignment->waiting_for, LONGEST_STAGE, "%s",
                   waits ? "its turn at the source" : "");
    if (!waits)
        *inquiry = inquiries_add(&hub->inquiries,
                                 (Inquiry){ask->inquiry, ask->task, ask->item, task->source,
                                           stream->id, .scope = wire_digest(&scope->base)});
    return NULL;
}

static Error *take_ask(Hub *hub, Call *call) {
    const Wire__Ask *ask = call->request->ask;
    Wire__Question *question = ask->question;
    if (!question || !question->number || !question->body_case || !ask->inquiry)
        return error_new(ERROR_BUG, "an inquiry needs an id and a numbered question");
    Assignment *assignment = NULL;
    TRY(find_asker(hub, call, &assignment));
    Inquiry *inquiry = inquiry_of(hub, ask);
    if (question->body_case == WIRE__QUESTION__BODY_END) {
        inquiries_drop(&hub->inquiries, inquiry);
        assignment->waiting_for[0] = '\0';
        reply_answer(call, NULL);
        return NULL;
    }
    if (!inquiry)
        TRY(open_inquiry(hub, call, assignment, &inquiry));
    if (!inquiry)
        return NULL;
    inquiry->touched_at = clock_steady();
    uint32_t latest = inquiry->question ? inquiry->question->number : 0;
    if (question->number < latest)
        return start_again("a later question was asked");
    question->max_bytes =
        question->max_bytes ? MIN(question->max_bytes, LARGEST_PAGE) : LARGEST_PAGE;
    if (question->number > latest && !inquiry->ended)
        inquiry_ask(inquiry, question);
    return NULL;
}

static Error *answer_ask(Hub *hub, Call *call) {
    const Wire__Question *question = call->request->ask->question;
    Assignment *assignment = NULL;
    TRY(find_asker(hub, call, &assignment));
    Inquiry *inquiry = inquiry_of(hub, call->request->ask);
    if (inquiry) {
        SCOPED_ARENA(arena);
        confirm(&hub->model, inquiry, &arena);
    }
    if (inquiry && (inquiry->ended || (inquiry->answer && inquiry->answered == question->number))) {
        reply_answer(call, inquiry->answer);
    } else if (call->overdue) {
        Wire__Answer *answer = reply_answer(call, NULL);
        answer->pending = true;
        answer->waiting_for = assignment->waiting_for;
        answer->rows = inquiry ? inquiry->rows : 0;
    }
    return NULL;
}

// NULL unless it is open, and at a stream of the caller.
static Inquiry *served_by(const Hub *hub, const Call *call) {
    const Wire__Serve *serve = call->request->serve;
    const Stream *stream = model_stream_named(&hub->model, call->agent, serve->group);
    Inquiry *inquiry = inquiries_find(&hub->inquiries, serve->inquiry);
    return stream && inquiry && inquiry_is_open_at(inquiry, stream->id) ? inquiry : NULL;
}

static Error *check_answer(const Wire__Scope *scope, const Wire__Answer *answer) {
    size_t largest = 0;
    for (size_t i = 0; i < answer->n_chunks; i++) {
        if (!scope_has_chunk(scope, answer->chunks[i]))
            return error_new(ERROR_BUG,
                             "the source answered with rows outside the inquiry's scope");
        largest = MAX(largest, answer->chunks[i]->payload.len);
    }
    if (wire__answer__get_packed_size(answer) - largest > LARGEST_ANSWER)
        return error_new(ERROR_BUG, "the source's answer is larger than %zu MB",
                         LARGEST_ANSWER / MIB);
    return NULL;
}

// The source's `where` is for the evidence, and none of the target's business.
static void take_filter(Hub *hub, Assignment *assignment, const Inquiry *inquiry,
                        Wire__Answer *answer) {
    Saved__Outcome *outcome = &assignment->outcomes[inquiry->item];
    // With a dataset, a pin only marks a moment.
    bool marks =
        assignment->task->dataset && inquiry->question->body_case == WIRE__QUESTION__BODY_PIN;
    bool tells = !marks && (answer->filter[0] || (answer->number == 1 && !answer->problem));
    if (tells && strncmp(outcome->filter, answer->filter, LONGEST_FILTER) != 0) {
        outcome->filter = arena_copy(&assignment->job->arena, answer->filter,
                                     strnlen(answer->filter, LONGEST_FILTER));
        assignment_save(assignment, inquiry->item, hub->store);
    }
    answer->filter = "";
}

static void take_answer(Hub *hub, Inquiry *inquiry, const Wire__Scope *scope,
                        Wire__Answer *answer) {
    Assignment *assignment = model_assignment(&hub->model, inquiry->task);
    (void)snprintf(assignment->waiting_for, LONGEST_STAGE, "%s",
                   answer->pending ? answer->waiting_for : "");
    inquiry->rows = answer->rows;
    if (answer->pending)
        return;
    Error *error = check_answer(scope, answer);
    if (error) {
        inquiry_fail(inquiry, error);
        return;
    }
    take_filter(hub, assignment, inquiry, answer);
    const Saved__Task *task = assignment->task;
    const Follower *follower =
        model_follower(&hub->model, (FollowerKey){inquiry->stream, task->target});
    SCOPED_ARENA(arena);
    Wire__Answer visible = *answer;
    visible.shape = answer->shape ? follower_shape(follower, answer->shape, &arena) : NULL;
    inquiry_answer(inquiry, &visible);
}

static Error *take_serve(Hub *hub, Call *call) {
    const Wire__Serve *serve = call->request->serve;
    Inquiry *inquiry = served_by(hub, call);
    const Wire__Scope *scope = inquiry ? confirm(&hub->model, inquiry, &call->arena) : NULL;
    if (!scope)
        return NULL;
    Wire__Answer *answer = serve->answer;
    uint32_t answered = answer && !answer->pending ? answer->number : serve->answered;
    // One of the two has restarted, and the rest would come from another snapshot.
    if (answered < inquiry->answered)
        inquiry_fail(inquiry, start_again("the source has lost it"));
    else if (answer &&
             (answer->problem || (!inquiry->answer && answer->number == inquiry->question->number)))
        take_answer(hub, inquiry, scope, answer);
    else if (answered > inquiry->answered && (!answer || answered > inquiry->question->number))
        inquiry_fail(inquiry, start_again("the hub has lost an answer"));
    return NULL;
}

static Error *answer_serve(Hub *hub, Call *call) {
    const Wire__Answer *answer = call->request->serve->answer;
    Inquiry *inquiry = served_by(hub, call);
    bool has_question = inquiry && !inquiry->answer;
    if (inquiry && !has_question && !call->overdue && !(answer && answer->pending))
        return NULL;
    Wire__Served *served = wire_new(&call->arena, &wire__served__descriptor);
    served->scope = inquiry ? confirm(&hub->model, inquiry, &call->arena) : NULL;
    served->ended = !served->scope;
    served->question = served->scope && has_question ? inquiry->question : NULL;
    call->reply.body_case = WIRE__REPLY__BODY_SERVED;
    call->reply.served = served;
    return NULL;
}

const Service ASK_SERVICE = {.take = take_ask, .answer = answer_ask};
const Service SERVE_SERVICE = {.take = take_serve, .answer = answer_serve};
