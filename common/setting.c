#include "common/setting.h"

#include "common/buffer.h"
#include "common/clock.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

typedef struct {
    const char *spellings;
    int64_t factor;
} Unit;

static const Unit TIME_UNITS[] = {{"ms|millisecond|milliseconds", MILLISECOND},
                                  {"s|sec|secs|second|seconds", SECOND},
                                  {"m|min|mins|minute|minutes", 60 * SECOND},
                                  {"h|hr|hour|hours", 3600 * SECOND},
                                  {"d|day|days", 86400 * SECOND},
                                  {"w|week|weeks", 604800 * SECOND},
                                  {NULL, 0}};
static const Unit SIZE_UNITS[] = {{"b|byte|bytes", 1},    {"k|kb|kib", KIB},
                                  {"m|mb|mib", MIB},      {"g|gb|gib", 1024 * MIB},
                                  {"t|tb|tib", MIB *MIB}, {NULL, 0}};
static const Unit RATE_UNITS[] = {{"b|b/s", 1},
                                  {"k|kb|kib|kb/s|kib/s", KIB},
                                  {"m|mb|mib|mb/s|mib/s", MIB},
                                  {"g|gb|gib|gb/s|gib/s", 1024 * MIB},
                                  {"kbit|kbit/s|kbps", 125},
                                  {"mbit|mbit/s|mbps", 125000},
                                  {"gbit|gbit/s|gbps", 125000000},
                                  {NULL, 0}};

// The place of a word in "first|second", ignoring case, or -1.
static int find_word(const char *words, const char *word) {
    for (int place = 0; *words; place++) {
        size_t size = strcspn(words, "|");
        if (size == strlen(word) && strncasecmp(words, word, size) == 0)
            return place;
        words += size + (words[size] == '|');
    }
    return -1;
}

static bool parse_quantity(const char *text, const Unit *units, int64_t *value) {
    size_t digits = strspn(text, "0123456789.");
    char *end = NULL;
    double number = strtod(text, &end);
    if (digits == 0 || end != text + digits)
        return false;
    end += strspn(end, " \t");
    for (const Unit *unit = units; unit->spellings; unit++) {
        if (find_word(unit->spellings, end) < 0 && (*end || number != 0))
            continue;
        number = number * (double)unit->factor + 0.5;
        if (number > 4e18)
            return false;
        *value = (int64_t)number;
        return true;
    }
    return false;
}

static Error *not_a(const char *what, const char *text, const char *advice) {
    return error_hint(error_new(ERROR_USAGE, "\"%s\" is not %s", text, what), "write %s", advice);
}

Error *duration_parse(const char *text, int64_t *duration) {
    if (parse_quantity(text, TIME_UNITS, duration))
        return NULL;
    return not_a("a duration", text, "a number and a unit, such as 500ms, 30s, 5m, 2h or 7d");
}

static Error *parse_count(Setting *setting) {
    size_t digits = strspn(setting->text, "0123456789");
    if (digits == 0 || digits > 18 || setting->text[digits])
        return not_a("a whole number", setting->text, "up to 18 digits and nothing else");
    setting->number = strtoll(setting->text, NULL, 10);
    return NULL;
}

static Error *parse_boolean(Setting *setting) {
    int place = find_word("no|yes|false|true|off|on|0|1", setting->text);
    setting->number = place % 2;
    return place >= 0 ? NULL : not_a("yes or no", setting->text, "yes or no");
}

static Error *parse_choice(Arena *arena, Setting *setting) {
    setting->number = find_word(setting->option->choices, setting->text);
    if (setting->number >= 0)
        return NULL;
    char *list = arena_text(arena, setting->option->choices);
    for (char *bar = list; (bar = strchr(bar, '|'));)
        *bar = ',';
    TextList choices = names_split(arena, list);
    const char *nearest = names_nearest(setting->text, choices.items, choices.count);
    SCOPED_BUFFER(all);
    for (size_t i = 0; i < choices.count; i++) {
        buffer_separate(&all, i + 1 < choices.count ? ", " : " or ");
        buffer_add_text(&all, choices.items[i]);
    }
    if (nearest)
        buffer_format(&all, "; did you mean %s?", nearest);
    return not_a("one of its choices", setting->text, buffer_text(&all));
}

// Single quotes around an item mean nothing, nor do double ones around schema.table.
static const char *unquote_item(Arena *arena, const char *item, OptionType type) {
    size_t size = strlen(item);
    if (size < 3 || strchr(item + 1, item[0]) != item + size - 1)
        return item;
    if (item[0] == '\'' || (item[0] == '"' && type == OPTION_TABLES && strchr(item, '.')))
        return arena_copy(arena, item + 1, size - 2);
    return item;
}

static Error *parse_list(Arena *arena, Setting *setting) {
    TextList items = names_split(arena, setting->text);
    if (items.count == 0)
        return not_a("a list of names", setting->text, "names with commas between them");
    setting->count = items.count;
    setting->names = ARENA_NEW(arena, NamePart, items.count);
    setting->patterns = ARENA_NEW(arena, Pattern, items.count);
    for (size_t i = 0; i < items.count; i++) {
        items.items[i] = unquote_item(arena, items.items[i], setting->option->type);
        if (setting->option->type == OPTION_NAMES)
            TRY(name_part_parse(arena, items.items[i], &setting->names[i]));
        else
            TRY(pattern_parse(arena, items.items[i], &setting->patterns[i]));
    }
    return NULL;
}

static Error *parse_value(Arena *arena, Setting *setting) {
    switch (setting->option->type) {
    case OPTION_NAMES:
    case OPTION_TABLES:
        return parse_list(arena, setting);
    case OPTION_BOOLEAN:
        return parse_boolean(setting);
    case OPTION_COUNT:
        return parse_count(setting);
    case OPTION_SIZE:
        if (parse_quantity(setting->text, SIZE_UNITS, &setting->number))
            return NULL;
        return not_a("a size", setting->text, "a number and a unit, such as 64kB, 500MB or 10GB");
    case OPTION_RATE:
        if (parse_quantity(setting->text, RATE_UNITS, &setting->number))
            return NULL;
        return not_a("a rate", setting->text, "a number and a unit, such as 500kB/s or 20Mbit/s");
    case OPTION_DURATION:
        return duration_parse(setting->text, &setting->number);
    case OPTION_CHOICE:
        return parse_choice(arena, setting);
    default:
        return NULL;
    }
}

Error *setting_parse(Arena *arena, Setting *setting) {
    const Option *option = setting->option;
    TRY(parse_value(arena, setting));
    if (setting->number < option->minimum) {
        bool time = option->type == OPTION_DURATION;
        const char *unit = time                          ? "ms"
                           : option->type == OPTION_SIZE ? "B"
                           : option->type == OPTION_RATE ? "B/s"
                                                         : "";
        return error_hint(error_new(ERROR_USAGE, "%s is too small", setting->text),
                          "write %lld%s or more",
                          (long long)(option->minimum / (time ? MILLISECOND : 1)), unit);
    }
    return option->check ? option->check(setting->text) : NULL;
}
