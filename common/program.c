#include "common/program.h"

#include "common/config/describe.h"
#include "common/log.h"
#include "common/manual.h"
#include "common/reload.h"
#include "common/stop.h"

#include <sodium.h>
#include <stdio.h>
#include <string.h>

typedef struct {
    const char *name;
    ProgramAction *action;
    const char *help;
} Flag;

static void print_manual(const Program *program, const Flag *flags, size_t count) {
    SCOPED_ARENA(arena);
    manual_start(program->name, 8, program->summary);
    manual_heading("SYNOPSIS");
    manual_paragraph(arena_format(&arena, "`%s -c` FILE [ACTION]", program->name));
    manual_heading("DESCRIPTION");
    manual_paragraph("Without an action it runs in the foreground and logs to stderr. SIGTERM "
                     "stops it, and SIGHUP makes it read FILE again. Paths in FILE are relative to "
                     "it, and `${NAME}` reads the environment.");
    manual_heading("ACTIONS");
    for (size_t i = 0; i < count; i++)
        manual_item(flags[i].name, flags[i].help);
    describe_for_manual(program->schema);
    manual_end();
}

static void print_help(const Program *program, const Flag *flags, size_t count) {
    printf("%s\n\nUsage: %s -c FILE [ACTION]\n\n", program->summary, program->name);
    printf("  %-18s %s\n", "-c, --config FILE", "the config file");
    for (size_t i = 0; i < count; i++)
        printf("  %-18s %s\n", flags[i].name, flags[i].help);
    describe_for_help(program->schema);
}

static Error *find_flag(const char *argument, const Flag *flags, size_t count, const Flag **flag) {
    SCOPED_ARENA(arena);
    TextList known = {0};
    VECTOR_ADD(&arena, known, "--config");
    for (size_t i = 0; i < count; i++) {
        VECTOR_ADD(&arena, known, flags[i].name);
        if (strcmp(strcmp(argument, "-h") == 0 ? "--help" : argument, flags[i].name) != 0)
            continue;
        if (*flag)
            return error_new(ERROR_USAGE, "%s and %s do not go together", (*flag)->name, argument);
        *flag = &flags[i];
        return NULL;
    }
    Error *error = error_new(ERROR_USAGE, "unknown argument %s", argument);
    return names_suggest(error_hint(error, "see --help"), argument, known.items, known.count);
}

static Error *act(const Program *program, const char *path, ProgramAction *action) {
    if (!path)
        return error_hint(error_new(ERROR_USAGE, "no config file was given"),
                          "run %s -c FILE, or see --help", program->name);
    if (sodium_init() < 0)
        return error_new(ERROR_BUG, "cannot start libsodium");
    stop_on_signals();
    if (action == program->run)
        return reload_run(program, path);
    Config *config = NULL;
    TRY(config_read(path, program->schema, &config));
    Error *error = action(config);
    config_free(config);
    return error;
}

static Error *run(const Program *program, const Flag *flags, size_t count, int argc, char **argv) {
    const char *path = NULL;
    const Flag *flag = NULL;
    for (int i = 1; i < argc; i++) {
        if (strcmp(argv[i], "-c") == 0 || strcmp(argv[i], "--config") == 0)
            path = argv[++i];
        else if (strncmp(argv[i], "--config=", 9) == 0)
            path = argv[i] + 9;
        else
            TRY(find_flag(argv[i], flags, count, &flag));
    }
    if (!flag)
        return act(program, path, program->run);
    log_plainly(program->name);
    if (flag->action)
        return act(program, path, flag->action);
    if (strcmp(flag->name, "--reference") == 0)
        describe_for_reference(program->schema);
    else if (strcmp(flag->name, "--man") == 0)
        print_manual(program, flags, count);
    else if (strcmp(flag->name, "--version") == 0)
        printf("%s %s\n", program->name, ROWCAST_VERSION);
    else
        print_help(program, flags, count);
    return NULL;
}

int program_main(const Program *program, int argc, char **argv) {
    memory_keep_freed();
    Flag flags[7];
    size_t count = 0;
    if (program->check)
        flags[count++] =
            (Flag){"--check", program->check, "test the set-up, and say what a start would do"};
    if (program->print_sql)
        flags[count++] =
            (Flag){"--print-sql", program->print_sql, "print the SQL that a start installs"};
    if (program->uninstall)
        flags[count++] = (Flag){"--uninstall", program->uninstall, "remove what a start installs"};
    flags[count++] = (Flag){"--reference", NULL, "print the options as a Markdown table"};
    flags[count++] = (Flag){"--man", NULL, "print the manual page, for man(1)"};
    flags[count++] = (Flag){"--version", NULL, "print the version"};
    flags[count++] = (Flag){"--help", NULL, "print this text"};
    return error_exit_status(run(program, flags, count, argc, argv));
}
