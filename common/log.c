#include "common/log.h"

#include "common/clock.h"
#include "common/utf8.h"

#include <stdatomic.h>
#include <stdio.h>

static const char *plain_program;
static atomic_bool as_json;
static _Thread_local char thread_subject[160];

void log_plainly(const char *program) {
    plain_program = program;
}

void log_as_json(bool json) {
    as_json = json;
}

void log_subject(const char *subject) {
    (void)snprintf(thread_subject, sizeof thread_subject, "%s", subject);
}

void log_escape(Buffer *line, const char *text) {
    for (const unsigned char *c = (const unsigned char *)text; *c; c++) {
        if (*c < ' ' || *c == 0x7f)
            buffer_format(line, "\\x%02x", *c);
        else
            buffer_add_char(line, (char)*c);
    }
}

static void add_text_line(Buffer *line, const char *level, const char *message, const char *hint) {
    if (plain_program)
        buffer_format(line, "%s: ", plain_program);
    else
        buffer_format(line, "%s %s: ", clock_text(clock_wall()).text, level);
    log_escape(line, thread_subject);
    buffer_add_text(line, thread_subject[0] ? ": " : "");
    log_escape(line, message);
    if (hint) {
        buffer_add_text(line, plain_program ? "\nhint: " : "; hint: ");
        log_escape(line, hint);
    }
}

static void add_member(Buffer *line, const char *name, const char *text) {
    if (!text || !text[0])
        return;
    SCOPED_BUFFER(mended);
    utf8_add_mended(&mended, span_of(text));
    buffer_format(line, ",\"%s\":", name);
    json_add_string(line, buffer_span(&mended));
}

static void add_json_line(Buffer *line, const char *level, const char *message, const char *hint) {
    buffer_format(line, "{\"time\":\"%s\"", clock_text(clock_wall()).text);
    add_member(line, "level", level);
    add_member(line, "subject", thread_subject);
    add_member(line, "message", message);
    add_member(line, "hint", hint);
    buffer_add_char(line, '}');
}

static void write_line(const char *level, const char *message, const char *hint) {
    SCOPED_BUFFER(line);
    (as_json ? add_json_line : add_text_line)(&line, level, message, hint);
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
    for (; error && error->class != ERROR_STOPPED; error = error->next)
        write_line(error->class == ERROR_RETRY ? "warning" : "error", error->message, error->hint);
}
