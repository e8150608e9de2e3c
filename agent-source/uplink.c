#include "agent-source/uplink.h"

#include "common/clock.h"
#include "common/random.h"
#include "common/retry.h"
#include "common/stop.h"

#include <stdlib.h>

struct Uplink {
    Link *link;
    char *group;
    Wire__Position head;
    Arena orders_arena;
    Wire__Orders *orders;
    bool polling;
    uint64_t told; // the digest of the state that the hub was sent last
};

static void take_orders(Uplink *uplink, const Wire__Orders *orders) {
    arena_free(&uplink->orders_arena);
    uplink->orders = orders ? wire_copy(&uplink->orders_arena, &orders->base)
                            : wire_new(&uplink->orders_arena, &wire__orders__descriptor);
}

Uplink *uplink_new(Link *link, const char *group) {
    Uplink *uplink = memory_new(sizeof *uplink);
    uplink->link = link;
    uplink->group = memory_text(group);
    take_orders(uplink, NULL);
    return uplink;
}

void uplink_free(Uplink *uplink) {
    link_free(uplink->link);
    arena_free(&uplink->orders_arena);
    free(uplink->group);
    free(uplink);
}

const Wire__Orders *uplink_orders(const Uplink *uplink) {
    return uplink->orders;
}

static bool same_cut(const Wire__Position *known, const Wire__Position *reported) {
    return known->id == (reported ? reported->id : 0);
}

static Error *head_moved(void) {
    return error_hint(error_new(ERROR_RETRY, "the hub's newest cut is not the one that was sent"),
                      "unless the hub was restored, check that no other agent has these "
                      "credentials");
}

static Error *ask_head(Uplink *uplink, Arena *arena, Wire__Head **head) {
    Wire__Open open = WIRE__OPEN__INIT;
    open.group = uplink->group;
    Wire__Request request = WIRE__REQUEST__INIT;
    request.body_case = WIRE__REQUEST__BODY_OPEN;
    request.open = &open;
    Wire__Reply *reply = NULL;
    uplink->polling = false;
    uplink->told = 0;
    take_orders(uplink, NULL);
    TRY(link_call(uplink->link, &request, WIRE__REPLY__BODY_HEAD, arena, &reply));
    *head = reply->head;
    if (!(*head)->position)
        (*head)->position = wire_new(arena, &wire__position__descriptor);
    return NULL;
}

Error *uplink_open(Uplink *uplink, Arena *arena, Wire__Head **head) {
    TRY(ask_head(uplink, arena, head));
    wire__position__init(&uplink->head);
    uplink->head.number = (*head)->position->number;
    uplink->head.id = (*head)->position->id;
    return NULL;
}

// Sends the chunks from *next on, as many as fit one request.
static Error *push_part(Uplink *uplink, const Cut *cut, Wire__SourceState state, uint64_t barrier,
                        uint32_t *next) {
    SCOPED_ARENA(arena);
    VECTOR(Wire__Chunk *) chunks = {0};
    size_t portion = link_portion(uplink->link);
    for (size_t size = 0; size < portion && *next + chunks.count < cut->message->chunks;) {
        Wire__Chunk *chunk = NULL;
        TRY(packer_chunk(cut->chunks, *next + chunks.count, &arena, &chunk));
        VECTOR_ADD(&arena, chunks, chunk);
        size += sizeof *chunk + chunk->payload.len;
    }
    Wire__Push push = WIRE__PUSH__INIT;
    push.group = uplink->group;
    push.cut_id = cut->message->position->id;
    push.first_chunk = *next;
    push.chunks = chunks.items;
    push.n_chunks = chunks.count;
    push.state = &state;
    if (*next + chunks.count == cut->message->chunks) {
        push.cut = cut->message;
        push.cut->age_us = (uint64_t)MAX(clock_steady() - cut->oldest_change, 0);
        state.barrier = barrier;
    }
    Wire__Request request = WIRE__REQUEST__INIT;
    request.body_case = WIRE__REQUEST__BODY_PUSH;
    request.push = &push;
    Wire__Reply *reply = NULL;
    uplink->polling = false;
    TRY(link_call(uplink->link, &request, WIRE__REPLY__BODY_ORDERS, &arena, &reply));
    uplink->told = wire_digest(&state.base);
    take_orders(uplink, reply->orders);
    *next = MIN(reply->orders->chunks_held, cut->message->chunks);
    return NULL;
}

// After a failed push, waits until the hub says where it stands. Only a stop makes it fail.
static Error *find_head(Uplink *uplink, Retry *retry, Error *error, uint64_t *head_id) {
    SCOPED_ARENA(arena);
    Wire__Head *head = NULL;
    do {
        if (error->class == ERROR_STOPPED)
            return error;
        stop_sleep(retry_failed(retry, error));
        error = ask_head(uplink, &arena, &head);
    } while (error);
    *head_id = head->position->id;
    return NULL;
}

Error *uplink_push(Uplink *uplink, Cut *cut, const Wire__SourceState *state, uint64_t barrier) {
    Wire__Position *position = cut->message->position;
    position->number = uplink->head.number + 1;
    position->id = random_id();
    cut->message->parent = uplink->head.id;
    SCOPED(retry_free) Retry retry = {0};
    uint64_t head_id = uplink->head.id;
    for (uint32_t next = 0; head_id == uplink->head.id;) {
        Error *error = push_part(uplink, cut, *state, barrier, &next);
        if (error && error->class != ERROR_RETRY)
            return error;
        if (error)
            TRY(find_head(uplink, &retry, error, &head_id));
        else
            head_id = uplink->orders->head ? uplink->orders->head->id : 0;
    }
    if (head_id != position->id)
        return head_moved();
    retry_succeeded(&retry);
    uplink->head = *position;
    return NULL;
}

static Error *send_poll(Uplink *uplink, const Wire__SourceState *state) {
    Wire__Poll poll = WIRE__POLL__INIT;
    poll.group = uplink->group;
    poll.state = (Wire__SourceState *)state;
    Wire__Request request = WIRE__REQUEST__INIT;
    request.body_case = WIRE__REQUEST__BODY_POLL;
    request.poll = &poll;
    return link_send(uplink->link, &request);
}

Error *uplink_wait(Uplink *uplink, const Wire__SourceState *state, int64_t pause) {
    int64_t end = clock_steady() + pause;
    uint64_t digest = wire_digest(&state->base);
    // A pause this short comes between cuts, whose replies bring the orders.
    if (digest == uplink->told && !uplink->polling && pause < MILLISECOND)
        return stop_sleep(pause) ? NULL : stop_error();
    bool asked = uplink->polling && digest == uplink->told;
    uplink->polling = false;
    if (!asked)
        TRY(send_poll(uplink, state));
    uplink->told = digest;
    SCOPED_ARENA(arena);
    Wire__Reply *reply = NULL;
    TRY(link_receive(uplink->link, pause, WIRE__REPLY__BODY_ORDERS, &arena, &reply));
    uplink->polling = !reply;
    if (!reply)
        return NULL;
    // The hub repeats at once the orders that cannot be met yet.
    if (wire_digest(&reply->orders->base) == wire_digest(&uplink->orders->base))
        stop_sleep(MAX(end - clock_steady(), 0));
    take_orders(uplink, reply->orders);
    return same_cut(&uplink->head, reply->orders->head) ? NULL : head_moved();
}
