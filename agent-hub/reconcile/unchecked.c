#include "agent-hub/reconcile/unchecked.h"

static bool is_offered(const Model *model, const Agent *source, TableName name) {
    Pattern exact = {.schema = {name.schema, true}, .table = {name.table, true}};
    FOR_EACH (keyless, source->datasets.keyless) {
        if (pattern_matches(&exact, *keyless))
            return true;
    }
    return model_publishes(model, source, &exact);
}

bool unchecked_is_refusal(const Model *model, const Stream *stream, const Wire__Problem *problem,
                          Arena *arena, TableName *name) {
    if (!table_name_read(arena, problem->table, name))
        return false;
    name->source = stream->source->name;
    return !is_offered(model, stream->source, *name);
}

TextList unchecked_list(const Model *model, const Agent *target, Arena *arena) {
    TextList names = {0};
    FOR_EACH (source, model->agents) {
        FOR_EACH (keyless, source->datasets.keyless) {
            TableName name = {source->name, keyless->schema, keyless->table};
            if (source->role == ROLE_SOURCE && grant_has_table(target->grant, name))
                VECTOR_ADD(arena, names, table_name_text(arena, name));
        }
    }
    FOR_EACH (stream, model->streams) {
        for (size_t i = 0; i < stream->problems.count; i++) {
            TableName name = {0};
            if (unchecked_is_refusal(model, stream, stream->problems.items[i], arena, &name) &&
                grant_has_table(target->grant, name))
                VECTOR_ADD(arena, names, table_name_text(arena, name));
        }
    }
    return names;
}
