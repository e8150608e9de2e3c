#include "agent-hub/cli/channel.h"

#include "agent-hub/address.h"
#include "agent-hub/admin/admin.h"
#include "common/clock.h"
#include "common/stop.h"

#define PATIENCE (10 * SECOND)
#define PAUSE (20 * MILLISECOND)

static Error *open_link(Channel *channel) {
    Credentials admin;
    Address address = {0};
    SCOPED_ARENA(arena);
    TRY(folder_read_admin(channel->settings->data, &admin));
    TRY(address_resolve(channel->settings->listen, &address));
    address = address_for_dialling(address);
    memcpy(channel->hub_key, admin.hub_key, KEY_SIZE);
    return link_new(address_endpoint(&arena, &address), &admin, &channel->link);
}

static Error *open_once(Channel *channel) {
    const char *folder = channel->settings->data;
    if (channel->hub || channel->link)
        return NULL;
    if (channel->reach == REACH_HUB || folder_is_locked(folder))
        return open_link(channel);
    if (channel->reach == REACH_STORE && !folder_exists(folder))
        return error_hint(error_new(ERROR_USAGE, "no agent is enrolled in %s", folder),
                          "check `data` in the hub's config");
    TRY(hub_open(channel->settings, 0, &channel->hub));
    memcpy(channel->hub_key, channel->hub->folder.hub.public_key, KEY_SIZE);
    return NULL;
}

static void disconnect(Channel *channel) {
    hub_close(channel->hub);
    link_free(channel->link);
    channel->hub = NULL;
    channel->link = NULL;
}

void channel_close(Channel *channel) {
    disconnect(channel);
    json_decref(channel->result);
    arena_free(&channel->arena);
}

// Only commands that are answered as they are taken come here.
static Error *call_store(Hub *hub, Wire__Request *request, Arena *arena, Wire__AdminReply **reply) {
    Call call = {.request = request, .reply = WIRE__REPLY__INIT, .agent = hub->admin};
    Error *error = ADMIN_SERVICE.take(hub, &call);
    *arena = call.arena;
    *reply = call.reply.admin;
    return error ? error : hub_commit(hub);
}

static Error *call_hub(Link *link, Wire__Request *request, Arena *arena, Wire__AdminReply **reply) {
    Wire__Reply *envelope = NULL;
    TRY(link_call(link, request, WIRE__REPLY__BODY_ADMIN, arena, &envelope));
    *reply = envelope->admin;
    return NULL;
}

Error *channel_try(Channel *channel, Wire__AdminRequest *request) {
    TRY(open_once(channel));
    Wire__Request envelope = WIRE__REQUEST__INIT;
    envelope.body_case = WIRE__REQUEST__BODY_ADMIN;
    envelope.admin = request;
    SCOPED_ARENA(arena);
    Wire__AdminReply *reply = NULL;
    Error *error = channel->hub ? call_store(channel->hub, &envelope, &arena, &reply)
                                : call_hub(channel->link, &envelope, &arena, &reply);
    if (error) {
        disconnect(channel);
        return error;
    }
    json_t *result = json_loads(reply->json, JSON_ALLOW_NUL, NULL);
    if (!result)
        return error_new(ERROR_BUG, "the hub's answer is not JSON");
    json_decref(channel->result);
    channel->result = result;
    arena_free(&channel->arena);
    request->cursor = reply->cursor ? wire_copy(&channel->arena, &reply->cursor->base) : NULL;
    return NULL;
}

// With no request, it only opens the channel.
Error *channel_call(Channel *channel, Wire__AdminRequest *request) {
    int64_t deadline = clock_steady() + PATIENCE;
    for (;;) {
        Error *error = request ? channel_try(channel, request) : open_once(channel);
        if (!error || error->class != ERROR_RETRY || clock_steady() >= deadline)
            return error;
        if (channel->reach == REACH_HUB && !folder_is_locked(channel->settings->data))
            return error;
        error_free(error);
        stop_sleep(PAUSE);
    }
}

Error *channel_open(Channel *channel) {
    return channel_call(channel, NULL);
}
