#include "common/log.h"

#include "common/buffer.h"
#include "common/clock.h"

#include <stdio.h>

static const char *plain_program;
static _Thread_local char thread_subject[160];

void log_plainly(const char *program) {
    plain_program = program;
}

void log_subject(const char *subject) {
    (void)snprintf(thread_subject, sizeof thread_subject, "%s: ", subject);
}

static void add_escaped(Buffer *line, const char *text) {
    for (const unsigned char *c = (const unsigned char *)text; *c; c++) {
        if (*c < ' ' || *c == 0x7f)
            buffer_format(line, "\\x%02x", *c);
        else
            buffer_add_char(line, (char)*c);
    }
}

static void write_line(const char *level, const char *message, const char *hint) {
    SCOPED_BUFFER(line);
    if (plain_program)
        buffer_format(&line, "%s: ", plain_program);
    else
        buffer_format(&line, "%s %s: ", clock_text(clock_wall()).text, level);
    add_escaped(&line, thread_subject);
    add_escaped(&line, message);
    if (hint) {
        buffer_add_text(&line, plain_program ? "\nhint: " : "; hint: ");
        add_escaped(&line, hint);
    }
    buffer_add_char(&line, '\n');
    (void)fwrite(line.data, 1, line.size, stderr);
}

static void PRINTF_LIKE(2, 0) write_formatted(const char *level, const char *format, va_list list) {
    SCOPED_BUFFER(message);
    buffer_format_list(&message, format, list);
    write_line(level, buffer_text(&message), NULL);
}

void log_info(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    write_formatted("info", format, arguments);
    va_end(arguments);
}

void log_warning(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    write_formatted("warning", format, arguments);
    va_end(arguments);
}

void log_error(const Error *error) {
    if (error->class != ERROR_STOPPED)
        write_line(error->class == ERROR_RETRY ? "warning" : "error", error->message, error->hint);
}
