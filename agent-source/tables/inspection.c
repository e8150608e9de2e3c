#include "agent-source/tables/inspection.h"

#include "agent-source/absence.h"
#include "agent-source/derived/definition.h"
#include "agent-source/options.h"
#include "agent-source/tables/roster.h"
#include "agent-source/tables/scope.h"
#include "common/dataset.h"

void inspection_free(Inspection *inspection) {
    for (size_t i = 0; i < inspection->findings.count; i++)
        error_free(inspection->findings.items[i].refusal);
    error_free(inspection->faults);
    arena_free(&inspection->arena);
}

static Error *check_sections(const Config *config, Arena *arena, Listing all) {
    TableName *names = ARENA_NEW(arena, TableName, all.count);
    for (size_t i = 0; i < all.count; i++)
        names[i] = all.items[i].name;
    Error *errors = absence_check(config, names, all.count);
    TextList groups = options_groups(config, arena);
    return error_also(errors, config_check_groups(config, groups.items, groups.count));
}

// A derived table that lacks an input waits for it, so only a report takes that for a fault.
static bool is_held_up(const Finding *finding) {
    const Listed *listed = &finding->listed;
    for (size_t i = 1; listed->inputs && i <= listed->derivation->watches.count; i++) {
        if (!(finding - i)->shape)
            return true;
    }
    return listed->watch && !finding->outline;
}

static Error *describe_all(Inspection *inspection, Listing all) {
    const Config *config = inspection->config;
    Arena *arena = &inspection->arena;
    Listing taken = roster_choose(config, NULL, arena, all);
    for (size_t i = 0; i < taken.count; i++) {
        const Listed *listed = &taken.items[i];
        TableName name = listed->derivation ? listed->derivation->name : listed->name;
        Finding finding = {*listed, .group = options_group_of(config, arena, name), .missing = ""};
        if (listed->oid)
            TRY(inspection->inspector->describe(inspection, &finding));
        if (listed->watch && !finding.outline && inspection->reports)
            inspection->faults =
                error_also(inspection->faults, derivation_lacks_input(config, listed, all));
        if (finding.outline || listed->derivation)
            VECTOR_ADD(arena, inspection->findings, finding);
    }
    return NULL;
}

// A derived table that cannot be described yet checks its own exclude_columns later. It cannot do
// that for one that it may share, which therefore must have been seen to fit some other table.
static Error *check_unseen_result(const Config *config, const Finding *finding,
                                  const Outline *const *outlines, size_t count) {
    const Derivation *derivation = finding->listed.derivation;
    if (!finding->listed.inputs || finding->outline ||
        config_for_derived(config, derivation->name, "exclude_columns"))
        return NULL;
    const Setting *excluded = config_for_table(config, derivation->name, "exclude_columns");
    bool fits = !excluded;
    for (size_t i = 0; !fits && i < count; i++)
        fits = config_for_table(config, outlines[i]->name, "exclude_columns") == excluded;
    if (fits)
        return NULL;
    return absence_mark_risky(error_hint(
        error_new(
            ERROR_OPERATOR,
            "nothing is published until exclude_columns can be held against the columns of %s",
            derivation->text),
        "--check says what that table lacks; or move the option into its [derived] section"));
}

// Notes the config's faults in the inspection, and goes on.
static Error *examine(Inspection *inspection, Listing all) {
    const Config *config = inspection->config;
    Arena *arena = &inspection->arena;
    inspection->faults = check_sections(config, arena, all);
    TRY(describe_all(inspection, all));
    VECTOR(const Outline *) outlines = {0};
    for (size_t i = 0; i < inspection->findings.count; i++) {
        Finding *finding = &inspection->findings.items[i];
        if (!is_held_up(finding))
            TRY(inspection->inspector->plan(inspection, finding));
        if (finding->outline && !finding->listed.watch)
            VECTOR_ADD(arena, outlines, finding->outline);
        if (!finding->refusal || finding->refusal->class == ERROR_OPERATOR)
            continue;
        if (finding->refusal->class != ERROR_USAGE)
            return error_copy(finding->refusal);
        inspection->faults = error_also(inspection->faults, error_copy(finding->refusal));
    }
    Error *misnamed = selection_check_names(config, outlines.items, outlines.count);
    inspection->faults = error_also(inspection->faults, misnamed);
    for (size_t i = 0; !inspection->reports && i < inspection->findings.count; i++)
        inspection->faults = error_also(inspection->faults,
                                        check_unseen_result(config, &inspection->findings.items[i],
                                                            outlines.items, outlines.count));
    return NULL;
}

// Takes them over.
static Error *with_faults(Inspection *inspection, Error *error) {
    error = error_also(inspection->faults, error);
    inspection->faults = NULL;
    return error;
}

Error *inspection_run(Inspection *inspection, Listing all) {
    Error *error = examine(inspection, all);
    if (error && absence_of(inspection->faults) != ABSENCE_NONE)
        return error;
    if (inspection->fed && !inspection->reports)
        absence_excuse(inspection->faults);
    return error || !inspection->reports ? with_faults(inspection, error) : NULL;
}

static void report_table(const Finding *finding, Buffer *report) {
    const Selection *selection = finding->selection;
    const Outline *outline = finding->outline;
    SCOPED_BUFFER(key);
    for (size_t i = 0; i < selection->key.count; i++) {
        buffer_separate(&key, ", ");
        buffer_add_text(&key, outline->columns.items[selection->key.items[i]].name);
    }
    const Derivation *derivation = finding->listed.derivation;
    if (finding->listed.watch)
        buffer_format(report, "watch %s(%s) for %s", outline->text, buffer_text(&key),
                      derivation->text);
    else
        buffer_format(report, "%s %s: group %s, key (%s)%s, %zu of %zu columns",
                      derivation ? "derived table" : "table", outline->text, finding->group,
                      buffer_text(&key),
                      selection->path == NO_INDEX && !derivation ? " without an index" : "",
                      selection->columns.count, outline->columns.count);
    if (selection->filter)
        buffer_format(report, ", where %s", selection->filter);
    if (selection->route)
        buffer_format(report, ", routed by %s", selection->route);
    if (finding->listed.inputs)
        buffer_add_text(report, "; its watches cover all that it reads\n");
    else
        buffer_format(report, "; %s\n",
                      finding->missing[0] ? "a start adds triggers" : "it has its triggers");
}

static Error *report_dataset(Inspection *inspection, const Wire__Dataset *dataset, Buffer *report) {
    Finding fitted = {0};
    for (size_t i = 0; dataset->table[0] && i < inspection->findings.count; i++) {
        const Finding *finding = &inspection->findings.items[i];
        if (finding->shape && !finding->listed.watch &&
            scope_names(dataset->table, finding->outline->name))
            fitted = *finding;
    }
    DatasetOrder order = scope_order(&inspection->arena, inspection->config, dataset,
                                     fitted.selection, fitted.shape);
    TRY(inspection->inspector->check_dataset(inspection, &order));
    buffer_format(report, "dataset %s: its query %s%s\n", dataset->name,
                  fitted.outline ? "fits " : "is sound",
                  fitted.outline ? fitted.outline->text : "");
    return NULL;
}

Error *inspection_report(Inspection *inspection, const char *place, Buffer *report) {
    buffer_format(report, "database: %s, %s\n", place,
                  inspection->installed ? "where capture is installed"
                                        : "where a start installs capture in the schema rowcast");
    size_t refused = 0;
    for (size_t i = 0; i < inspection->findings.count; i++) {
        const Finding *finding = &inspection->findings.items[i];
        if (!finding->refusal && finding->shape)
            report_table(finding, report);
        if (!finding->refusal || finding->refusal->class == ERROR_USAGE)
            continue;
        refused++;
        buffer_format(report, "%s\n", finding->refusal->message);
        if (finding->refusal->hint)
            buffer_format(report, "  hint: %s\n", finding->refusal->hint);
    }
    Datasets datasets = {0};
    Error *errors =
        with_faults(inspection, datasets_read(inspection->config, &inspection->arena, &datasets));
    for (size_t i = 0; i < datasets.count; i++)
        errors = error_also(errors, report_dataset(inspection, datasets.items[i], report));
    errors = error_also(errors, inspection->inspector->check_access(inspection));
    if (refused == 0)
        return errors;
    return error_also(errors,
                      error_new(ERROR_OPERATOR, "a start would refuse %zu of the %zu tables",
                                refused, inspection->findings.count));
}

void inspection_add_missing(const Inspection *inspection, Buffer *sql) {
    for (size_t i = 0; i < inspection->findings.count; i++) {
        if (!inspection->findings.items[i].refusal)
            buffer_add_text(sql, inspection->findings.items[i].missing);
    }
}
