// The hub's end of every link: one ROUTER socket with CURVE, and the handler that admits keys.
#pragma once

#include "common/credentials.h"
#include "common/wire.h"

#include <zmq.h>

#define ROUTER_POLL_ITEMS 2

typedef struct Router Router;

// A connection. The client picks its routing id, so only the key says who it is.
typedef struct {
    uint8_t key[KEY_SIZE];
    uint8_t id[255];
    size_t id_size;
} Peer;

typedef struct {
    Peer peer;
    zmq_msg_t body; // the caller closes it
} Letter;

typedef bool KeyCheck(void *context, const uint8_t key[KEY_SIZE]);

MUST_CHECK Error *router_open(const char *listen, const Credentials *keys, KeyCheck *admits,
                              void *context, Router **router);
void router_close(Router *router);

void router_poll_items(const Router *router, zmq_pollitem_t items[ROUTER_POLL_ITEMS]);
// Decides the handshakes that are waiting.
void router_admit(Router *router);
// Never waits. A message of several frames comes with an empty body.
bool router_receive(Router *router, Letter *letter);
// Never waits: a reply to a peer that is gone, or does not read, is dropped.
void router_send(Router *router, const Peer *peer, const Wire__Reply *reply);

bool peer_equal(const Peer *a, const Peer *b);
