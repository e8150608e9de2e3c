// pause and resume.
#include "agent-hub/cli/command.h"
#include "agent-hub/cli/output.h"

static Error *set_pause(Invocation *invocation, bool resume) {
    Wire__Pause pause = WIRE__PAUSE__INIT;
    pause.name = (char *)invocation->words.items[0];
    pause.target = flag_text(invocation, FLAG_TARGET);
    pause.resume = resume;
    Wire__AdminRequest request = WIRE__ADMIN_REQUEST__INIT;
    request.command_case = WIRE__ADMIN_REQUEST__COMMAND_PAUSE;
    request.pause = &pause;
    SCOPED_CHANNEL(channel, .access = &invocation->access, .reach = REACH_STORE);
    TRY(channel_call(&channel, &request));
    if (has_flag(invocation, FLAG_JSON)) {
        print_json(channel.result);
        return NULL;
    }
    const char *done = resume ? "resumed" : "paused";
    FOR_EACH_AT (stream, channel.result, "streams")
        print_line(stdout, "%s %s from %s/%s", done, text_at(stream, "target"),
                   text_at(stream, "source"), text_at(stream, "group"));
    if (count_at(channel.result, "streams") == 0)
        print_line(stdout, "%s %s, which has no stream to a target yet", done, pause.name);
    print_problems(stderr, "warning: ", channel.result);
    return NULL;
}

Error *run_pause(Invocation *invocation) {
    return set_pause(invocation, false);
}

Error *run_resume(Invocation *invocation) {
    if (!has_flag(invocation, FLAG_ACCEPT_REWIND))
        return set_pause(invocation, true);
    if (has_flag(invocation, FLAG_TARGET))
        return error_new(ERROR_USAGE, "--accept-rewind and --target do not go together");
    return run_accept_rewind(invocation);
}
