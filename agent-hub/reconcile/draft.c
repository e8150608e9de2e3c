#include "agent-hub/reconcile/draft.h"

#include "agent-hub/admin/selection.h"
#include "agent-hub/reconcile/order.h"
#include "agent-hub/reconcile/placement.h"
#include "agent-hub/reconcile/unchecked.h"
#include "common/clock.h"
#include "common/random.h"

#include <strings.h>

typedef struct {
    const Model *model;
    const Wish *wish;
    Arena *arena;
    Pattern *patterns;
    bool *matched; // by pattern
    size_t targets;
    bool knows_dataset;
    bool fitted; // the order's columns are spelt as a table has them
    VECTOR(Saved__Task *) tasks;
    Saved__Task *obstacles; // the last task of tables that are only listed
} Draft;

typedef enum {
    NOT_NAMED,
    NAMED_LOOSELY, // by a pattern, or by no table at all
    NAMED,
} Naming;

static Naming naming_of(Draft *draft, TableName name) {
    Naming naming = draft->wish->table_count == 0 ? NAMED_LOOSELY : NOT_NAMED;
    for (size_t i = 0; i < draft->wish->table_count; i++) {
        const Pattern *pattern = &draft->patterns[i];
        if (!pattern_matches(pattern, name))
            continue;
        draft->matched[i] = true;
        naming = MAX(naming, name_part_is_wild(pattern->table) ? NAMED_LOOSELY : NAMED);
    }
    return naming;
}

// `source` may be NULL.
static Saved__Task *add_task(Draft *draft, const Agent *target, const Agent *source) {
    Saved__Task *task = wire_new(draft->arena, &saved__task__descriptor);
    task->id = random_id();
    task->target = target->id;
    task->target_name = (char *)target->name;
    task->source = source ? source->id : 0;
    task->source_name = source ? (char *)source->name : "";
    VECTOR_ADD(draft->arena, draft->tasks, task);
    return task;
}

static Saved__Task *add_stream_task(Draft *draft, const Follower *follower) {
    Saved__Task *task = add_task(draft, follower->target, follower->stream->source);
    task->stream = follower->stream->id;
    task->group = follower->stream->group;
    return task;
}

// A name without a table stands for all of the source.
static Saved__Item *add_item(Draft *draft, Saved__Task *task, TableName name) {
    Saved__Item *item = wire_new(draft->arena, &saved__item__descriptor);
    name.source = NULL;
    item->name = name.table ? (char *)table_name_text(draft->arena, name) : "";
    // The array doubles whenever its size is a power of two.
    size_t count = task->n_items;
    if ((count & (count - 1)) == 0)
        task->items = arena_grow(draft->arena, task->items, count, &(size_t){count}, sizeof item);
    return task->items[task->n_items++] = item;
}

static Error *add_table(Draft *draft, Saved__Task *task, const Table *table, Naming naming) {
    const Wire__Table *shape = table->shape;
    Saved__Item *item = add_item(draft, task, (TableName){NULL, shape->schema, shape->name});
    item->table = table->id;
    item->required = naming == NAMED && draft->targets == 1;
    // A change log's time need not be a column of its table.
    const Wire__Range *range = draft->wish->order->range;
    if (range && task->dataset && strcasecmp(range->column, task->dataset->time_column) == 0)
        return NULL;
    bool first = !draft->fitted;
    draft->fitted = true;
    return order_fit_columns(draft->wish->order, shape, first);
}

static Error *add_stream(Draft *draft, const Follower *follower) {
    const Stream *stream = follower->stream;
    Saved__Task *task = NULL;
    FOR_EACH (table, stream->catalog.order) {
        Naming naming = stream_publishes(stream, table) && follower_may_take(follower, table)
                            ? naming_of(draft, stream_table_name(stream, table))
                            : NOT_NAMED;
        if (naming == NOT_NAMED)
            continue;
        task = task ? task : add_stream_task(draft, follower);
        TRY(add_table(draft, task, table, naming));
    }
    return NULL;
}

// For a table that is listed with the reason why it is not checked.
static void add_obstacle(Draft *draft, const Agent *target, const Agent *source, TableName name,
                         Wire__Problem *obstacle) {
    Saved__Task *task = draft->obstacles;
    if (!task || task->target != target->id || task->source != source->id)
        task = draft->obstacles = add_task(draft, target, source);
    add_item(draft, task, name)->obstacle = obstacle;
}

static Error *add_keyless(Draft *draft, const Agent *target, const Agent *source, TableName name) {
    const Wire__Order *order = draft->wish->order;
    Naming naming = agent_would_take(target, name) ? naming_of(draft, name) : NOT_NAMED;
    if (naming == NOT_NAMED)
        return NULL;
    if (order->pattern == WIRE__ORDER__PATTERN__OVERWRITE) {
        Saved__Task *task = add_task(draft, target, source);
        task->dataset = wire_new(draft->arena, &wire__dataset__descriptor);
        task->dataset->table = add_item(draft, task, name)->name;
        return NULL;
    }
    // One that has lost its key is listed with its stream.
    Pattern exact = {.schema = {name.schema, true}, .table = {name.table, true}};
    if (model_publishes(draft->model, source, &exact))
        return NULL;
    Error *error = error_hint(error_new(ERROR_USAGE, "table %s has no key to compare its rows by",
                                        table_name_text(draft->arena, name)),
                              "give it a key, or copy it with `reconcile --pattern overwrite`");
    if (naming == NAMED && order->repairs && !draft->wish->proposed)
        return error;
    add_obstacle(draft, target, source, name, problem_of(draft->arena, error));
    return NULL;
}

static void add_refused(Draft *draft, const Agent *target, const Stream *stream) {
    for (size_t i = 0; i < stream->problems.count; i++) {
        Wire__Problem *problem = stream->problems.items[i];
        TableName name = {0};
        if (unchecked_is_refusal(draft->model, stream, problem, draft->arena, &name) &&
            agent_would_take(target, name) && naming_of(draft, name) != NOT_NAMED)
            add_obstacle(draft, target, stream->source, name, problem);
    }
}

static Error *add_source(Draft *draft, const Agent *target, const Agent *source) {
    FOR_EACH (stream, draft->model->streams) {
        if (stream->source != source)
            continue;
        TRY(add_stream(draft, stream_follower(stream, target->id)));
        add_refused(draft, target, stream);
    }
    FOR_EACH (keyless, source->datasets.keyless)
        TRY(add_keyless(draft, target, source,
                        (TableName){source->name, keyless->schema, keyless->table}));
    if (draft->wish->table_count > 0 || source->revoked ||
        model_knows_source(draft->model, source) || !grant_has_source(target->grant, source->name))
        return NULL;
    Error *error =
        error_new(ERROR_OPERATOR, "the source %s has not named its tables yet", source->name);
    error = error_hint(error, "start its agent, and run `rowcast wait`");
    add_obstacle(draft, target, source, (TableName){0}, problem_of(draft->arena, error));
    return NULL;
}

static Error *read_place(const Draft *draft, const Wire__Dataset *dataset, Placement *place) {
    if (dataset->table[0]) {
        TRY(error_context(pattern_parse(draft->arena, dataset->table, &place->pattern),
                          "dataset %s", dataset->name));
        // The command may say which source's table it is.
        if (!place->pattern.source.text && draft->wish->table_count == 1)
            place->pattern.source = draft->patterns[0].source;
        return NULL;
    }
    if (draft->wish->table_count != 1)
        return error_hint(error_new(ERROR_USAGE, "the dataset %s needs one table", dataset->name),
                          "name it in the command, or set `table` in the dataset's section");
    place->pattern = draft->patterns[0];
    return NULL;
}

static Error *add_dataset(Draft *draft, Wire__Dataset *dataset, Placement place) {
    TRY(read_place(draft, dataset, &place));
    TRY(placement_find(draft->model, draft->arena, &place));
    if (!place.found || naming_of(draft, place.name) == NOT_NAMED)
        return NULL;
    TRY(repair_check_dataset(draft->wish->order, dataset));
    Saved__Task *task = place.table ? add_stream_task(draft, place.follower)
                                    : add_task(draft, place.target, place.source);
    task->dataset = dataset;
    task->own_dataset = !place.source;
    if (place.table)
        return add_table(draft, task, place.table, NAMED);
    add_item(draft, task, place.name);
    return NULL;
}

static Error *add_datasets(Draft *draft, const Agent *target) {
    const char *name = draft->wish->order->dataset;
    Wire__Dataset *own = datasets_find(&target->datasets, name);
    draft->knows_dataset |= own != NULL;
    if (own)
        return add_dataset(draft, own, (Placement){.target = target});
    FOR_EACH (source, draft->model->agents) {
        Wire__Dataset *dataset = datasets_find(&source->datasets, name);
        // A target could otherwise read any query under the name of a table in its grant.
        if (source->role != ROLE_SOURCE || !dataset ||
            (draft->wish->proposed && !dataset->table[0]))
            continue;
        draft->knows_dataset = true;
        TRY(add_dataset(draft, dataset, (Placement){.target = target, .source = source}));
    }
    return NULL;
}

static Error *add_target(Draft *draft, const Agent *target) {
    if (draft->wish->order->dataset[0])
        return add_datasets(draft, target);
    FOR_EACH (source, draft->model->agents) {
        if (source->role == ROLE_SOURCE)
            TRY(add_source(draft, target, source));
    }
    return NULL;
}

static bool is_chosen(const Wish *wish, const Agent *agent) {
    return agent->role == ROLE_TARGET && (!wish->target || agent == wish->target);
}

static Error *unknown_dataset(const Draft *draft) {
    const char *name = draft->wish->order->dataset;
    TextList known = {0};
    FOR_EACH (agent, draft->model->agents) {
        for (size_t i = 0; i < agent->datasets.count; i++) {
            const char *other = agent->datasets.items[i]->name;
            if (other[0] && (agent->role == ROLE_SOURCE || is_chosen(draft->wish, agent)))
                VECTOR_ADD(draft->arena, known, other);
        }
    }
    Error *error = error_new(ERROR_USAGE, "no source%s%s has a dataset %s",
                             draft->wish->target ? " nor " : " or target",
                             draft->wish->target ? draft->wish->target->name : "", name);
    return names_suggest(
        error_hint(error, "add [dataset %s] to an agent's config, and restart it", name), name,
        known.items, known.count);
}

// `pattern` may be NULL.
static Error *no_table(const Draft *draft, const Pattern *pattern) {
    const Wish *wish = draft->wish;
    const char *dataset = wish->order->dataset;
    const char *taker = wish->target ? wish->target->name : "a target";
    if (dataset[0] && !draft->knows_dataset && !wish->proposed)
        return unknown_dataset(draft);
    if (dataset[0])
        return error_hint(error_new(ERROR_USAGE, "there is no dataset %s for %s that %s may take",
                                    dataset, pattern ? pattern->text : "a table", taker),
                          wish->proposed
                              ? "a source's dataset must name the table itself, with `table`"
                              : "check the dataset's `table` and the grant; write a table that no "
                                "stream has as schema.table");
    if (!pattern)
        return error_hint(error_new(ERROR_OPERATOR, "there is no table that %s takes", taker),
                          "`rowcast status` shows the sources and grants");
    if (wish->proposed)
        return error_new(ERROR_USAGE, "%s matches no table that %s takes", pattern->text, taker);
    return select_no_table(draft->model, pattern,
                           arena_format(draft->arena, "that %s takes", taker));
}

static Error *check_one_table(const Draft *draft, const char *option) {
    const char *first = NULL;
    FOR_EACH (task, draft->tasks) {
        first = first ? first : task->items[0]->name;
        if (task->n_items > 1 || strcmp(task->items[0]->name, first) != 0)
            return error_hint(error_new(ERROR_USAGE, "%s is for one table, not several", option),
                              "name the table");
    }
    return NULL;
}

static Error *list_tasks(Draft *draft) {
    const Wish *wish = draft->wish;
    for (size_t i = 0; i < wish->table_count; i++)
        TRY(pattern_parse(draft->arena, wish->tables[i], &draft->patterns[i]));
    FOR_EACH (agent, draft->model->agents)
        draft->targets += is_chosen(wish, agent);
    FOR_EACH (agent, draft->model->agents) {
        if (is_chosen(wish, agent))
            TRY(add_target(draft, agent));
    }
    for (size_t i = 0; i < wish->table_count; i++) {
        if (!draft->matched[i])
            return no_table(draft, &draft->patterns[i]);
    }
    if (draft->tasks.count == 0)
        return no_table(draft, NULL);
    return wish->order->partition[0] ? check_one_table(draft, "--partition") : NULL;
}

static Error *read_keys(const Draft *draft, Buffer *keys) {
    TRY(check_one_table(draft, "--key"));
    FOR_EACH (task, draft->tasks) {
        const Stream *stream = model_stream(draft->model, task->stream);
        const Table *table = stream ? catalog_find(&stream->catalog, task->items[0]->table) : NULL;
        buffer_free(keys);
        TRY(order_parse_keys(draft->wish->order, table ? table->shape->key_columns : 0,
                             table ? table_key_text(draft->arena, table) : NULL, keys));
    }
    return NULL;
}

Error *draft_job(const Model *model, const Wish *wish, Arena *arena, Saved__Job **job) {
    TRY(order_check(wish->order));
    Draft draft = {model, wish, arena, ARENA_NEW(arena, Pattern, wish->table_count),
                   .matched = ARENA_NEW(arena, bool, wish->table_count)};
    TRY(list_tasks(&draft));
    SCOPED_BUFFER(keys);
    if (wish->order->n_keys > 0)
        TRY(read_keys(&draft, &keys));
    *job = wire_new(arena, &saved__job__descriptor);
    (*job)->order = wish->order;
    (*job)->keys = wire_bytes((Span){arena_copy(arena, buffer_text(&keys), keys.size), keys.size});
    (*job)->started_at = clock_wall();
    (*job)->tasks = draft.tasks.items;
    (*job)->n_tasks = draft.tasks.count;
    return NULL;
}
