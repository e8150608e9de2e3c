// The commands that act on one agent. All but a rewind also work while no hub runs.
#include "agent-hub/admin/commands.h"
#include "agent-hub/admin/grants.h"
#include "agent-hub/admin/selection.h"
#include "common/log.h"
#include "common/random.h"

static void finish(Hub *hub, Call *call, const Agent *agent, const char *done) {
    hub->generation++;
    hub->edition++;
    if (hub->serving)
        log_info("%s the %s %s", done, role_name(agent->role), agent->name);
    json_t *result =
        json_pack("{ss ss s[]}", "name", agent->name, "role", role_name(agent->role), "problems");
    if (agent->grant)
        grants_describe(&hub->model, agent, result);
    admin_reply(call, result, NULL);
}

static void set_grant(Hub *hub, Agent *agent, Grant *grant) {
    grant_free(agent->grant);
    agent->grant = grant;
    FOR_EACH (stream, hub->model.streams) {
        Follower *follower = stream_follower(stream, agent->id);
        if (follower)
            follower_refresh(follower);
    }
}

static Error *check_enrolment(const Hub *hub, const Wire__Enroll *enroll, const Agent *known) {
    TRY(agent_check_name(enroll->name));
    if (enroll->admin && strcasecmp(enroll->name, hub->admin->name) == 0)
        return error_hint(
            error_new(ERROR_USAGE, "%s stands for whoever has the hub's config", enroll->name),
            "choose the name of a person or a script");
    if (enroll->public_key.len != KEY_SIZE)
        return error_new(ERROR_BUG, "a public key must have %d bytes", KEY_SIZE);
    const Agent *holder = model_agent_with_key(&hub->model, enroll->public_key.data);
    if (holder && (holder != known || holder->revoked))
        return error_new(ERROR_BUG, "this key was enrolled before");
    if (known && known->role != agent_role(enroll->target, enroll->admin))
        return error_hint(error_new(ERROR_USAGE, "%s is already enrolled, in the role %s",
                                    known->name, role_name(known->role)),
                          "choose another name");
    if (known && !known->revoked && !holder)
        return error_hint(error_new(ERROR_USAGE, "%s is already enrolled", known->name),
                          "to give it new credentials, run `rowcast revoke %s` first", known->name);
    return NULL;
}

// A revoked agent comes back under the new key, with all that was kept for it.
Error *take_enroll(Hub *hub, Call *call) {
    const Wire__Enroll *enroll = call->request->admin->enroll;
    Agent *known = model_agent_named(&hub->model, enroll->name);
    TRY(check_enrolment(hub, enroll, known));
    Grant *grant = NULL;
    if (enroll->target)
        TRY(grant_new(enroll->grant, &grant));
    Role role = agent_role(enroll->target, enroll->admin);
    Agent *agent = known ? known : agent_new(random_id(), enroll->name, role);
    memcpy(agent->key, enroll->public_key.data, KEY_SIZE);
    agent->revoked = false;
    set_grant(hub, agent, grant);
    if (!known)
        model_add_agent(&hub->model, agent);
    agent_save(agent, hub->store);
    finish(hub, call, agent, "enrolled");
    return NULL;
}

Error *take_grant(Hub *hub, Call *call) {
    const Wire__ChangeGrant *change = call->request->admin->grant;
    Agent *target = NULL;
    TRY(select_in_role(&hub->model, change->target, ROLE_TARGET, &target));
    Wire__Grant written = *target->grant->written;
    if (change->no_routes)
        written.n_routes = 0;
    if (change->grant && change->grant->n_tables > 0) {
        written.tables = change->grant->tables;
        written.n_tables = change->grant->n_tables;
    }
    if (change->grant && change->grant->n_routes > 0) {
        written.routes = change->grant->routes;
        written.n_routes = change->grant->n_routes;
    }
    Grant *grant = NULL;
    TRY(grant_new(&written, &grant));
    set_grant(hub, target, grant);
    agent_save(target, hub->store);
    finish(hub, call, target, "changed the grant of");
    return NULL;
}

Error *take_revoke(Hub *hub, Call *call) {
    Agent *agent = NULL;
    TRY(select_agent(&hub->model, call->request->admin->revoke->name, &agent));
    agent->revoked = true;
    agent->seen_at = 0;
    agent_save(agent, hub->store);
    finish(hub, call, agent, "revoked");
    return NULL;
}

Error *take_remove(Hub *hub, Call *call) {
    Agent *agent = NULL;
    TRY(select_agent(&hub->model, call->request->admin->remove->name, &agent));
    finish(hub, call, agent, "removed");
    model_remove_agent(&hub->model, agent, hub->store);
    return NULL;
}

// Returns whether the stream was halted, at its source or at a target.
static bool accept_rewind(Stream *stream) {
    stream->rewind_accepted = stream->rewind_accepted || stream->stalled;
    bool halted = stream->rewind_accepted;
    FOR_EACH (follower, stream->followers) {
        halted = halted || follower->ahead;
        stream->vouched = MAX(stream->vouched, follower->ahead);
    }
    stream->unsaved = stream->unsaved || halted;
    return halted;
}

Error *take_accept_rewind(Hub *hub, Call *call) {
    Agent *source = NULL;
    TRY(select_in_role(&hub->model, call->request->admin->accept_rewind->name, ROLE_SOURCE,
                       &source));
    bool accepted = false;
    FOR_EACH (stream, hub->model.streams) {
        if (stream->source == source && accept_rewind(stream))
            accepted = true;
    }
    if (!accepted)
        return error_hint(error_new(ERROR_OPERATOR, "no stream of %s is halted", source->name),
                          "start its agent, and wait until `rowcast status` shows the halt");
    finish(hub, call, source, "accepted a rewind of");
    return NULL;
}
