#include "agent-source/tables/selection.h"

#include "agent-source/options.h"

#include <inttypes.h>
#include <string.h>

typedef struct {
    const Config *config;
    Arena *arena;
    const Outline *outline;
    const Facts *before;
    Facts *after;
    Selection *selection;
    TableName first_name;
    Places chosen; // published, in the table's order
} Selector;

bool places_have(Places places, size_t place) {
    for (size_t i = 0; i < places.count; i++) {
        if (places.items[i] == place)
            return true;
    }
    return false;
}

// A renamed table keeps the options of its first name, unless a section sets them for its new one:
// a rename must not publish what was held back.
static const Setting *option(const Selector *selector, const char *name) {
    const Setting *setting = config_for_table(selector->config, selector->outline->name, name);
    if (setting != config_get(selector->config, name))
        return setting;
    return config_for_table(selector->config, selector->first_name, name);
}

static void recall_first_name(Selector *selector) {
    TableName *name = &selector->first_name;
    name->schema = facts_get(selector->before, "first-name", 0);
    name->table = facts_get(selector->before, "first-name", 1);
    if (!name->schema || !name->table)
        *name = selector->outline->name;
    facts_set(selector->after, "first-name", 0, name->schema);
    facts_set(selector->after, "first-name", 1, name->table);
}

static bool has_match(const Outline *outline, NamePart name) {
    for (size_t i = 0; i < outline->columns.count; i++) {
        if (name_part_matches(name, outline->columns.items[i].name))
            return true;
    }
    return false;
}

static Error *no_such_column(const Config *config, const Setting *setting, NamePart name,
                             const Outline *outline) {
    SCOPED_ARENA(arena);
    TextList known = {0};
    for (size_t i = 0; i < outline->columns.count; i++)
        VECTOR_ADD(&arena, known, outline->columns.items[i].name);
    Error *error = error_new(ERROR_USAGE, "%s matches no column of %s", name.text, outline->text);
    return config_blame(config, setting,
                        names_suggest(error_hint(error, "correct the name, or take it out"),
                                      name.text, known.items, known.count));
}

Error *selection_check_setting(const Config *config, const Setting *setting,
                               const Outline *const *outlines, size_t count) {
    for (size_t name = 0; setting && name < setting->count; name++) {
        bool found = false;
        for (size_t i = 0; !found && i < count; i++)
            found = has_match(outlines[i], setting->names[name]) &&
                    config_for_table(config, outlines[i]->name, setting->option->name) == setting;
        if (!found)
            return no_such_column(config, setting, setting->names[name], outlines[0]);
    }
    return NULL;
}

Error *selection_check_names(const Config *config, const Outline *const *outlines, size_t count) {
    static const char *const options[] = {"columns", "exclude_columns"};
    SCOPED_ARENA(arena);
    SCOPED_KEYSET(checked);
    Error *errors = NULL;
    for (size_t i = 0; i < count * COUNT_OF(options); i++) {
        size_t first = i / COUNT_OF(options);
        const Setting **setting = ARENA_NEW(&arena, const Setting *, 1);
        *setting = config_for_table(config, outlines[first]->name, options[i % COUNT_OF(options)]);
        size_t seen = checked.count;
        if (keyset_add(&checked, (Span){(const char *)setting, sizeof *setting}) == seen)
            errors = error_also(
                errors, selection_check_setting(config, *setting, outlines + first, count - first));
    }
    return errors;
}

// Of several columns that differ only in letter case, the one that is spelt alike.
Error *selection_find_column(const Config *config, const Outline *outline, const Setting *setting,
                             NamePart name, size_t *place) {
    size_t matches = 0;
    for (size_t i = 0; i < outline->columns.count; i++) {
        const OutlineColumn *column = &outline->columns.items[i];
        if (!name_part_matches(name, column->name))
            continue;
        *place = i;
        matches++;
        if (strcmp(name.text, column->name) == 0)
            return NULL;
    }
    if (matches == 0)
        return no_such_column(config, setting, name, outline);
    if (matches == 1)
        return NULL;
    Error *error =
        error_new(ERROR_USAGE, "%s matches several columns of %s", name.text, outline->text);
    return config_blame(config, setting, error_hint(error, "write its exact name"));
}

Error *selection_check_exclusions_remain(const Config *config, const Setting *excluded,
                                         const Outline *outline, const Facts *before) {
    size_t place = 0;
    uint32_t number = 0;
    for (const char *old; (old = facts_next(before, "excluded", &place, &number));) {
        for (size_t i = 0; excluded && i < excluded->count; i++) {
            NamePart name = excluded->names[i];
            if (name_part_matches(name, old) && !has_match(outline, name))
                return no_such_column(config, excluded, name, outline);
        }
    }
    return NULL;
}

// While the two options stay the same, a renamed column stays published or held back.
static Error *choose_columns(Selector *selector, bool remade) {
    const Setting *included = option(selector, "columns");
    const Setting *excluded = option(selector, "exclude_columns");
    if (remade)
        TRY(selection_check_exclusions_remain(selector->config, excluded, selector->outline,
                                              selector->before));
    const char *options = arena_format(selector->arena, "%s\n%s", included ? included->text : "",
                                       excluded ? excluded->text : "");
    bool settled = !remade && facts_say(selector->before, "options", 0, options);
    facts_set(selector->after, "options", 0, options);
    for (size_t i = 0; i < selector->outline->columns.count; i++) {
        const OutlineColumn *column = &selector->outline->columns.items[i];
        uint32_t number = column->number;
        const char *was = settled ? facts_get(selector->before, "published", number) : NULL;
        bool published = was ? was[0] == 'y' : !included || setting_names(included, column->name);
        if (setting_names(excluded, column->name)) {
            published = false;
            facts_set(selector->after, "excluded", number, column->name);
        }
        facts_set(selector->after, "published", number, published ? "yes" : "no");
        if (published)
            VECTOR_ADD(selector->arena, selector->chosen, i);
    }
    return NULL;
}

static Places columns_of(Arena *arena, const OutlineIndex *index) {
    Places columns = {0};
    for (size_t i = 0; i < index->parts.count; i++) {
        if (!places_have(columns, index->parts.items[i]))
            VECTOR_ADD(arena, columns, index->parts.items[i]);
    }
    return columns;
}

static const char *numbers_of(Arena *arena, const Outline *outline, Places columns) {
    SCOPED_BUFFER(text);
    for (size_t i = 0; i < columns.count; i++)
        buffer_format(&text, "%u ", outline->columns.items[columns.items[i]].number);
    return arena_text(arena, buffer_text(&text));
}

// 0 for an index that cannot be the key. The key in use outranks one that is merely older.
static int rank_as_key(const Selector *selector, const OutlineIndex *index, Places columns) {
    bool published = true;
    for (size_t i = 0; i < columns.count; i++) {
        if (!index->unique || !selector->outline->columns.items[columns.items[i]].not_null)
            return 0;
        published = published && places_have(selector->chosen, columns.items[i]);
    }
    if (!published)
        return 1;
    if (index->primary)
        return 4;
    return facts_say(selector->before, "key", 0,
                     numbers_of(selector->arena, selector->outline, columns))
               ? 3
               : 2;
}

static Error *choose_key(Selector *selector) {
    const Outline *outline = selector->outline;
    Places *key = &selector->selection->key;
    const Setting *setting = option(selector, "key");
    for (size_t i = 0; setting && i < setting->count; i++) {
        size_t column = 0;
        TRY(selection_find_column(selector->config, selector->outline, setting, setting->names[i],
                                  &column));
        if (!places_have(*key, column))
            VECTOR_ADD(selector->arena, *key, column);
    }
    int best = 0;
    for (size_t i = 0; !setting && i < outline->indexes.count; i++) {
        Places columns = columns_of(selector->arena, &outline->indexes.items[i]);
        int rank = rank_as_key(selector, &outline->indexes.items[i], columns);
        *key = rank > best ? columns : *key;
        best = MAX(best, rank);
    }
    facts_set(selector->after, "key", 0, numbers_of(selector->arena, selector->outline, *key));
    return NULL;
}

static Error *key_held_back(const Selector *selector, const OutlineColumn *column) {
    const Setting *excluded = option(selector, "exclude_columns");
    const Setting *included = option(selector, "columns");
    Error *error = error_new(ERROR_USAGE, "the key column %s of %s is not published", column->name,
                             selector->outline->text);
    return config_blame(selector->config,
                        included && !setting_names(excluded, column->name) ? included : excluded,
                        error_hint(error, "publish it, or set `key` to other columns"));
}

static Error *order_columns(Selector *selector) {
    Selection *selection = selector->selection;
    for (size_t i = 0; i < selection->key.count; i++) {
        size_t place = selection->key.items[i];
        const OutlineColumn *column = &selector->outline->columns.items[place];
        if (!places_have(selector->chosen, place))
            return key_held_back(selector, column);
        VECTOR_ADD(selector->arena, selection->columns, place);
        selection->key_nullable = selection->key_nullable || !column->not_null;
    }
    for (size_t i = 0; i < selector->chosen.count; i++) {
        if (!places_have(selection->key, selector->chosen.items[i]))
            VECTOR_ADD(selector->arena, selection->columns, selector->chosen.items[i]);
    }
    return NULL;
}

// An index serves if it starts with the whole key, or is unique on a part of it.
static void choose_path(Arena *arena, Selection *selection) {
    for (size_t i = 0; i < selection->outline->indexes.count; i++) {
        const OutlineIndex *index = &selection->outline->indexes.items[i];
        OutlineIndex leading = *index;
        leading.parts.count = 0;
        while (leading.parts.count < index->parts.count &&
               places_have(selection->key, index->parts.items[leading.parts.count]))
            leading.parts.count++;
        bool unique = index->unique && leading.parts.count == index->parts.count;
        bool whole = columns_of(arena, &leading).count == selection->key.count;
        if (unique && whole && selection->key_index == NO_INDEX)
            selection->key_index = i;
        if (index->ordered &&
            (unique ? !selection->key_unique : whole && selection->path == NO_INDEX)) {
            selection->path = i;
            selection->path_length = leading.parts.count;
            selection->key_unique = unique;
        }
    }
}

static Error *choose_audited(Selector *selector) {
    Selection *selection = selector->selection;
    for (size_t i = 0; i < selection->key.count; i++)
        VECTOR_ADD(selector->arena, selection->audited, selection->key.items[i]);
    const Setting *route = option(selector, "route_by");
    if (!route)
        return NULL;
    size_t place = 0;
    TRY(selection_find_column(selector->config, selector->outline, route, route->names[0], &place));
    VECTOR_ADD(selector->arena, selection->audited, place);
    selection->route = selector->outline->columns.items[place].name;
    return NULL;
}

void selection_begin(Arena *arena, const Outline *outline, Facts *after, Selection *selection) {
    *selection = (Selection){outline, "", .key_index = NO_INDEX, .path = NO_INDEX};
    facts_set(after, "oid", 0, arena_format(arena, "%u", outline->oid));
}

Error *selection_make(const Config *config, Arena *arena, const Outline *outline,
                      const Facts *before, Facts *after, Selection *selection) {
    Selector selector = {config, arena, outline, before, after, selection, {0}, {0}};
    selection_begin(arena, outline, after, selection);
    recall_first_name(&selector);
    TRY(choose_columns(&selector, facts_differ(before, after, "oid", 0)));
    TRY(choose_key(&selector));
    TRY(order_columns(&selector));
    if (selection->key.count > 0)
        choose_path(arena, selection);
    selection->where = option(&selector, "where");
    return choose_audited(&selector);
}

Error *selection_finish(Selection *selection, const char *add_key, Facts *after) {
    SCOPED_ARENA(arena);
    if (selection->where)
        facts_set(after, "filter", 0,
                  arena_format(&arena, "%s%s",
                               numbers_of(&arena, selection->outline, selection->filtered),
                               selection->where->text));
    selection->keyless = selection->key.count == 0;
    if (!selection->keyless)
        return NULL;
    return error_hint(
        error_new(ERROR_OPERATOR,
                  "table %s is refused: it has no primary key, and no unique index on NOT NULL "
                  "columns",
                  selection->outline->text),
        "set `key` for it, or run: %s%s", add_key,
        selection->route ? "" : "; or copy it whole with `rowcast reconcile --pattern overwrite`");
}

void selection_note_capture(const Selection *selection, Facts *after) {
    SCOPED_ARENA(arena);
    facts_set(after, "capture", 0, arena_format(&arena, "%" PRIu64, selection->capture));
}

bool selection_was_captured(const Facts *before) {
    return facts_get(before, "capture", 0) != NULL;
}

const char *selection_stale_reason(const Selection *selection, const Facts *before,
                                   const Facts *after) {
    if (facts_differ(before, after, "oid", 0))
        return "it was made anew";
    if (facts_differ(before, after, "capture", 0))
        return "its key, route or kind of trigger changed";
    if (facts_differ(before, after, "meaning", 0))
        return "its query or a watch changed";
    if (facts_differ(before, after, "input", 0))
        return "its columns changed";
    if (facts_differ(before, after, "filter", 0))
        return "its filter changed";
    for (size_t i = 0; i < selection->columns.count; i++) {
        uint32_t number = selection->outline->columns.items[selection->columns.items[i]].number;
        if (facts_say(before, "published", number, "no"))
            return "more of its columns are published";
    }
    return NULL;
}
