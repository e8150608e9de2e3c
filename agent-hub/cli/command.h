// The CLI's commands, and their command line. A new command is a line in main.c.
#pragma once

#include "agent-hub/cli/channel.h"

typedef enum {
    FLAG_CONFIG,
    FLAG_HUB,
    FLAG_CREDENTIALS,
    FLAG_JSON,
    FLAG_HELP,
    FLAG_MAN,
    FLAG_VERSION,
    FLAG_OUT,
    FLAG_TABLES,
    FLAG_ROUTE,
    FLAG_NO_ROUTES,
    FLAG_TARGET,
    FLAG_ALL_TARGETS,
    FLAG_FROM,
    FLAG_PATTERN,
    FLAG_RANGE,
    FLAG_KEY,
    FLAG_SINCE_OLDEST,
    FLAG_PARTITION,
    FLAG_DRY_RUN,
    FLAG_SINCE,
    FLAG_CSV,
    FLAG_FORCE,
    FLAG_REWRITE,
    FLAG_DETACH,
    FLAG_TIMEOUT,
    FLAG_ACCEPT_REWIND,
    FLAG_WATCH,
    FLAG_DISCARD,
    FLAG_COUNT
} Flag;

typedef uint64_t FlagSet;

#define TAKES(flag) ((FlagSet)1 << (flag))
#define COMMON_FLAGS                                                                               \
    (TAKES(FLAG_CONFIG) | TAKES(FLAG_HUB) | TAKES(FLAG_CREDENTIALS) | TAKES(FLAG_JSON) |           \
     TAKES(FLAG_HELP) | TAKES(FLAG_MAN) | TAKES(FLAG_VERSION))

typedef struct {
    const char *name;
    const char *value; // NULL for a switch
    bool repeats;
    const char *help;
} FlagRule;

extern const FlagRule FLAGS[FLAG_COUNT];

// One run of the CLI.
typedef struct {
    Arena arena;
    TextList words;             // after the command's name
    TextList flags[FLAG_COUNT]; // the values of each; an empty text for a switch
    Access access;
    int exit_status; // unless there is an error
} Invocation;

typedef Error *CommandAction(Invocation *invocation);

typedef struct {
    const char *name;
    const char *usage; // of the words
    size_t least_words;
    size_t most_words;
    FlagSet flags; // besides those that every command takes
    CommandAction *run;
    const char *help;
    bool needs_no_hub;
} Command;

extern const Command COMMANDS[]; // the last has no name

// Leaves the command's name as the first word.
MUST_CHECK Error *arguments_parse(int argc, char **argv, Invocation *invocation);
MUST_CHECK Error *arguments_check(const Invocation *invocation, const Command *command);

bool has_flag(const Invocation *invocation, Flag flag);
// Empty if the flag was not given.
char *flag_text(const Invocation *invocation, Flag flag);

MUST_CHECK CommandAction run_enroll, run_grant, run_revoke, run_remove, run_accept_rewind;
MUST_CHECK CommandAction run_pause, run_resume, run_backup, run_init, run_completion, run_discard;
MUST_CHECK CommandAction run_status, run_wait, run_shake, run_retry, run_parked, run_audit;
MUST_CHECK CommandAction run_plans, run_verify, run_reconcile, run_evidence, run_jobs, run_cancel;
