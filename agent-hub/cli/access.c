// The commands that act on one agent: enroll, grant, revoke, remove and resume --accept-rewind.
#include "agent-hub/cli/channel.h"
#include "agent-hub/cli/command.h"
#include "agent-hub/cli/output.h"

#include <unistd.h>

static Wire__Grant *given_grant(Invocation *invocation) {
    Arena *arena = &invocation->arena;
    TextList tables = {0};
    for (size_t i = 0; i < invocation->flags[FLAG_TABLES].count; i++) {
        TextList listed = names_split(arena, invocation->flags[FLAG_TABLES].items[i]);
        FOR_EACH (pattern, listed)
            VECTOR_ADD(arena, tables, pattern);
    }
    Wire__Grant *grant = wire_new(arena, &wire__grant__descriptor);
    grant->tables = (char **)tables.items;
    grant->n_tables = tables.count;
    grant->routes = (char **)invocation->flags[FLAG_ROUTE].items;
    grant->n_routes = invocation->flags[FLAG_ROUTE].count;
    return grant;
}

static void print_grant(const json_t *grant, const char *part) {
    SCOPED_BUFFER(list);
    FOR_EACH_AT (item, grant, part) {
        buffer_separate(&list, ", ");
        buffer_add_text(&list, json_string_value(item));
    }
    if (list.size > 0)
        print_line(stdout, "  %s: %s", part, list.data);
}

static void report(const Invocation *invocation, const json_t *result, const char *done,
                   bool with_grant) {
    if (has_flag(invocation, FLAG_JSON)) {
        print_json(result);
        return;
    }
    print_line(stdout, "%s the %s %s", done, text_at(result, "role"), text_at(result, "name"));
    if (!with_grant)
        return;
    print_grant(json_object_get(result, "grant"), "tables");
    print_grant(json_object_get(result, "grant"), "routes");
    print_problems(stderr, "warning: ", result);
}

static Error *check_enrolment(const Invocation *invocation, Wire__Enroll *enroll) {
    const char *role = invocation->words.items[0];
    enroll->target = strcmp(role, "target") == 0;
    enroll->admin = strcmp(role, "admin") == 0;
    if (!enroll->target && !enroll->admin && strcmp(role, "source") != 0)
        return error_hint(
            error_new(ERROR_USAGE, "%s is not a role", role),
            "write `enroll source NAME`, `enroll target NAME` or `enroll admin NAME`");
    TRY(agent_check_name(enroll->name));
    if (!has_flag(invocation, FLAG_OUT))
        return error_hint(error_new(ERROR_USAGE, "enroll needs a file for the credentials"),
                          "add --out %s.cred", enroll->name);
    if (!enroll->target && (has_flag(invocation, FLAG_TABLES) || has_flag(invocation, FLAG_ROUTE)))
        return error_hint(error_new(ERROR_USAGE, "only a target has a grant"),
                          "a source's tables stand in its own config");
    Grant *grant = NULL;
    if (enroll->target)
        TRY(grant_new(enroll->grant, &grant));
    grant_free(grant);
    return NULL;
}

// The file comes first, so that no agent is ever enrolled with a key that nobody has.
Error *run_enroll(Invocation *invocation) {
    Wire__Enroll enroll = WIRE__ENROLL__INIT;
    enroll.name = (char *)invocation->words.items[1];
    enroll.grant = given_grant(invocation);
    TRY(check_enrolment(invocation, &enroll));
    SCOPED_CHANNEL(channel, .access = &invocation->access, .reach = REACH_NEW);
    TRY(channel_open(&channel));
    Credentials credentials = {.role = agent_role(enroll.target, enroll.admin)};
    memcpy(credentials.name, enroll.name, strlen(enroll.name) + 1);
    memcpy(credentials.hub_key, channel.hub_key, KEY_SIZE);
    key_pair_new(credentials.public_key, credentials.secret_key);
    const char *file = flag_text(invocation, FLAG_OUT);
    TRY(credentials_write(file, &credentials));

    enroll.public_key = (ProtobufCBinaryData){KEY_SIZE, credentials.public_key};
    Wire__AdminRequest request = WIRE__ADMIN_REQUEST__INIT;
    request.command_case = WIRE__ADMIN_REQUEST__COMMAND_ENROLL;
    request.enroll = &enroll;
    Error *error = channel_call(&channel, &request);
    if (error)
        unlink(file);
    else
        report(invocation, channel.result, "enrolled", true);
    return error;
}

Error *run_grant(Invocation *invocation) {
    Wire__ChangeGrant change = WIRE__CHANGE_GRANT__INIT;
    change.target = (char *)invocation->words.items[0];
    change.grant = given_grant(invocation);
    change.no_routes = has_flag(invocation, FLAG_NO_ROUTES);
    if (change.no_routes && change.grant->n_routes > 0)
        return error_new(ERROR_USAGE, "--route and --no-routes do not go together");
    if (!change.no_routes && change.grant->n_routes == 0 && change.grant->n_tables == 0)
        return error_hint(error_new(ERROR_USAGE, "grant needs something to change"),
                          "add --tables, --route or --no-routes");
    Wire__AdminRequest request = WIRE__ADMIN_REQUEST__INIT;
    request.command_case = WIRE__ADMIN_REQUEST__COMMAND_GRANT;
    request.grant = &change;
    SCOPED_CHANNEL(channel, .access = &invocation->access, .reach = REACH_STORE);
    TRY(channel_call(&channel, &request));
    report(invocation, channel.result, "changed the grant of", true);
    return NULL;
}

static Error *act_on_agent(Invocation *invocation, Wire__AdminRequest__CommandCase command,
                           Reach reach, const char *done) {
    Wire__AgentName agent = WIRE__AGENT_NAME__INIT;
    agent.name = (char *)invocation->words.items[0];
    Wire__AdminRequest request = WIRE__ADMIN_REQUEST__INIT;
    request.command_case = command;
    request.revoke = &agent; // the commands that name an agent share this place
    SCOPED_CHANNEL(channel, .access = &invocation->access, .reach = reach);
    TRY(channel_call(&channel, &request));
    report(invocation, channel.result, done, false);
    return NULL;
}

Error *run_revoke(Invocation *invocation) {
    return act_on_agent(invocation, WIRE__ADMIN_REQUEST__COMMAND_REVOKE, REACH_STORE, "revoked");
}

Error *run_remove(Invocation *invocation) {
    return act_on_agent(invocation, WIRE__ADMIN_REQUEST__COMMAND_REMOVE, REACH_STORE, "removed");
}

Error *run_accept_rewind(Invocation *invocation) {
    return act_on_agent(invocation, WIRE__ADMIN_REQUEST__COMMAND_ACCEPT_REWIND, REACH_HUB,
                        "accepted a rewind of");
}
