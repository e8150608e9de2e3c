// The protocol's constants, and helpers for its messages.
#pragma once

#include "common/buffer.h"
#include "common/error.h"
#include "common/memory.h"
#include "proto/link.pb-c.h"

#define WIRE_VERSION 1
#define WIRE_HOLD_MS 1000        // the longest that the hub keeps an agent's request waiting
#define WIRE_MAX_ROW (256 * MIB) // of row text; a longer row travels as UNREADABLE
#define WIRE_MAX_MESSAGE (288 * MIB)
#define WIRE_MAX_COLUMNS 1600
#define WIRE_MAX_SCHEDULE_DAYS 366 // between two rounds

void wire_pack(Buffer *out, const ProtobufCMessage *message);
// Returns NULL if the bytes are not such a message. Absent sub-messages are NULL in the result.
void *wire_unpack(Arena *arena, const ProtobufCMessageDescriptor *descriptor, Span bytes);
void *wire_copy(Arena *arena, const ProtobufCMessage *message);
// An empty message.
void *wire_new(Arena *arena, const ProtobufCMessageDescriptor *descriptor);
// The same for equal messages.
uint64_t wire_digest(const ProtobufCMessage *message);

Span wire_span(ProtobufCBinaryData bytes);
ProtobufCBinaryData wire_bytes(Span span); // borrows

// `table` may be NULL.
Wire__Problem *wire_problem(Arena *arena, const Error *error, const char *table);
RETURNS_ERROR Error *wire_error(const Wire__Problem *problem);

// Checks that a shape from another program has every part that its readers rely on.
MUST_CHECK Error *wire_check_table(const Wire__Table *table);
