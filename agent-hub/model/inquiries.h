// The inquiries that the hub relays. Each holds one question and one answer, in memory alone, and
// names what it belongs to by id, so that it needs no care when the model changes.
#pragma once

#include "agent-hub/model/vector.h"
#include "common/wire.h"

typedef struct {
    uint64_t id;
    uint64_t task;
    uint32_t item;
    uint64_t source;
    uint64_t stream;    // through which it reaches the source
    uint64_t scope;     // a digest of what it was allowed to see when it began
    int64_t touched_at; // by its target, by the steady clock
    bool ended;         // by a problem, which `answer` keeps for the target

    Arena arena;              // of the next two
    Wire__Question *question; // the latest
    Wire__Answer *answer;     // to it, or NULL
    uint32_t answered;        // the number of the last question that got one
    uint64_t rows;            // Answer.rows, while it is pending
} Inquiry;

// Zeroed, it is empty.
typedef struct {
    Arena arena;
    VECTOR(Inquiry *) all;
} Inquiries;

void inquiries_free(Inquiries *inquiries);
// These two return NULL if there is none.
Inquiry *inquiries_find(const Inquiries *inquiries, uint64_t id);
Inquiry *inquiries_of_task(const Inquiries *inquiries, uint64_t task);
Inquiry *inquiries_add(Inquiries *inquiries, Inquiry inquiry);
// Lets NULL through.
void inquiries_drop(Inquiries *inquiries, Inquiry *inquiry);

bool inquiry_is_open_at(const Inquiry *inquiry, uint64_t stream);
// These two copy the message.
void inquiry_ask(Inquiry *inquiry, const Wire__Question *question);
void inquiry_answer(Inquiry *inquiry, const Wire__Answer *answer);
// Ends it, with the error as its answer. Frees the error.
void inquiry_fail(Inquiry *inquiry, Error *error);
