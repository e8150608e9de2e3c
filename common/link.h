// An encrypted line to the hub, for one thread. It connects, and connects again, by itself.
#pragma once

#include "common/credentials.h"
#include "common/wire.h"

typedef struct Link Link;

MUST_CHECK Error *link_check_address(const char *address);
// Fails only for a malformed address.
MUST_CHECK Error *link_new(const char *address, const Credentials *credentials, Link **link);
void link_free(Link *link);

// Sends a request, after filling in its version and id, and forgets any earlier one.
MUST_CHECK Error *link_send(Link *link, Wire__Request *request);
// Waits for the open request's reply, and sets *reply to NULL if `patience` runs out first. The
// reply has the body `expected`: the hub's refusal, like a broken or silent link, is an error.
MUST_CHECK Error *link_receive(Link *link, int64_t patience, Wire__Reply__BodyCase expected,
                               Arena *arena, Wire__Reply **reply);
// Sends, and waits until there is a reply or an error.
MUST_CHECK Error *link_call(Link *link, Wire__Request *request, Wire__Reply__BodyCase expected,
                            Arena *arena, Wire__Reply **reply);
MUST_CHECK Error *link_ping(Link *link);
