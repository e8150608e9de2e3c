#include "agent-target/reconcile/inquiry.h"

#include "agent-target/reconcile/errand.h"
#include "common/chunk.h"
#include "common/clock.h"
#include "common/random.h"

#include <stdlib.h>

// A link that drops is no reason to read the table again, as long as the hub knows the inquiry.
#define MOST_REPEATS 3
#define REPEAT_DELAY (50 * MILLISECOND)
#define END_PATIENCE (200 * MILLISECOND)

struct Inquiry {
    Attempt *attempt;
    Link *link;
    ChunkCodec *codec;
    Wire__Ask ask;
    Wire__Question question;
    Arena arena; // of the question's body
};

Inquiry *inquiry_new(Attempt *attempt) {
    Inquiry *inquiry = memory_new(sizeof *inquiry);
    *inquiry = (Inquiry){attempt, attempt->errand->link, chunk_codec_new(), WIRE__ASK__INIT,
                         .question = WIRE__QUESTION__INIT};
    inquiry->ask.task = attempt->assignment->task;
    inquiry->ask.item = attempt->item->number;
    inquiry->ask.inquiry = random_id();
    inquiry->ask.question = &inquiry->question;
    return inquiry;
}

uint64_t inquiry_id(const Inquiry *inquiry) {
    return inquiry->ask.inquiry;
}

static Error *send_question(Inquiry *inquiry) {
    Wire__Request request = WIRE__REQUEST__INIT;
    request.body_case = WIRE__REQUEST__BODY_ASK;
    request.ask = &inquiry->ask;
    return link_send(inquiry->link, &request);
}

Error *inquiry_ask(Inquiry *inquiry, const ProtobufCMessage *body) {
    Wire__Question *question = &inquiry->question;
    for (size_t i = 0; i < wire__question__descriptor.n_fields; i++) {
        const ProtobufCFieldDescriptor *field = &wire__question__descriptor.fields[i];
        if (field->descriptor == body->descriptor)
            question->body_case = (Wire__Question__BodyCase)field->id;
    }
    arena_free(&inquiry->arena);
    question->end = wire_copy(&inquiry->arena, body); // the bodies share one pointer
    question->number++;
    question->max_bytes = (uint32_t)link_portion(inquiry->link);
    return send_question(inquiry);
}

void inquiry_end(Inquiry **inquiry) {
    Inquiry *ended = *inquiry;
    if (!ended)
        return;
    // If this is lost, the task's next inquiry or the item's end does the same.
    SCOPED_ARENA(arena);
    Wire__Reply *reply = NULL;
    Error *error = inquiry_ask(ended, wire_new(&arena, &wire__question__end__descriptor));
    if (!error)
        error = link_receive(ended->link, END_PATIENCE, WIRE__REPLY__BODY_ANSWER, &arena, &reply);
    error_free(error);
    chunk_codec_free(ended->codec);
    arena_free(&ended->arena);
    free(ended);
    *inquiry = NULL;
}

static Error *receive(Inquiry *inquiry, Arena *arena, Wire__Answer **answer) {
    for (int repeats = 0;; repeats++) {
        Wire__Reply *reply = NULL;
        Error *error =
            link_receive(inquiry->link, INT64_MAX, WIRE__REPLY__BODY_ANSWER, arena, &reply);
        if (!error) {
            *answer = reply->answer;
            return (*answer)->problem ? wire_error((*answer)->problem) : NULL;
        }
        if (error->class != ERROR_RETRY || repeats == MOST_REPEATS)
            return error;
        error_free(error);
        stop_sleep(REPEAT_DELAY << repeats);
        TRY(send_question(inquiry));
    }
}

static Error *show_pending(Inquiry *inquiry, const char *stage, const Wire__Answer *answer) {
    SCOPED_ARENA(arena);
    if (answer->waiting_for[0])
        stage = arena_format(&arena, "waiting for %s", answer->waiting_for);
    return stage ? attempt_progress(inquiry->attempt, stage, answer->rows, 0)
                 : errand_check(inquiry->attempt->errand);
}

Error *inquiry_await(Inquiry *inquiry, const char *stage, Arena *arena, Wire__Answer **answer) {
    for (;;) {
        TRY(receive(inquiry, arena, answer));
        if (!(*answer)->pending)
            return NULL;
        TRY(show_pending(inquiry, stage, *answer));
        TRY(send_question(inquiry));
    }
}

static Error *read_chunk(Inquiry *inquiry, const Wire__Chunk *chunk, TextReader *reader,
                         void *context) {
    SCOPED_ARENA(arena);
    Span text;
    TRY(chunk_open(inquiry->codec, &arena, chunk, &text));
    return reader(context, chunk->kind, text);
}

Error *inquiry_read(Inquiry *inquiry, const char *stage, TextReader *reader, void *context) {
    for (bool more = true; more;) {
        SCOPED_ARENA(arena);
        Wire__Answer *answer = NULL;
        TRY(inquiry_await(inquiry, stage, &arena, &answer));
        more = answer->more;
        if (more)
            TRY(inquiry_ask(inquiry, wire_new(&arena, &wire__question__more__descriptor)));
        for (size_t i = 0; i < answer->n_chunks; i++)
            TRY(read_chunk(inquiry, answer->chunks[i], reader, context));
    }
    return NULL;
}
