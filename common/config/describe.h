// Prints a program's table of options to stdout.
#pragma once

#include "common/config.h"

void describe_for_help(const ConfigSchema *schema);
void describe_for_manual(const ConfigSchema *schema);    // as sections of a manual page
void describe_for_reference(const ConfigSchema *schema); // as Markdown tables
