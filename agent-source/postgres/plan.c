#include "agent-source/postgres/plan.h"

#include "agent-source/postgres/filter.h"

#include <string.h>
#include <xxhash.h>

typedef struct {
    const Config *config;
    Arena *arena;
    const Relation *relation;
    const Facts *before;
    Facts *after;
    Plan *plan;
    TableName first_name;
    Columns chosen; // published, in the table's order
} Planner;

// A renamed table keeps the options of its first name, unless a section sets them for its new one:
// a rename must not publish what was held back.
static const Setting *option(const Planner *planner, const char *name) {
    const Setting *setting = config_for_table(planner->config, planner->relation->name, name);
    if (setting != config_get(planner->config, name))
        return setting;
    return config_for_table(planner->config, planner->first_name, name);
}

static void recall_first_name(Planner *planner) {
    TableName *name = &planner->first_name;
    name->schema = facts_get(planner->before, "first-name", 0);
    name->table = facts_get(planner->before, "first-name", 1);
    if (!name->schema || !name->table)
        *name = planner->relation->name;
    facts_set(planner->after, "first-name", 0, name->schema);
    facts_set(planner->after, "first-name", 1, name->table);
}

static bool setting_names(const Setting *setting, const char *column) {
    for (size_t i = 0; setting && i < setting->count; i++) {
        if (name_part_matches(setting->names[i], column))
            return true;
    }
    return false;
}

static bool has_match(const Relation *relation, NamePart name) {
    for (size_t i = 0; i < relation->columns.count; i++) {
        if (name_part_matches(name, relation->columns.items[i].name))
            return true;
    }
    return false;
}

static Error *no_such_column(const Config *config, const Setting *setting, NamePart name,
                             const Relation *relation) {
    SCOPED_ARENA(arena);
    TextList known = {0};
    for (size_t i = 0; i < relation->columns.count; i++)
        VECTOR_ADD(&arena, known, relation->columns.items[i].name);
    const char *nearest = names_nearest(name.text, known.items, known.count);
    Error *error = error_new(ERROR_USAGE, "%s matches no column of %s", name.text, relation->text);
    return config_blame(config, setting,
                        nearest ? error_hint(error, "did you mean %s?", nearest)
                                : error_hint(error, "correct the name, or take it out"));
}

static Error *check_setting(const Config *config, const Setting *setting,
                            const Relation *const *relations, size_t count) {
    for (size_t name = 0; setting && name < setting->count; name++) {
        bool found = false;
        for (size_t i = 0; !found && i < count; i++)
            found = has_match(relations[i], setting->names[name]) &&
                    config_for_table(config, relations[i]->name, setting->option->name) == setting;
        if (!found)
            return no_such_column(config, setting, setting->names[name], relations[0]);
    }
    return NULL;
}

Error *plan_check_names(const Config *config, const Relation *const *relations, size_t count) {
    static const char *const options[] = {"columns", "exclude_columns"};
    SCOPED_ARENA(arena);
    SCOPED_KEYSET(checked);
    for (size_t i = 0; i < count * COUNT_OF(options); i++) {
        size_t first = i / COUNT_OF(options);
        const Setting **setting = ARENA_NEW(&arena, const Setting *, 1);
        *setting = config_for_table(config, relations[first]->name, options[i % COUNT_OF(options)]);
        size_t seen = checked.count;
        if (keyset_add(&checked, (Span){(const char *)setting, sizeof *setting}) == seen)
            TRY(check_setting(config, *setting, relations + first, count - first));
    }
    return NULL;
}

// Of several columns that differ only in letter case, the one that is spelt alike.
static Error *find_column(const Planner *planner, const Setting *setting, NamePart name,
                          const Column **found) {
    const Relation *relation = planner->relation;
    size_t matches = 0;
    for (size_t i = 0; i < relation->columns.count; i++) {
        const Column *column = &relation->columns.items[i];
        if (!name_part_matches(name, column->name))
            continue;
        *found = column;
        matches++;
        if (strcmp(name.text, column->name) == 0)
            return NULL;
    }
    if (matches == 0)
        return no_such_column(planner->config, setting, name, relation);
    if (matches == 1)
        return NULL;
    Error *error =
        error_new(ERROR_USAGE, "%s matches several columns of %s", name.text, relation->text);
    return config_blame(planner->config, setting, error_hint(error, "write its exact name"));
}

// When a table is made again, nothing says which of its columns an excluded one has become.
static Error *check_exclusions_remain(const Planner *planner, const Setting *excluded) {
    size_t place = 0;
    uint32_t number = 0;
    for (const char *old; (old = facts_next(planner->before, "excluded", &place, &number));) {
        for (size_t i = 0; excluded && i < excluded->count; i++) {
            NamePart name = excluded->names[i];
            if (name_part_matches(name, old) && !has_match(planner->relation, name))
                return no_such_column(planner->config, excluded, name, planner->relation);
        }
    }
    return NULL;
}

// While the two options stay the same, a renamed column stays published or held back.
static Error *choose_columns(Planner *planner, bool remade) {
    const Setting *included = option(planner, "columns");
    const Setting *excluded = option(planner, "exclude_columns");
    if (remade)
        TRY(check_exclusions_remain(planner, excluded));
    const char *options = arena_format(planner->arena, "%s\n%s", included ? included->text : "",
                                       excluded ? excluded->text : "");
    bool settled = !remade && facts_say(planner->before, "options", 0, options);
    facts_set(planner->after, "options", 0, options);
    for (size_t i = 0; i < planner->relation->columns.count; i++) {
        const Column *column = &planner->relation->columns.items[i];
        uint32_t number = (uint32_t)column->number;
        const char *was = settled ? facts_get(planner->before, "published", number) : NULL;
        bool published = was ? was[0] == 'y' : !included || setting_names(included, column->name);
        if (setting_names(excluded, column->name)) {
            published = false;
            facts_set(planner->after, "excluded", number, column->name);
        }
        facts_set(planner->after, "published", number, published ? "yes" : "no");
        if (published)
            VECTOR_ADD(planner->arena, planner->chosen, column);
    }
    return NULL;
}

static Columns columns_of(Arena *arena, const Index *index) {
    Columns columns = {0};
    for (size_t i = 0; i < index->parts.count; i++) {
        if (!columns_have(columns, index->parts.items[i].column))
            VECTOR_ADD(arena, columns, index->parts.items[i].column);
    }
    return columns;
}

static const char *numbers_of(Arena *arena, Columns columns) {
    SCOPED_BUFFER(text);
    for (size_t i = 0; i < columns.count; i++)
        buffer_format(&text, "%d ", columns.items[i]->number);
    return arena_text(arena, buffer_text(&text));
}

// 0 for an index that cannot be the key. The key in use outranks one that is merely older.
static int rank_as_key(const Planner *planner, const Index *index, Columns columns) {
    bool published = true;
    for (size_t i = 0; i < columns.count; i++) {
        if (!index->unique || !columns.items[i]->not_null)
            return 0;
        published = published && columns_have(planner->chosen, columns.items[i]);
    }
    if (!published)
        return 1;
    if (index->primary)
        return 4;
    return facts_say(planner->before, "key", 0, numbers_of(planner->arena, columns)) ? 3 : 2;
}

static Error *no_key(const Plan *plan) {
    const Relation *relation = plan->relation;
    return error_hint(
        error_new(ERROR_OPERATOR,
                  "table %s is refused: it has no primary key, and no unique index on NOT NULL "
                  "columns",
                  relation->text),
        "set `key` for it, or run: ALTER TABLE %s ADD COLUMN row_id bigint GENERATED ALWAYS AS "
        "IDENTITY%s%s",
        relation->members.items[0].sql_name,
        relation->partitioned ? "; then index row_id and set `key = row_id`" : " PRIMARY KEY",
        plan->route ? "" : "; or copy it whole with `rowcast reconcile --pattern overwrite`");
}

static Error *choose_key(Planner *planner) {
    const Relation *relation = planner->relation;
    Columns *key = &planner->plan->key;
    const Setting *setting = option(planner, "key");
    for (size_t i = 0; setting && i < setting->count; i++) {
        const Column *column = NULL;
        TRY(find_column(planner, setting, setting->names[i], &column));
        if (!columns_have(*key, column))
            VECTOR_ADD(planner->arena, *key, column);
    }
    int best = 0;
    for (size_t i = 0; !setting && i < relation->indexes.count; i++) {
        Columns columns = columns_of(planner->arena, &relation->indexes.items[i]);
        int rank = rank_as_key(planner, &relation->indexes.items[i], columns);
        *key = rank > best ? columns : *key;
        best = MAX(best, rank);
    }
    facts_set(planner->after, "key", 0, numbers_of(planner->arena, *key));
    return NULL;
}

static Error *key_held_back(const Planner *planner, const Column *column) {
    const Setting *excluded = option(planner, "exclude_columns");
    const Setting *included = option(planner, "columns");
    Error *error = error_new(ERROR_USAGE, "the key column %s of %s is not published", column->name,
                             planner->relation->text);
    return config_blame(planner->config,
                        included && !setting_names(excluded, column->name) ? included : excluded,
                        error_hint(error, "publish it, or set `key` to other columns"));
}

static Error *order_columns(Planner *planner) {
    Plan *plan = planner->plan;
    for (size_t i = 0; i < plan->key.count; i++) {
        const Column *column = plan->key.items[i];
        if (!columns_have(planner->chosen, column))
            return key_held_back(planner, column);
        VECTOR_ADD(planner->arena, plan->columns, column);
        plan->key_nullable = plan->key_nullable || !column->not_null;
    }
    for (size_t i = 0; i < planner->chosen.count; i++) {
        if (!columns_have(plan->key, planner->chosen.items[i]))
            VECTOR_ADD(planner->arena, plan->columns, planner->chosen.items[i]);
    }
    return NULL;
}

// An index serves if it starts with the whole key, or is unique on a part of it.
static void choose_path(Arena *arena, Plan *plan) {
    for (size_t i = 0; i < plan->relation->indexes.count; i++) {
        const Index *index = &plan->relation->indexes.items[i];
        Index leading = *index;
        leading.parts.count = 0;
        while (leading.parts.count < index->parts.count &&
               columns_have(plan->key, index->parts.items[leading.parts.count].column))
            leading.parts.count++;
        bool unique = index->unique && leading.parts.count == index->parts.count;
        bool whole = columns_of(arena, &leading).count == plan->key.count;
        if (unique && whole && !plan->key_index)
            plan->key_index = index;
        if (strcmp(index->method, "btree") == 0 && (unique ? !plan->key_unique : whole) &&
            (unique || !plan->path)) {
            plan->path = leading.parts.items;
            plan->path_length = leading.parts.count;
            plan->key_unique = unique;
        }
    }
}

// A trigger goes by the columns' names, so any change to one may have spoilt its audits.
static uint64_t capture_of(const char *group, const Plan *plan) {
    SCOPED_BUFFER(form);
    buffer_format(&form, "%s %u %d %zu:", group, plan->relation->oid,
                  plan->relation->needs_row_triggers, plan->key.count);
    for (size_t i = 0; i < plan->audited.count; i++) {
        const Column *column = plan->audited.items[i];
        buffer_format(&form, "%d %s %s,", column->number, column->revision, column->name);
    }
    return XXH3_64bits(form.data, form.size) >> 1;
}

static Error *check_access(const Relation *relation) {
    if (!relation->owned)
        return error_hint(error_new(ERROR_OPERATOR,
                                    "table %s is refused: the agent's role does not own it, or may "
                                    "not use its schema",
                                    relation->text),
                          "run the agent as %s or as a member of that role, or narrow `tables`",
                          relation->owner);
    for (size_t i = 0; i < relation->members.count; i++) {
        if (relation->members.items[i].foreign)
            return error_hint(error_new(ERROR_OPERATOR,
                                        "table %s is refused: its partition %s is a foreign table",
                                        relation->text, relation->members.items[i].sql_name),
                              "detach that partition, or narrow `tables`");
    }
    if (relation->row_security)
        return error_hint(
            error_new(ERROR_OPERATOR, "table %s is refused: row security hides its rows",
                      relation->text),
            "give the agent's role BYPASSRLS, or run: ALTER TABLE %s NO FORCE ROW LEVEL SECURITY",
            relation->members.items[0].sql_name);
    return NULL;
}

static Error *choose_audited(Planner *planner) {
    Plan *plan = planner->plan;
    const Setting *route = option(planner, "route_by");
    for (size_t i = 0; i < plan->key.count; i++)
        VECTOR_ADD(planner->arena, plan->audited, plan->key.items[i]);
    if (route) {
        TRY(find_column(planner, route, route->names[0], &plan->route));
        VECTOR_ADD(planner->arena, plan->audited, plan->route);
    }
    for (size_t i = 0; i < plan->audited.count; i++) {
        if (plan->audited.items[i]->computed)
            return error_hint(error_new(ERROR_OPERATOR,
                                        "table %s is refused: triggers cannot see its virtual "
                                        "column %s",
                                        plan->relation->text, plan->audited.items[i]->name),
                              "use a stored column for `key` and `route_by`");
    }
    return NULL;
}

static Error *choose_filter(Pg *pg, Planner *planner) {
    Plan *plan = planner->plan;
    const Setting *where = option(planner, "where");
    if (!where)
        return NULL;
    Error *error = filter_check(pg, planner->arena, planner->relation, where->text, &plan->filter,
                                &plan->filtered);
    if (error)
        return error->class == ERROR_USAGE ? config_blame(planner->config, where, error) : error;
    plan->where = where->text;
    facts_set(planner->after, "filter", 0,
              arena_format(planner->arena, "%s%s", numbers_of(planner->arena, plan->filtered),
                           where->text));
    return NULL;
}

Error *plan_make(Pg *pg, const Config *config, const char *group, Arena *arena,
                 const Relation *relation, const Facts *before, Facts *after, Plan *plan) {
    *plan = (Plan){.relation = relation};
    Planner planner = {config, arena, relation, before, after, plan, {0}, {0}};
    const char *oid = arena_format(arena, "%u", relation->oid);
    facts_set(after, "oid", 0, oid);
    recall_first_name(&planner);
    TRY(check_access(relation));
    TRY(choose_columns(&planner, !facts_say(before, "oid", 0, oid)));
    TRY(choose_key(&planner));
    TRY(order_columns(&planner));
    if (plan->key.count > 0)
        choose_path(arena, plan);
    TRY(choose_audited(&planner));
    plan->capture = capture_of(group, plan);
    TRY(choose_filter(pg, &planner));
    plan->keyless = plan->key.count == 0;
    return plan->keyless ? no_key(plan) : NULL;
}

size_t plan_key_place(const Plan *plan, const Column *column) {
    size_t place = 0;
    while (plan->key.items[place] != column)
        place++;
    return place;
}
