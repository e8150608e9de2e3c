// The command line and start-up that the three long-running programs share.
#pragma once

#include "common/config.h"

typedef Error *ProgramAction(const Config *config);

typedef struct {
    const char *name;
    const char *summary;
    const ConfigSchema *schema;
    // An action that is NULL is not offered.
    ProgramAction *run;       // until stop_requested()
    ProgramAction *check;     // --check
    ProgramAction *print_sql; // --print-sql
    ProgramAction *uninstall; // --uninstall
} Program;

// Reads the arguments and the config, runs the action and returns the exit status.
int program_main(const Program *program, int argc, char **argv);
