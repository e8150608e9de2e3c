#include "agent-hub/server/calls.h"

#include "agent-hub/server/seats.h"
#include "agent-hub/server/services.h"
#include "common/clock.h"
#include "common/keyset.h"

#include <stdlib.h>

// One commit covers at most about this much.
#define BATCH_REQUESTS 1000
#define BATCH_BYTES (8 * MIB)
// Holds end at multiples of this, so that idle agents wake the hub together.
#define HOLD_STEP (250 * MILLISECOND)
// After this much time for one agent's requests, or for its answers, the rest waits a turn.
#define TIME_SHARE (100 * MILLISECOND)

struct OpenCall {
    Call call;
    Letter letter;
    bool waiting;  // its letter has yet to be read
    size_t weight; // the memory of the letter, and then of the request
    const Service *service;
    uint64_t generation; // of the hub, when the call's pointers were set
};

// The time that has gone to each key. Zeroed, it is empty.
typedef struct {
    Arena arena;
    KeySet keys;
    VECTOR(int64_t) spent;
} Shares;

static void shares_free(Shares *shares) {
    keyset_free(&shares->keys);
    arena_free(&shares->arena);
}

// Returns false, and does not run the step, if the caller has had its share.
static bool run_in_share(Calls *calls, Shares *shares, OpenCall *open,
                         void step(Calls *, OpenCall *)) {
    const uint8_t *key = open->letter.peer.key;
    size_t number = keyset_keep(&shares->keys, &shares->arena, (Span){(const char *)key, KEY_SIZE});
    if (number == shares->spent.count)
        VECTOR_ADD(&shares->arena, shares->spent, 0);
    if (shares->spent.items[number] >= TIME_SHARE)
        return false;
    int64_t began = clock_steady();
    step(calls, open);
    shares->spent.items[number] += clock_steady() - began;
    return true;
}

static bool has_reply(const Call *call) {
    return call->reply.body_case != WIRE__REPLY__BODY__NOT_SET;
}

// Takes the error over, if there is one.
static void reply_error(Call *call, Error *error) {
    if (!error)
        return;
    call->reply.body_case = WIRE__REPLY__BODY_PROBLEM;
    call->reply.problem = wire_problem(&call->arena, error, NULL);
    error_free(error);
}

static void drop_letter(OpenCall *open) {
    if (open->waiting)
        zmq_msg_close(&open->letter.body);
    open->waiting = false;
    open->weight = 0;
}

static void call_free(OpenCall *open) {
    drop_letter(open);
    arena_free(&open->call.arena);
    free(open);
}

void calls_free(Calls *calls) {
    FOR_EACH (open, calls->open)
        call_free(open);
    arena_free(&calls->arena);
}

// The memory that the caller's other requests leave for this one.
static size_t room_for(const Calls *calls, const OpenCall *open) {
    const uint8_t *key = open->letter.peer.key;
    size_t room = services_room(services_agent(calls->hub, key));
    FOR_EACH (other, calls->open) {
        if (other != open && memcmp(other->letter.peer.key, key, KEY_SIZE) == 0)
            room -= MIN(room, other->weight);
    }
    return room;
}

static Error *no_room(void) {
    return error_new(ERROR_RETRY, "the hub holds too many large requests of this agent");
}

static Error *read_letter(const Calls *calls, OpenCall *open) {
    Call *call = &open->call;
    Span bytes = {zmq_msg_data(&open->letter.body), zmq_msg_size(&open->letter.body)};
    size_t allowed = MIN(bytes.size + WIRE_MAX_GROWTH,
                         services_room(services_agent(calls->hub, open->letter.peer.key)));
    size_t room = MIN(allowed, room_for(calls, open));
    size_t left = room;
    call->request = wire_unpack_within(&call->arena, &wire__request__descriptor, bytes, &left);
    drop_letter(open);
    if (call->request && bytes.size > 0) {
        open->weight = room - left;
        return NULL;
    }
    arena_free(&call->arena);
    if (left > 0)
        return error_new(ERROR_BUG, "the hub cannot read the request");
    return room < allowed ? no_room()
                          : error_new(ERROR_OPERATOR,
                                      "the request has too many parts: it would take more than "
                                      "%zu MB of the hub's memory",
                                      allowed / MIB);
}

static Error *locate(Hub *hub, OpenCall *open) {
    open->generation = hub->generation;
    TRY(services_identify(hub, open->letter.peer.key, &open->call));
    return open->service->find ? open->service->find(hub, &open->call) : NULL;
}

static Error *take_request(Calls *calls, OpenCall *open) {
    Hub *hub = calls->hub;
    Call *call = &open->call;
    TRY(read_letter(calls, open));
    call->reply.id = call->request->id;
    TRY(services_identify(hub, open->letter.peer.key, call));
    TRY(services_choose(call, &open->service));
    TRY(seats_admit(calls->router, &open->letter.peer, call, &open->service));
    // A ping comes from --check, which does not mean that the agent runs.
    if (call->request->body_case != WIRE__REQUEST__BODY_PING)
        call->agent->seen_at = clock_steady();
    TRY(locate(hub, open));
    return open->service->take ? open->service->take(hub, call) : NULL;
}

static void take(Calls *calls, OpenCall *open) {
    reply_error(&open->call, take_request(calls, open));
}

static void forget_call_of(Calls *calls, const Peer *peer) {
    for (size_t i = 0; i < calls->open.count; i++) {
        if (peer_equal(&calls->open.items[i]->letter.peer, peer)) {
            call_free(calls->open.items[i]);
            VECTOR_REMOVE(calls->open, i);
            return;
        }
    }
}

static Error *check_size(const Calls *calls, const OpenCall *open) {
    size_t largest = services_largest_request(services_agent(calls->hub, open->letter.peer.key));
    if (open->weight > largest)
        return error_new(ERROR_OPERATOR, "the request is larger than %zu MB", largest / MIB);
    return open->weight > room_for(calls, open) ? no_room() : NULL;
}

// NULL if the router has no letter.
static OpenCall *receive(Calls *calls) {
    OpenCall *open = memory_new(sizeof *open);
    if (!router_receive(calls->router, &open->letter)) {
        free(open);
        return NULL;
    }
    open->waiting = true;
    open->weight = zmq_msg_size(&open->letter.body);
    wire__reply__init(&open->call.reply);
    open->call.reply.version = WIRE_VERSION;
    open->call.hold_until = (clock_steady() + WIRE_HOLD_MS * MILLISECOND) / HOLD_STEP * HOLD_STEP;
    forget_call_of(calls, &open->letter.peer);
    VECTOR_ADD(&calls->arena, calls->open, open);
    return open;
}

void calls_take(Calls *calls, bool readable) {
    SCOPED(shares_free) Shares shares = {0};
    FOR_EACH (open, calls->open) {
        if (open->waiting)
            run_in_share(calls, &shares, open, take);
    }
    size_t size = 0;
    for (size_t count = 0; readable && count < BATCH_REQUESTS && size < BATCH_BYTES; count++) {
        OpenCall *open = receive(calls);
        if (!open)
            return;
        size += open->weight;
        reply_error(&open->call, check_size(calls, open));
        if (has_reply(&open->call))
            drop_letter(open);
        else
            run_in_share(calls, &shares, open, take);
    }
}

void calls_refuse(Calls *calls, const Error *failure) {
    FOR_EACH (open, calls->open) {
        if (open->waiting)
            continue;
        Error *refusal = error_copy(failure);
        refusal->class = ERROR_RETRY;
        reply_error(&open->call, refusal);
    }
}

static Error *find_answer(Hub *hub, OpenCall *open) {
    if (open->generation != hub->generation)
        TRY(locate(hub, open));
    open->call.wake_at = 0;
    open->call.overdue = clock_steady() >= open->call.hold_until;
    return open->service->answer(hub, &open->call);
}

static void answer(Calls *calls, OpenCall *open) {
    reply_error(&open->call, find_answer(calls->hub, open));
}

int64_t calls_answer(Calls *calls) {
    SCOPED(shares_free) Shares shares = {0};
    size_t held = 0;
    int64_t due = INT64_MAX;
    for (size_t i = 0; i < calls->open.count; i++) {
        OpenCall *open = calls->open.items[i];
        Call *call = &open->call;
        if (open->waiting || (!has_reply(call) && !run_in_share(calls, &shares, open, answer)))
            due = 0;
        if (!has_reply(call)) {
            due = MIN(due, call->wake_at ? MIN(call->wake_at, call->hold_until) : call->hold_until);
            calls->open.items[held++] = open;
            continue;
        }
        if (!call->silenced)
            router_send(calls->router, &open->letter.peer, &call->reply);
        call_free(open);
    }
    calls->open.count = held;
    return due;
}
