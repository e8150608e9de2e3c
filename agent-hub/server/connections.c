#include "agent-hub/server/connections.h"

#include "agent-hub/model/vector.h"
#include "common/clock.h"
#include "common/link.h"
#include "common/log.h"

#include <linux/sockios.h>
#include <linux/tcp.h>
#include <netinet/in.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/resource.h>
#include <sys/socket.h>

#define EVENTS_ENDPOINT "inproc://connections"
#define MOST_CONNECTIONS 50000
#define SPARE_DESCRIPTORS 128 // for the store, HTTP and alerts
#define MOST_STRANGERS 1000
#define MOST_OUTGOING (2 * WIRE_MAX_MESSAGE)
#define HANDSHAKE_SIZE (4 * KIB)
#define FRAME_OVERHEAD 42 // the most that ZeroMQ's framing and encryption add
#define STRANGER_INTERVAL (20 * MILLISECOND)
#define AGENT_INTERVAL (250 * MILLISECOND)
#define LOG_INTERVAL (60 * SECOND)

typedef enum {
    TOO_MANY_STRANGERS,
    TOO_LARGE_A_START,
    TOO_MANY_OF_ONE,
    TOO_MUCH_INCOMING,
    TOO_MUCH_OUTGOING,
    EXCESS_COUNT,
} Excess;

static const char *const EXCESS_TEXTS[] = {
    [TOO_MANY_STRANGERS] = "too many connections have made no request, or are open in all",
    [TOO_LARGE_A_START] = "it sent too much before its first request",
    [TOO_MANY_OF_ONE] = "it has too many connections",
    [TOO_MUCH_INCOMING] = "its unfinished requests are too large",
    [TOO_MUCH_OUTGOING] = "it leaves too many replies unread",
};

typedef struct {
    uint64_t number; // the upper half is `opened`, the lower its descriptor; 0 once it is gone
    int descriptor;
    bool closing;
    bool suspect; // a stranger that had sent too much at the last check
    uint8_t key[KEY_SIZE];
    int64_t heard_at; // 0 for a stranger, which has yet to make a request
    // Bytes since it opened, at the hub's end of the queues.
    uint64_t taken;
    uint64_t given;
} Connection;

typedef VECTOR(Connection *) ConnectionList;

struct Connections {
    void *socket;
    void *events;
    AllowanceOf *allowance_of;
    void *context;
    Arena arena;
    VECTOR(Connection) by_descriptor;
    size_t count; // of those that are open
    uint32_t opened;
    int64_t strangers_due;
    int64_t agents_due;
    int64_t logged_at[EXCESS_COUNT];
};

// Lifts the soft limit on descriptors, which is often 1,024, as far as it is needed and allowed.
static size_t make_room(void) {
    struct rlimit limit = {0};
    getrlimit(RLIMIT_NOFILE, &limit);
    rlim_t wanted = MIN(limit.rlim_max, MOST_CONNECTIONS + SPARE_DESCRIPTORS);
    if (limit.rlim_cur < wanted)
        setrlimit(RLIMIT_NOFILE, &(struct rlimit){wanted, limit.rlim_max});
    return wanted - MIN(SPARE_DESCRIPTORS, wanted / 2);
}

Connections *connections_watch(void *zmq, void *socket, AllowanceOf *allowance_of, void *context) {
    make_room();
    Connections *connections = memory_new(sizeof *connections);
    *connections =
        (Connections){socket, zmq_socket(zmq, ZMQ_PAIR), allowance_of, .context = context};
    // A full queue of events would stop ZeroMQ's one thread.
    int unlimited = 0;
    if (connections->events &&
        zmq_setsockopt(connections->events, ZMQ_RCVHWM, &unlimited, sizeof unlimited) == 0 &&
        zmq_socket_monitor(socket, EVENTS_ENDPOINT, ZMQ_EVENT_ACCEPTED | ZMQ_EVENT_DISCONNECTED) ==
            0 &&
        zmq_connect(connections->events, EVENTS_ENDPOINT) == 0)
        return connections;
    connections_free(connections);
    return NULL;
}

void connections_free(Connections *connections) {
    if (!connections)
        return;
    zmq_socket_monitor(connections->socket, NULL, 0);
    if (connections->events)
        zmq_close(connections->events);
    arena_free(&connections->arena);
    free(connections);
}

void *connections_events(const Connections *connections) {
    return connections->events;
}

// NULL unless it is open. The pointer lasts until the next read_events().
static Connection *at_descriptor(const Connections *connections, uint32_t descriptor) {
    if (descriptor >= connections->by_descriptor.count)
        return NULL;
    Connection *connection = &connections->by_descriptor.items[descriptor];
    return connection->number ? connection : NULL;
}

static Connection *numbered(const Connections *connections, uint64_t number) {
    Connection *connection = at_descriptor(connections, (uint32_t)number);
    return connection && connection->number == number ? connection : NULL;
}

static void add_connection(Connections *connections, int descriptor) {
    while (connections->by_descriptor.count <= (size_t)descriptor)
        VECTOR_ADD(&connections->arena, connections->by_descriptor, (Connection){0});
    uint64_t number = (uint64_t)++connections->opened << 32 | (uint32_t)descriptor;
    connections->by_descriptor.items[descriptor] = (Connection){number, .descriptor = descriptor};
    connections->count++;
    connections->strangers_due =
        MIN(connections->strangers_due, clock_steady() + STRANGER_INTERVAL);
}

// ZeroMQ tells of a connection's end before it closes the descriptor. So afterwards no descriptor
// in the table is one that this thread has opened for something else.
static void read_events(Connections *connections) {
    for (SocketEvent event; link_next_event(connections->events, &event);) {
        Connection *gone = at_descriptor(connections, (uint32_t)event.value);
        if (gone) {
            gone->number = 0;
            connections->count--;
        }
        if (event.kind == ZMQ_EVENT_ACCEPTED)
            add_connection(connections, event.value);
    }
}

uint64_t connections_note_request(Connections *connections, zmq_msg_t *frame,
                                  const uint8_t key[KEY_SIZE]) {
    read_events(connections);
    Connection *connection = at_descriptor(connections, (uint32_t)zmq_msg_get(frame, ZMQ_SRCFD));
    if (!connection)
        return 0;
    memcpy(connection->key, key, KEY_SIZE);
    connection->heard_at = clock_steady();
    connection->taken += zmq_msg_size(frame) + FRAME_OVERHEAD;
    return connection->number;
}

void connections_note_reply(Connections *connections, uint64_t number, size_t size) {
    Connection *connection = numbered(connections, number);
    if (connection)
        connection->given += size;
}

bool connections_is_open(Connections *connections, uint64_t number) {
    read_events(connections);
    return numbered(connections, number) != NULL;
}

static void shut(Connections *connections, Connection *connection, const char *name,
                 Excess excess) {
    connection->closing = true;
    shutdown(connection->descriptor, SHUT_RDWR);
    int64_t now = clock_steady();
    int64_t *logged_at = &connections->logged_at[excess];
    if (*logged_at && now - *logged_at < LOG_INTERVAL)
        return;
    *logged_at = now;
    log_warning("closed a connection of %s: %s", name, EXCESS_TEXTS[excess]);
}

static struct tcp_info counts_of(const Connection *connection) {
    struct tcp_info counts = {0};
    getsockopt(connection->descriptor, IPPROTO_TCP, TCP_INFO, &counts, &(socklen_t){sizeof counts});
    return counts;
}

// An agent's large request follows a ping, so what ZeroMQ has read includes that. The connection
// gets until the next check for the ping to be received.
static void check_stranger(Connections *connections, Connection *stranger) {
    uint64_t received = counts_of(stranger).tcpi_bytes_received;
    int unread = 0;
    ioctl(stranger->descriptor, SIOCINQ, &unread);
    if (received <= (uint64_t)unread + HANDSHAKE_SIZE + WIRE_MAX_FIRST)
        return;
    if (stranger->suspect)
        shut(connections, stranger, "an unknown client", TOO_LARGE_A_START);
    stranger->suspect = true;
    connections->strangers_due = 0;
}

// Those that are neither gone nor closing, of agents or else of strangers.
static ConnectionList list_open(const Connections *connections, bool of_agents, Arena *arena) {
    ConnectionList list = {0};
    for (uint32_t i = 0; i < connections->by_descriptor.count; i++) {
        Connection *connection = at_descriptor(connections, i);
        if (connection && !connection->closing && (connection->heard_at != 0) == of_agents)
            VECTOR_ADD(arena, list, connection);
    }
    return list;
}

static int compare_ages(const void *left, const void *right) {
    uint64_t a = (*(Connection *const *)left)->number;
    uint64_t b = (*(Connection *const *)right)->number;
    return (a < b) - (a > b);
}

// The newest stay, so that idle connections cannot keep an agent out.
static void check_strangers(Connections *connections) {
    SCOPED_ARENA(arena);
    size_t room = make_room();
    size_t known = list_open(connections, true, &arena).count;
    room = MIN(room - MIN(room, known), MOST_STRANGERS);
    ConnectionList strangers = list_open(connections, false, &arena);
    if (strangers.count > room)
        qsort(strangers.items, strangers.count, sizeof(Connection *), compare_ages);
    connections->strangers_due = INT64_MAX;
    FOR_EACH (stranger, strangers) {
        if (room == 0) {
            shut(connections, stranger, "an unknown client", TOO_MANY_STRANGERS);
            continue;
        }
        room--;
        connections->strangers_due =
            MIN(connections->strangers_due, clock_steady() + STRANGER_INTERVAL);
        check_stranger(connections, stranger);
    }
}

// Of one key's connections, those that were heard from last come first, and so stay.
static int compare_connections(const void *left, const void *right) {
    const Connection *a = *(Connection *const *)left;
    const Connection *b = *(Connection *const *)right;
    int order = memcmp(a->key, b->key, KEY_SIZE);
    return order ? order : (a->heard_at < b->heard_at) - (a->heard_at > b->heard_at);
}

// Takes the connection's share out of what is left for its key, or else shuts it down.
static void charge(Connections *connections, Connection *connection, Allowance *left,
                   size_t *outgoing_left) {
    struct tcp_info counts = counts_of(connection);
    // The overhead of a frame is not known exactly, and the error must not add up.
    connection->taken = MIN(connection->taken, counts.tcpi_bytes_received);
    connection->given = MAX(connection->given, counts.tcpi_bytes_acked);
    uint64_t incoming = counts.tcpi_bytes_received - connection->taken;
    uint64_t outgoing = connection->given - counts.tcpi_bytes_acked;
    if (left->connections == 0) {
        shut(connections, connection, left->name, TOO_MANY_OF_ONE);
    } else if (incoming > left->incoming) {
        shut(connections, connection, left->name, TOO_MUCH_INCOMING);
    } else if (outgoing > *outgoing_left) {
        shut(connections, connection, left->name, TOO_MUCH_OUTGOING);
    } else {
        left->connections--;
        left->incoming -= incoming;
        *outgoing_left -= outgoing;
    }
}

static void check_agents(Connections *connections) {
    SCOPED_ARENA(arena);
    ConnectionList known = list_open(connections, true, &arena);
    if (known.count > 0)
        qsort(known.items, known.count, sizeof(Connection *), compare_connections);
    for (size_t first = 0, end = 0; first < known.count; first = end) {
        const uint8_t *key = known.items[first]->key;
        while (end < known.count && memcmp(known.items[end]->key, key, KEY_SIZE) == 0)
            end++;
        Allowance left = connections->allowance_of(connections->context, key, end - first);
        size_t outgoing_left = MOST_OUTGOING;
        for (size_t i = first; i < end; i++)
            charge(connections, known.items[i], &left, &outgoing_left);
    }
    connections->agents_due = (clock_steady() / AGENT_INTERVAL + 1) * AGENT_INTERVAL;
}

int64_t connections_check(Connections *connections, bool has_events) {
    int64_t now = clock_steady();
    if (has_events || now >= MIN(connections->strangers_due, connections->agents_due))
        read_events(connections);
    if (now >= connections->strangers_due)
        check_strangers(connections);
    if (now >= connections->agents_due)
        check_agents(connections);
    return connections->count > 0 ? MIN(connections->strangers_due, connections->agents_due)
                                  : INT64_MAX;
}
