// One request, from its arrival to its reply.
#pragma once

#include "agent-hub/hub.h"

typedef struct {
    Arena arena; // holds the request and the reply
    Wire__Request *request;
    Wire__Reply reply; // the call is held while this has no body

    Agent *agent;
    Stream *stream;     // the one that the request names, if any
    Follower *follower; // in a target's request for a stream

    int64_t hold_until; // by the steady clock
    int64_t wake_at;    // when its answer may change with nothing but time, or 0
    bool overdue;       // it must be answered now
    bool silenced;      // a fault point has taken its reply away
    uint64_t ticket;    // for the service's own use
} Call;

typedef Error *CallStep(Hub *hub, Call *call);

// How one kind of request is served. Each step may be NULL, and an error becomes the reply. No
// reply leaves before the commit that follows `take`.
typedef struct {
    CallStep *find;   // sets the call's pointers; runs again whenever they may have gone bad
    CallStep *take;   // makes the request's changes, once; it fails only before the first one
    CallStep *answer; // runs after each commit until there is a reply; it writes nothing
} Service;

static inline void call_reply_done(Call *call) {
    call->reply.body_case = WIRE__REPLY__BODY_DONE;
    call->reply.done = wire_new(&call->arena, &wire__done__descriptor);
}
