#include "agent-hub/model/job.h"

#define PROBLEMS_KEPT 10 // in the task; the results have them all

Assignment *assignment_new(Job *job, Saved__Task *task) {
    Assignment *assignment = ARENA_NEW(&job->arena, Assignment, 1);
    assignment->job = job;
    assignment->task = task;
    assignment->outcomes = ARENA_NEW(&job->arena, Saved__Outcome, task->n_items);
    for (uint32_t i = 0; i < task->n_items; i++) {
        saved__outcome__init(&assignment->outcomes[i]);
        assignment->outcomes[i].task = task->id;
        assignment->outcomes[i].item = i;
    }
    return assignment;
}

void assignment_free(Assignment *assignment) {
    problems_free(&assignment->problems);
}

static void count(Assignment *assignment, Saved__Outcome__State state) {
    assignment->ended += state != SAVED__OUTCOME__STATE__OPEN;
    assignment->failed |= state == SAVED__OUTCOME__STATE__FAILED;
}

void assignment_load(Assignment *assignment, const Saved__Outcome *saved) {
    const Saved__Outcome *copy = wire_copy(&assignment->job->arena, &saved->base);
    assignment->outcomes[saved->item] = *copy;
    count(assignment, saved->state);
}

void assignment_save(const Assignment *assignment, uint32_t item, Store *store) {
    store_put_record(store, (RecordKey){RECORD_OUTCOME, assignment->task->id, item},
                     &assignment->outcomes[item].base);
}

bool assignment_is_running(const Assignment *assignment) {
    return assignment->task->state == SAVED__TASK__STATE__TAKEN;
}

bool assignment_has_open(const Assignment *assignment, uint32_t item) {
    return item < assignment->task->n_items &&
           assignment->outcomes[item].state == SAVED__OUTCOME__STATE__OPEN;
}

bool assignment_writes(const Assignment *assignment) {
    const Wire__Order *order = assignment->job->saved->order;
    return order->repairs && !order->dry_run;
}

Wire__Assignment *assignment_offer(const Assignment *assignment, Arena *arena) {
    const Saved__Job *job = assignment->job->saved;
    const Saved__Task *task = assignment->task;
    Wire__Assignment *offer = wire_new(arena, &wire__assignment__descriptor);
    offer->task = task->id;
    offer->job = job->id;
    offer->order = job->order;
    offer->source = task->source_name;
    offer->group = task->group;
    offer->dataset = task->dataset;
    offer->own_dataset = task->own_dataset;
    offer->items = ARENA_NEW(arena, Wire__Item *, task->n_items);
    for (uint32_t i = 0; i < task->n_items; i++) {
        if (!assignment_has_open(assignment, i))
            continue;
        Wire__Item *item = wire_new(arena, &wire__item__descriptor);
        item->number = i;
        item->table = task->items[i]->table;
        item->name = task->items[i]->name;
        item->keys = job->keys;
        offer->items[offer->n_items++] = item;
    }
    return offer;
}

static void add_problem(Assignment *assignment, uint32_t item, const Wire__Problem *problem) {
    Saved__Task *task = assignment->task;
    Arena *arena = &assignment->job->arena;
    Wire__Problem **problems = ARENA_NEW(arena, Wire__Problem *, task->n_problems + 1);
    for (size_t i = 0; i < task->n_problems; i++)
        problems[i] = task->problems[i];
    problems[task->n_problems] = problem_copy(arena, problem);
    problems[task->n_problems++]->table = task->items[item]->name;
    task->problems = problems;
}

void assignment_end_item(Assignment *assignment, uint32_t item, Saved__Outcome__State state,
                         const Wire__Problem *problem, Store *store) {
    Saved__Task *task = assignment->task;
    assignment->outcomes[item].state = state;
    assignment_save(assignment, item, store);
    count(assignment, state);
    assignment->stage[0] = assignment->waiting_for[0] = '\0';
    problems_free(&assignment->problems);
    if (state == SAVED__OUTCOME__STATE__FAILED && task->n_problems < PROBLEMS_KEPT) {
        add_problem(assignment, item, problem);
        job_save(assignment->job, store);
    }
    if (assignment->ended < task->n_items)
        return;
    Saved__Task__State end =
        assignment->failed ? SAVED__TASK__STATE__FAILED : SAVED__TASK__STATE__DONE;
    job_set_state(assignment->job, task,
                  state == SAVED__OUTCOME__STATE__CANCELLED ? SAVED__TASK__STATE__CANCELLED : end,
                  store);
}
