#include "common/config/describe.h"

#include "common/manual.h"

#include <stdio.h>
#include <string.h>

#define HELP_WIDTH 90

static void print_wrapped(const char *text) {
    while (*text) {
        size_t size = strlen(text);
        if (size > HELP_WIDTH) {
            const char *blank = memrchr(text, ' ', HELP_WIDTH);
            size = blank ? (size_t)(blank - text) : size;
        }
        printf("      %.*s\n", (int)size, text);
        text += size + (text[size] == ' ');
    }
}

static const char *type_name(const Option *option) {
    static const char *const names[] = {"text", "path", "names",    "tables", "yes|no", "number",
                                        "size", "rate", "duration", "SQL",    "SQL",    "text"};
    return option->type == OPTION_CHOICE ? option->choices : names[option->type];
}

static const char *scope_note(const Option *option) {
    static const char *const notes[] = {"", " Also per table.", " Also per group.", "", ""};
    if (!option->per_dataset)
        return notes[option->scope];
    return option->scope == SCOPE_MAIN ? " Also per dataset." : " Also per table and per dataset.";
}

// The heading of the section whose options start here, or NULL. A program's table has those of
// each such section together, at its end.
static const char *section_at(const ConfigSchema *schema, size_t place) {
    OptionScope scope = schema->options[place].scope;
    if (scope < SCOPE_DATASET || scope == schema->options[place - 1].scope)
        return NULL;
    return scope == SCOPE_DATASET ? "[dataset NAME]" : "[derived TABLE]";
}

static const char *option_usage(Arena *arena, const Option *option) {
    return arena_format(arena, "%s = <%s>%s%s", option->name, type_name(option),
                        option->required ? " (required)" : "",
                        option->fallback ? arena_format(arena, " (default: %s)", option->fallback)
                                         : "");
}

void describe_for_help(const ConfigSchema *schema) {
    printf("\nOptions of the [%s] section:\n", schema->section);
    SCOPED_ARENA(arena);
    for (size_t i = 0; i < schema->count; i++) {
        const Option *option = &schema->options[i];
        if (section_at(schema, i))
            printf("\nOptions of a %s section:\n", section_at(schema, i));
        printf("  %s\n", option_usage(&arena, option));
        print_wrapped(arena_format(&arena, "%s%s", option->help, scope_note(option)));
    }
}

void describe_for_manual(const ConfigSchema *schema) {
    SCOPED_ARENA(arena);
    manual_heading(arena_format(&arena, "OPTIONS OF [%s]", schema->section));
    for (size_t i = 0; i < schema->count; i++) {
        const Option *option = &schema->options[i];
        if (section_at(schema, i))
            manual_heading(arena_format(&arena, "OPTIONS OF %s", section_at(schema, i)));
        manual_item(option_usage(&arena, option),
                    arena_format(&arena, "%s%s", option->help, scope_note(option)));
    }
}

static void print_cell(const char *text, const char *for_bar) {
    for (printf("| "); *text; text++) {
        if (*text == '|')
            printf("%s", for_bar);
        else
            putchar(*text);
    }
    putchar(' ');
}

void describe_for_reference(const ConfigSchema *schema) {
    SCOPED_ARENA(arena);
    const char *heading = "| option | value | default | meaning |\n|---|---|---|---|";
    puts(heading);
    for (size_t i = 0; i < schema->count; i++) {
        const Option *option = &schema->options[i];
        const char *fallback = option->required ? "required" : "none";
        if (section_at(schema, i))
            printf("\nIn `%s`:\n\n%s\n", section_at(schema, i), heading);
        printf("| `%s` ", option->name);
        print_cell(type_name(option), ", ");
        print_cell(option->fallback ? arena_format(&arena, "`%s`", option->fallback) : fallback,
                   "\\|");
        print_cell(arena_format(&arena, "%s%s", option->help, scope_note(option)), "\\|");
        puts("|");
    }
}
