// One line per event on stderr. Control characters in the text are escaped.
#pragma once

#include "common/error.h"

// Leaves out the time and level, for commands that people run by hand.
void log_plainly(const char *program);
// Names what the calling thread works on, such as a stream, in each of its lines.
void log_subject(const char *subject);

void log_info(const char *format, ...) PRINTF_LIKE(1, 2);
void log_warning(const char *format, ...) PRINTF_LIKE(1, 2);
void log_error(const Error *error);
