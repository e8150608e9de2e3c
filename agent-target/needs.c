#include "agent-target/needs.h"

#include <stdlib.h>

// Row `number` needs row `needed`.
typedef struct {
    uint32_t needed;
    uint32_t number;
    uint16_t reason;
} Need;

struct NeedGraph {
    Arena *arena;
    Needs *needs;
    size_t count;
    Buffer all; // of Need
};

static uint16_t current_reason(const NeedGraph *graph) {
    return (uint16_t)MIN(graph->needs->reasons.count - 1, UINT16_MAX);
}

// Returns false if the row was hopeless already.
static bool give_up(Needs *needs, uint32_t number, uint16_t reason) {
    if (needs->hopeless[number])
        return false;
    needs->hopeless[number] = true;
    needs->reason_of[number] = reason;
    needs->hopeless_count++;
    return true;
}

void needs_explain(NeedGraph *graph, Reason reason) {
    reason.text = arena_text(graph->arena, reason.text);
    VECTOR_ADD(graph->arena, graph->needs->reasons, reason);
}

void needs_add(NeedGraph *graph, uint32_t number, uint32_t needs) {
    if (number >= graph->count)
        return;
    Need need = {needs, number, current_reason(graph)};
    if (needs >= graph->count) {
        give_up(graph->needs, number, need.reason);
        return;
    }
    if (!graph->needs->reason_of[number])
        graph->needs->reason_of[number] = need.reason;
    buffer_add(&graph->all, &need, sizeof need);
}

static int compare_needed(const void *a, const void *b) {
    uint32_t first = ((const Need *)a)->needed;
    uint32_t second = ((const Need *)b)->needed;
    return (first > second) - (first < second);
}

// The place of the first need for that row, or of the next higher one.
static size_t find_first(const Need *all, size_t count, uint32_t needed) {
    size_t low = 0;
    for (size_t high = count; low < high;) {
        size_t middle = low + (high - low) / 2;
        if (all[middle].needed < needed)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static void spread_hopelessness(Needs *needs, Need *all, size_t count) {
    qsort(all, count, sizeof *all, compare_needed);
    SCOPED_ARENA(arena);
    VECTOR(uint32_t) news = {0}; // hopeless rows whose dependants are still to be given up
    for (size_t start = 0; start < count; start++) {
        if (needs->hopeless[all[start].needed] &&
            give_up(needs, all[start].number, all[start].reason))
            VECTOR_ADD(&arena, news, all[start].number);
        while (news.count > 0) {
            uint32_t row = news.items[--news.count];
            for (size_t i = find_first(all, count, row); i < count && all[i].needed == row; i++) {
                if (give_up(needs, all[i].number, all[i].reason))
                    VECTOR_ADD(&arena, news, all[i].number);
            }
        }
    }
}

Error *needs_find(Stream *stream, size_t count, Arena *arena, Needs *needs) {
    *needs = (Needs){.hopeless = ARENA_NEW(arena, bool, count),
                     .reason_of = ARENA_NEW(arena, uint16_t, count)};
    VECTOR_ADD(arena, needs->reasons, (Reason){0});
    NeedGraph graph = {arena, needs, .count = count};
    Error *error = stream->driver->knots->find_needs(stream->destination, &graph);
    if (!error && graph.all.size > 0)
        spread_hopelessness(needs, (Need *)graph.all.data, graph.all.size / sizeof(Need));
    buffer_free(&graph.all);
    return error;
}

Reason needs_reason(const Needs *needs, size_t number) {
    return needs->reasons.items[needs->reason_of[number]];
}
