#include "agent-source/sqlserver/derived.h"

#include "agent-source/derived/selection.h"
#include "agent-source/sqlserver/result.h"
#include "agent-source/sqlserver/select.h"

#include <string.h>
#include <xxhash.h>

// Takes the error over. One that is no fault of the config stays as it is.
static Error *blame(const Config *config, const Setting *setting, Error *error) {
    return error && error->class == ERROR_USAGE ? config_blame(config, setting, error) : error;
}

static const char *meaning_of(Arena *arena, const MsReads *reads) {
    SCOPED_BUFFER(texts);
    for (size_t i = 0; i < reads->texts.count; i++)
        buffer_format(&texts, "%s\n", reads->texts.items[i]);
    return arena_text(arena, texts.data);
}

// The tables' fingerprints are read first, so that a change in between makes the description look
// out of date.
static Error *describe(Ms *ms, Arena *arena, const Derivation *derivation, MsTable *table,
                       MsRelation **relation) {
    MsQuery query;
    MsReads *reads = ARENA_NEW(arena, MsReads, 1);
    TRY(ms_query_split(arena, derivation->query->text, &query));
    TRY(ms_reads_find(ms, arena, derivation->query->text, reads));
    MsFingerprint *fingerprints = ARENA_NEW(arena, MsFingerprint, reads->tables.count);
    TRY(ms_relation_fingerprints(ms, reads->tables, fingerprints));
    *table = (MsTable){.schema = arena_text(arena, derivation->name.schema),
                       .name = arena_text(arena, derivation->name.table)};
    TRY(ms_result_describe(ms, arena, query, table));
    MsRelation *result = *relation = ms_result_relation(arena, query, table);
    const char *meaning = meaning_of(arena, reads);
    result->reads = reads;
    result->fingerprint = XXH3_64bits(meaning, strlen(meaning));
    for (size_t i = 0; i < reads->tables.count; i++) {
        result->fingerprint += fingerprints[i].whole;
        VECTOR_ADD(arena, result->layouts,
                   (MsLayout){reads->tables.items[i], fingerprints[i].layout});
    }
    return NULL;
}

// Fails if the key cannot be compared or sorted, for instance.
static Error *try_reading(Ms *ms, const MsPlan *plan) {
    SCOPED_ARENA(arena);
    MsSelect select = {plan, .keys_only = true, .condition = "1 = 0"};
    return ms_query_blame(
        ms_run(ms, ms_select_stretch(&arena, select, (MsStretch){0}), MS_NO_PARAMS));
}

Error *ms_derived_plan(Ms *ms, const Config *config, const char *group, Arena *arena,
                       const Listed *derived, const Facts *before, Facts *after, MsPlan *plan) {
    const Setting *query = derived->derivation->query;
    MsTable *table = ARENA_NEW(arena, MsTable, 1);
    MsRelation *relation = NULL;
    *plan = (MsPlan){0};
    Error *error = describe(ms, arena, derived->derivation, table, &relation);
    if (error)
        return blame(config, query, error);
    *plan = (MsPlan){relation, .fallible = true};
    TRY(selection_make_derived(config, arena, derived, meaning_of(arena, relation->reads),
                               &relation->outline, before, after, &plan->selection));
    for (size_t i = 0; i < table->columns.count; i++)
        table->columns.items[i].id = relation->outline.columns.items[i].number;
    TRY(derivation_check_covered(config, derived, relation->reads->tables));
    TRY(ms_plan_complete(config, group, arena, after, plan));
    return blame(config, query, try_reading(ms, plan));
}

static Error *describe_watch(Ms *ms, Arena *arena, const Watch *watch, MsInput *input,
                             TextList *names) {
    MsFields fields;
    TRY(ms_query_split(arena, watch->setting->text, &input->query));
    TRY(ms_query_blame(ms_run(ms, ms_input_try(arena, input), MS_NO_PARAMS)));
    TRY(ms_query_blame(ms_describe(ms, arena, ms_input_describe(arena, input), &fields)));
    for (size_t i = 0; i < fields.count; i++)
        VECTOR_ADD(arena, *names, fields.items[i].name);
    return NULL;
}

Error *ms_derived_plan_input(Ms *ms, const Config *config, Arena *arena, const Watch *watch,
                             MsInput *input) {
    TextList key = {0};
    TextList given = {0};
    for (size_t i = 0; i < input->result->selection.key.count; i++)
        VECTOR_ADD(arena, key,
                   ms_plan_column(input->result, input->result->selection.key.items[i])->name);
    TRY(blame(config, watch->setting, describe_watch(ms, arena, watch, input, &given)));
    input->width = given.count;
    input->places = ARENA_NEW(arena, size_t, key.count);
    TRY(derivation_match_key(config, watch, key, given, input->places));
    Error *error = ms_run(ms, ms_input_select(arena, input, NULL, 0), MS_NO_PARAMS);
    return blame(config, watch->setting, ms_query_blame(error));
}

Error *ms_derived_expand(Ms *ms, const MsInput *input, const Span *changed, size_t count,
                         KeyReader *reader, void *context) {
    Error *error = NULL;
    for (size_t i = 0; !error && i < count; i += MS_KEYS_A_STATEMENT) {
        SCOPED_ARENA(arena);
        const char *sql =
            ms_input_select(&arena, input, changed + i, MIN(count - i, MS_KEYS_A_STATEMENT));
        error = ms_query_read(ms, sql, reader, context);
    }
    return error_context(error, "its watch of %s fails", input->plan->relation->outline.text);
}
