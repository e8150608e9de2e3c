#include "agent-hub/model/inquiries.h"

#include "agent-hub/model/problems.h"

#include <stdlib.h>

void inquiries_free(Inquiries *inquiries) {
    while (inquiries->all.count > 0)
        inquiries_drop(inquiries, inquiries->all.items[0]);
    arena_free(&inquiries->arena);
}

Inquiry *inquiries_find(const Inquiries *inquiries, uint64_t id) {
    FOR_EACH (inquiry, inquiries->all) {
        if (inquiry->id == id)
            return inquiry;
    }
    return NULL;
}

Inquiry *inquiries_of_task(const Inquiries *inquiries, uint64_t task) {
    FOR_EACH (inquiry, inquiries->all) {
        if (inquiry->task == task)
            return inquiry;
    }
    return NULL;
}

Inquiry *inquiries_add(Inquiries *inquiries, Inquiry inquiry) {
    Inquiry *added = memory_new(sizeof *added);
    *added = inquiry;
    VECTOR_ADD(&inquiries->arena, inquiries->all, added);
    return added;
}

void inquiries_drop(Inquiries *inquiries, Inquiry *inquiry) {
    for (size_t i = 0; i < inquiries->all.count; i++) {
        if (inquiries->all.items[i] != inquiry)
            continue;
        VECTOR_REMOVE(inquiries->all, i);
        arena_free(&inquiry->arena);
        free(inquiry);
        return;
    }
}

bool inquiry_is_open_at(const Inquiry *inquiry, uint64_t stream) {
    return !inquiry->ended && inquiry->stream == stream;
}

void inquiry_ask(Inquiry *inquiry, const Wire__Question *question) {
    arena_free(&inquiry->arena);
    inquiry->question = wire_copy(&inquiry->arena, &question->base);
    inquiry->answer = NULL;
}

void inquiry_answer(Inquiry *inquiry, const Wire__Answer *answer) {
    inquiry->answer = wire_copy(&inquiry->arena, &answer->base);
    inquiry->answered = answer->number;
    inquiry->ended = answer->problem != NULL;
}

void inquiry_fail(Inquiry *inquiry, Error *error) {
    inquiry->answer = wire_new(&inquiry->arena, &wire__answer__descriptor);
    inquiry->answer->problem = problem_of(&inquiry->arena, error);
    inquiry->ended = true;
}
