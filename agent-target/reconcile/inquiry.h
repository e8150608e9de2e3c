// The target's end of an inquiry (proto/inquiry.proto). Asking and waiting are two calls, so that
// both ends can work at the same time.
#pragma once

#include "agent-target/reconcile/attempt.h"

typedef struct Inquiry Inquiry;

// Takes the row text of one chunk.
typedef Error *TextReader(void *context, Wire__Chunk__Kind kind, Span text);

Inquiry *inquiry_new(Attempt *attempt);
// Lets the source free what it holds, and clears the pointer, which may be NULL.
void inquiry_end(Inquiry **inquiry);
uint64_t inquiry_id(const Inquiry *inquiry);

// `body` is one of the messages inside Question. It is copied.
MUST_CHECK Error *inquiry_ask(Inquiry *inquiry, const ProtobufCMessage *body);
// Waits for the answer. With a stage, it shows the source's progress meanwhile.
MUST_CHECK Error *inquiry_await(Inquiry *inquiry, const char *stage, Arena *arena,
                                Wire__Answer **answer);
// Hands over every page of the answer.
MUST_CHECK Error *inquiry_read(Inquiry *inquiry, const char *stage, TextReader *reader,
                               void *context);
