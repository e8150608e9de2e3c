#include "agent-source/derived/selection.h"

Error *selection_make_watch(const Config *config, Arena *arena, const Listed *watch,
                            const Outline *outline, Facts *after, Selection *selection) {
    selection_begin(arena, outline, after, selection);
    for (size_t i = 0; i < watch->watch->columns.count; i++) {
        size_t place = 0;
        TRY(selection_find_column(config, outline, watch->watch->setting,
                                  watch->watch->columns.items[i], &place));
        if (!places_have(selection->key, place))
            VECTOR_ADD(arena, selection->key, place);
    }
    selection->columns = selection->audited = selection->key;
    SCOPED_BUFFER(names);
    for (size_t i = 0; i < outline->columns.count; i++) {
        VECTOR_ADD(arena, selection->filtered, i);
        buffer_format(&names, "%u %s\n", outline->columns.items[i].number,
                      outline->columns.items[i].name);
    }
    facts_set(after, "input", 0, buffer_text(&names));
    selection->purpose = arena_format(arena, "%u", watch->mark);
    facts_set(after, "meaning", 0, "");
    return NULL;
}

// The numbers of columns that have gone are not given out again.
static void number_columns(Outline *outline, const Facts *before, Facts *after) {
    uint32_t last = 0;
    uint32_t number = 0;
    size_t place = 0;
    for (const char *name; (name = facts_next(before, "named", &place, &number));) {
        facts_set(after, "named", number, name);
        last = MAX(last, number);
    }
    for (size_t i = 0; i < outline->columns.count; i++) {
        OutlineColumn *column = &outline->columns.items[i];
        column->number = 1;
        while (column->number <= last && !facts_say(after, "named", column->number, column->name))
            column->number++;
        facts_set(after, "named", column->number, column->name);
        last = MAX(last, column->number);
    }
}

// A start cannot check the names while an input is missing. And a result's columns have only their
// names, so a new one may be an excluded one that an input has renamed.
static Error *check_exclusions(const Config *config, const Outline *outline, const Facts *before) {
    const Setting *own = config_for_derived(config, outline->name, "exclude_columns");
    TRY(selection_check_setting(config, own, &outline, 1));
    const Setting *excluded = config_for_table(config, outline->name, "exclude_columns");
    for (size_t i = 0; i < outline->columns.count; i++) {
        if (!facts_get(before, "published", outline->columns.items[i].number))
            return selection_check_exclusions_remain(config, excluded, outline, before);
    }
    return NULL;
}

// A result has no constraints, but its key is never NULL at a target.
Error *selection_make_derived(const Config *config, Arena *arena, const Listed *derived,
                              const char *meaning, Outline *outline, const Facts *before,
                              Facts *after, Selection *selection) {
    const Derivation *derivation = derived->derivation;
    outline->oid = derived->mark;
    outline->name.schema = arena_text(arena, derivation->name.schema);
    outline->name.table = arena_text(arena, derivation->name.table);
    outline->text = arena_text(arena, derivation->text);
    number_columns(outline, before, after);
    Error *error = selection_make(config, arena, outline, before, after, selection);
    for (size_t i = 0; i < selection->key.count; i++)
        outline->columns.items[selection->key.items[i]].not_null = true;
    SCOPED_BUFFER(whole);
    buffer_add_text(&whole, meaning);
    for (size_t i = 0; i < derivation->watches.count; i++) {
        const Setting *watch = derivation->watches.items[i].setting;
        buffer_format(&whole, "\n%s = %s", watch->property, watch->text);
    }
    selection->purpose = arena_format(arena, "%u", derived->mark);
    facts_set(after, "meaning", 0, buffer_text(&whole));
    return error ? error : check_exclusions(config, outline, before);
}

bool selection_was_virtual(const Facts *before) {
    return facts_get(before, "meaning", 0) != NULL;
}
