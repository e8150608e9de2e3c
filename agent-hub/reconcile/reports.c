// Takes a target's progress and results.
#include "agent-hub/reconcile/evidence.h"
#include "agent-hub/reconcile/services.h"
#include "common/clock.h"

#include <stdio.h>

#define LARGEST_FINDING (256 * KIB)
#define PAGE_DIFFERENCES 1000

static Error *check_finding(Wire__Finding *finding) {
    while (finding->n_samples > 0 && wire__finding__get_packed_size(finding) > LARGEST_FINDING)
        finding->n_samples /= 2;
    if (wire__finding__get_packed_size(finding) > LARGEST_FINDING ||
        finding->key_columns > finding->n_columns || finding->n_column_counts > finding->n_columns)
        return error_new(ERROR_BUG, "the hub refuses a malformed finding");
    return NULL;
}

static Error *check_report(const Saved__Outcome *outcome, const Wire__Report *report) {
    if (report->finding)
        TRY(check_finding(report->finding));
    if (report->final && !outcome->evidence && !report->finding && !report->repair &&
        !report->problem)
        return error_new(ERROR_BUG, "a final report needs a finding, a repair or a problem");
    bool same = outcome->attempt == report->attempt;
    if (report->n_differences > 0 && (same || !outcome->evidence) &&
        report->first_difference > (same ? outcome->listed : 0))
        return error_new(ERROR_RETRY, "the hub lacks the differences before these");
    return NULL;
}

// The list belongs to the finding that is kept, so a later attempt does not replace it.
static void take_differences(Store *store, Assignment *assignment, const Wire__Report *report) {
    Saved__Outcome *outcome = &assignment->outcomes[report->item];
    if (!assignment->job->saved->order->lists_keys || (!report->finding && !report->n_differences))
        return;
    if (outcome->attempt != report->attempt) {
        if (outcome->evidence)
            return;
        store_drop_differences(store, outcome);
        outcome->attempt = report->attempt;
        outcome->listed = 0;
    }
    for (size_t i = 0; i < report->n_differences; i++)
        report->differences[i]->right_row.len = report->differences[i]->target_row.len = 0;
    uint64_t end = report->n_differences ? report->first_difference + report->n_differences : 0;
    while (outcome->listed < end) {
        Saved__Differences page = SAVED__DIFFERENCES__INIT;
        page.first = outcome->listed;
        page.differences = report->differences + (page.first - report->first_difference);
        page.n_differences = MIN(end - page.first, PAGE_DIFFERENCES);
        store_put_differences(store, outcome, &page);
        outcome->listed += page.n_differences;
    }
    assignment_save(assignment, report->item, store);
}

static void take_progress(Hub *hub, Assignment *assignment, const Wire__Report *report) {
    assignment->item = report->item;
    (void)snprintf(assignment->stage, LONGEST_STAGE, "%s", report->stage);
    assignment->rows = report->rows;
    assignment->estimated_rows = report->estimated_rows;
    problems_set(&assignment->problems, &report->problem, report->problem != NULL);
    Inquiry *inquiry = inquiries_of_task(&hub->inquiries, report->task);
    if (inquiry && inquiry->item == report->item)
        inquiry->touched_at = clock_steady();
}

static Error *take_news(Hub *hub, Assignment *assignment, const Wire__Report *report) {
    const Saved__Outcome *outcome = &assignment->outcomes[report->item];
    TRY(check_report(outcome, report));
    if (hub->overfull &&
        (report->n_differences > 0 || (report->finding && assignment->job->saved->proposer)))
        return hub_overfull_error();
    SCOPED_ARENA(arena);
    Saved__Evidence *evidence = NULL;
    if (report->final || (report->finding && !outcome->evidence))
        TRY(evidence_of(hub, assignment, report->item, &arena, &evidence));
    take_progress(hub, assignment, report);
    take_differences(hub->store, assignment, report);
    if (!evidence)
        return NULL;
    if (!outcome->evidence)
        evidence->finding = report->finding;
    if (report->final) {
        evidence->repair = report->repair;
        evidence->problem =
            report->problem ? problem_copy(&arena, report->problem) : evidence->problem;
    }
    evidence_save(hub, assignment, report->item, evidence);
    if (report->final)
        assignment_end_item(assignment, report->item,
                            evidence->problem ? SAVED__OUTCOME__STATE__FAILED
                                              : SAVED__OUTCOME__STATE__DONE,
                            evidence->problem, hub->store);
    hub->edition += !task_is_open(assignment->task);
    return NULL;
}

static Error *take_report(Hub *hub, Call *call) {
    const Wire__Report *report = call->request->report;
    Assignment *assignment = model_assignment(&hub->model, report->task);
    bool known = assignment && assignment->task->target == call->agent->id &&
                 report->item < assignment->task->n_items;
    bool open = known && assignment_has_open(assignment, report->item);
    // A final report may be repeated, or cross the hub's own ending of the item.
    if (!known || (!assignment_is_running(assignment) && (open || !report->final)))
        return error_new(ERROR_OPERATOR, "the task is over");
    if (open)
        TRY(take_news(hub, assignment, report));
    call_reply_done(call);
    return NULL;
}

const Service REPORT_SERVICE = {.take = take_report};
