#include "common/sqlserver/dataset.h"

#include "common/sqlserver/dataset.sql.h"
#include "common/sqlserver/range.h"
#include "common/sqlserver/snapshot.h"
#include "common/sqlserver/sql.h"
#include "common/sqlserver/values.h"

static const char *name_list(Arena *arena, const char *const *names, size_t count) {
    SCOPED_BUFFER(list);
    for (size_t i = 0; i < count; i++) {
        buffer_separate(&list, ", ");
        tsql_add_name(&list, names[i]);
    }
    return arena_text(arena, buffer_text(&list));
}

static const char *outputs_of(Arena *arena, const DatasetOrder *order, const DatasetMatch *match,
                              const MsType *types) {
    SCOPED_BUFFER(outputs);
    for (size_t i = 0; i < match->chosen.count + (order->route != NULL); i++) {
        bool route = i == match->chosen.count;
        const char *name = route ? order->route : match->chosen.items[i];
        const char *value = route && match->operation ? "rowcast_route" : tsql_name(arena, name);
        buffer_separate(&outputs, ", ");
        buffer_add_text(&outputs, ms_output_sql(arena, types[dataset_field(match, name)], value));
    }
    return arena_text(arena, buffer_text(&outputs));
}

Error *ms_dataset_select(Arena *arena, const DatasetOrder *order, const DatasetMatch *match,
                         const MsType *types, bool trial, const char **select) {
    MsQuery query;
    const char *range = "1 = 1";
    TRY(ms_query_split(arena, order->query, &query));
    if (match->ranged < match->names.count)
        TRY(ms_range_condition(arena, order->range,
                               tsql_name(arena, match->names.items[match->ranged]),
                               types[match->ranged], &range));
    const char *top = trial ? "top (0)" : "";
    const char *outputs = outputs_of(arena, order, match, types);
    const char *names = name_list(arena, match->names.items, match->names.count);
    if (order->route && match->operation)
        *select = tsql_fill(
            arena, SQL_SELECT_ROUTED_LOG, "preamble", query.preamble, "top", top, "outputs",
            outputs, "query", query.body, "names", names, "range", range, "key",
            name_list(arena, match->chosen.items, match->shape->key_columns), "restricted",
            order->restricted ? "1" : "0", "route", tsql_name(arena, order->route), "operation",
            tsql_name(arena, match->operation), "time", tsql_name(arena, match->time), NULL);
    else
        *select = tsql_fill(arena, SQL_SELECT_DATASET, "preamble", query.preamble, "top", top,
                            "outputs", outputs, "query", query.body, "table",
                            order->wanted ? match->shape->name : "dataset", "names", names, "range",
                            range, "filter", match->filtered ? order->filter : "1 = 1", NULL);
    return NULL;
}

static Error *open_dataset(Ms *ms, Arena *arena, const DatasetOrder *order, MsDataset *opened) {
    MsQuery query;
    const char *trial = NULL;
    MsFields found;
    DatasetMatch match;
    TRY(ms_query_split(arena, order->query, &query));
    TRY(ms_query_describe(ms, arena, query, &found));
    MsType *types = ARENA_NEW(arena, MsType, found.count);
    DatasetField *fields = ARENA_NEW(arena, DatasetField, found.count);
    for (size_t i = 0; i < found.count; i++) {
        types[i] = found.items[i].type;
        fields[i] = (DatasetField){found.items[i].name, ms_wire_type(arena, types[i])};
    }
    TRY(dataset_match(arena, order, MS_ENGINE, fields, found.count, &match));
    *opened = (MsDataset){order->dataset, match.shape, match.filtered, NULL};
    TRY(ms_dataset_select(arena, order, &match, types, false, &opened->select));
    TRY(ms_dataset_select(arena, order, &match, types, true, &trial));
    return ms_query_blame(ms_run(ms, trial, MS_NO_PARAMS));
}

Error *ms_dataset_open(Ms *ms, Arena *arena, const DatasetOrder *order, MsDataset *opened) {
    return error_context(open_dataset(ms, arena, order, opened), "dataset %s",
                         order->dataset->name);
}

static Error *read_dataset(Ms *ms, const MsDataset *opened, MsLineReader *reader, void *context) {
    bool allowed = false;
    TRY(ms_snapshot_is_allowed(ms, &allowed));
    Error *error = allowed ? ms_snapshot_begin(ms) : NULL;
    if (!error)
        error = ms_query_read(ms, opened->select, reader, context);
    return error_first(error, ms_snapshot_end(ms));
}

Error *ms_dataset_read(Ms *ms, const MsDataset *opened, MsLineReader *reader, void *context) {
    Error *error = read_dataset(ms, opened, reader, context);
    if (error && error->class == ERROR_ROW)
        error->class = ERROR_OPERATOR;
    return error_context(error, "dataset %s", opened->dataset->name);
}
