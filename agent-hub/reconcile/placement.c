#include "agent-hub/reconcile/placement.h"

// Sets *barred if the source publishes the table, but not to this target.
static Error *find_in_stream(const Stream *stream, Arena *arena, Placement *placement,
                             bool *barred) {
    const Follower *follower = stream_follower(stream, placement->target->id);
    FOR_EACH (table, stream->catalog.order) {
        TableName name = stream_table_name(stream, table);
        if (!stream_publishes(stream, table) || !pattern_matches(&placement->pattern, name))
            continue;
        if (!follower_may_take(follower, table)) {
            *barred = placement->source != NULL;
            continue;
        }
        if (placement->table)
            return error_hint(error_new(ERROR_USAGE,
                                        "%s matches several tables, and a dataset is for one",
                                        placement->pattern.text),
                              "name one, such as %s", table_name_text(arena, name));
        placement->follower = follower;
        placement->table = table;
    }
    return NULL;
}

// Returns false if the pattern is not the whole name of a table.
static bool name_streamless(const Model *model, const Placement *placement, TableName *name) {
    const Pattern *pattern = &placement->pattern;
    FOR_EACH (source, model->agents) {
        FOR_EACH (keyless, source->datasets.keyless) {
            *name = (TableName){source->name, keyless->schema, keyless->table};
            if (source->role == ROLE_SOURCE &&
                (!placement->source || source == placement->source) &&
                pattern_matches(pattern, *name) && grant_has_table(placement->target->grant, *name))
                return true;
        }
    }
    *name = (TableName){placement->source ? placement->source->name : NULL, pattern->schema.text,
                        pattern->table.text};
    if (name_part_is_wild(pattern->schema) || name_part_is_wild(pattern->table))
        return false;
    return placement->source ? name_part_matches(pattern->source, name->source) &&
                                   grant_has_table(placement->target->grant, *name)
                             : !pattern->source.text;
}

Error *placement_find(const Model *model, Arena *arena, Placement *placement) {
    bool barred = false;
    FOR_EACH (stream, model->streams) {
        if (!placement->source || stream->source == placement->source)
            TRY(find_in_stream(stream, arena, placement, &barred));
    }
    if (placement->table)
        placement->name = stream_table_name(placement->follower->stream, placement->table);
    placement->found =
        placement->table || (!barred && name_streamless(model, placement, &placement->name));
    return NULL;
}
