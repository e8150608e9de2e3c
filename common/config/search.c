// Finds the setting that holds for a table, group or dataset.
#include "common/config/sections.h"

#include <stdlib.h>
#include <string.h>

// The most specific section that sets the option wins, and the later of two equals.
static const Setting *look_up(const Config *config, OptionScope scope, TableName name,
                              const char *option_name) {
    const Option *option = schema_find(config->schema, scope, option_name);
    if (!option)
        abort();
    ptrdiff_t index = option - config->schema->options;
    const Setting *found = &config->main.settings[index];
    int best = -1;
    for (size_t i = 0; i < config->sections.count; i++) {
        const Section *section = &config->sections.items[i];
        if (scope == SCOPE_TABLE && section_derives(section, name) &&
            section->settings[index].text) {
            found = &section->settings[index];
            break;
        }
        if (section->scope == scope && section->settings[index].text &&
            pattern_specificity(&section->pattern) >= best &&
            pattern_matches(&section->pattern, name)) {
            found = &section->settings[index];
            best = pattern_specificity(&section->pattern);
        }
    }
    if (!found->text || !found->text[0])
        found = &config->defaults[index];
    return found->text ? found : NULL;
}

const Setting *config_get(const Config *config, const char *option) {
    return look_up(config, SCOPE_MAIN, (TableName){0}, option);
}

const Setting *config_for_table(const Config *config, TableName table, const char *option) {
    return look_up(config, SCOPE_TABLE, table, option);
}

const Setting *config_for_group(const Config *config, const char *group, const char *option) {
    return look_up(config, SCOPE_GROUP, (TableName){.table = group}, option);
}

const Setting *config_for_dataset(const Config *config, const char *dataset, const char *option) {
    return look_up(config, SCOPE_DATASET, (TableName){.table = dataset}, option);
}

TextList config_datasets(const Config *config, Arena *arena) {
    TextList names = {0};
    for (size_t i = 0; i < config->sections.count; i++) {
        if (config->sections.items[i].scope == SCOPE_DATASET)
            VECTOR_ADD(arena, names, config->sections.items[i].pattern.text);
    }
    return names;
}

static Properties lines_of(Properties all, const char *option, Arena *arena) {
    Properties found = {0};
    for (size_t i = 0; i < all.count; i++) {
        if (strcmp(all.items[i].option->name, option) == 0)
            VECTOR_ADD(arena, found, all.items[i]);
    }
    return found;
}

Properties config_properties(const Config *config, const char *dataset, const char *option,
                             Arena *arena) {
    Properties all = dataset ? (Properties){0} : config->main.properties;
    for (size_t i = 0; dataset && i < config->sections.count; i++) {
        if (section_is_headed(&config->sections.items[i], SCOPE_DATASET, dataset))
            all = config->sections.items[i].properties;
    }
    return lines_of(all, option, arena);
}

TableNames config_derived(const Config *config, Arena *arena) {
    TableNames names = {0};
    for (size_t i = 0; i < config->sections.count; i++) {
        if (config->sections.items[i].scope == SCOPE_DERIVED)
            VECTOR_ADD(arena, names, config->sections.items[i].derived);
    }
    return names;
}

static const Section *find_derived(const Config *config, TableName table) {
    for (size_t i = 0; i < config->sections.count; i++) {
        if (section_derives(&config->sections.items[i], table))
            return &config->sections.items[i];
    }
    return NULL;
}

bool config_derives(const Config *config, TableName table) {
    return find_derived(config, table) != NULL;
}

const Setting *config_for_derived(const Config *config, TableName table, const char *option) {
    return section_setting(config, find_derived(config, table), option);
}

Properties config_queries(const Config *config, TableName table, const char *option, Arena *arena) {
    return lines_of(find_derived(config, table)->properties, option, arena);
}

const char *config_text(const Config *config, const char *option) {
    const Setting *setting = config_get(config, option);
    return setting ? setting->text : NULL;
}

const Setting *config_next(const Config *config, const char *option, size_t *place) {
    ptrdiff_t index = schema_find(config->schema, SCOPE_MAIN, option) - config->schema->options;
    while (*place < config->sections.count) {
        const Setting *setting = &config->sections.items[(*place)++].settings[index];
        if (setting->text && setting->text[0])
            return setting;
    }
    return NULL;
}

const Pattern *config_heading(const Config *config, size_t place) {
    return &config->sections.items[place - 1].pattern;
}

const char *config_path(const Config *config, Arena *arena, const char *path) {
    const char *slash = strrchr(config->path, '/');
    if (path[0] == '/' || !slash)
        return path;
    return arena_format(arena, "%.*s/%s", (int)(slash - config->path), config->path, path);
}

bool setting_matches(const Setting *tables, TableName table) {
    for (size_t i = 0; i < tables->count; i++) {
        if (pattern_matches(&tables->patterns[i], table))
            return true;
    }
    return false;
}
