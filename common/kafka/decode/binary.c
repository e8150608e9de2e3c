#include "common/kafka/decode/binary.h"

#include "common/utf8.h"

#include <ctype.h>
#include <string.h>

#define ADVICE "; Rowcast reads only JSON, so have the producer write that"

enum {
    PROTOBUF_VARINT = 0,
    PROTOBUF_FIXED64 = 1,
    PROTOBUF_BYTES = 2,
    PROTOBUF_FIXED32 = 5,
};

static bool skip(Span *bytes, uint64_t size) {
    if (size > bytes->size)
        return false;
    *bytes = (Span){bytes->data + size, bytes->size - size};
    return true;
}

static bool take_varint(Span *bytes, uint64_t *number) {
    *number = 0;
    for (size_t i = 0; i < MIN(bytes->size, 10); i++) {
        *number |= (uint64_t)(bytes->data[i] & 0x7f) << (7 * i);
        if (!(bytes->data[i] & 0x80))
            return skip(bytes, i + 1);
    }
    return false;
}

static bool skip_protobuf_field(Span *bytes) {
    uint64_t tag = 0;
    uint64_t number = 0;
    if (!take_varint(bytes, &tag) || tag >> 3 == 0)
        return false;
    switch (tag & 7) {
    case PROTOBUF_VARINT:
        return take_varint(bytes, &number);
    case PROTOBUF_FIXED64:
        return skip(bytes, 8);
    case PROTOBUF_BYTES:
        return take_varint(bytes, &number) && skip(bytes, number);
    case PROTOBUF_FIXED32:
        return skip(bytes, 4);
    default:
        return false;
    }
}

static bool is_protobuf(Span bytes) {
    do {
        if (!skip_protobuf_field(&bytes))
            return false;
    } while (bytes.size > 0);
    return true;
}

// After the header comes a list of numbers that picks a message of the schema. Its length is
// doubled, as that of any signed number is.
static bool is_registered_protobuf(Span bytes) {
    uint64_t length = 0;
    uint64_t index = 0;
    bool listed = skip(&bytes, REGISTRY_HEADER) && take_varint(&bytes, &length) && length % 2 == 0;
    for (; listed && length > 0; length -= 2)
        listed = take_varint(&bytes, &index);
    return listed && is_protobuf(bytes);
}

bool binary_is(Span bytes) {
    for (size_t i = 0; i < bytes.size; i++) {
        unsigned char byte = (unsigned char)bytes.data[i];
        if (byte < ' ' && !isspace(byte))
            return true;
    }
    return !utf8_is_valid(bytes);
}

const char *binary_describe(Span bytes) {
    if (!binary_is(bytes) || span_starts_with(bytes, "{\"") || span_starts_with(bytes, "{ "))
        return NULL;
    if (span_starts_with(bytes, "\xff\xfe") || span_starts_with(bytes, "\xfe\xff"))
        return "is UTF-16; have the producer write UTF-8";
    if (span_starts_with(bytes, "Obj\x01") || span_starts_with(bytes, "\xc3\x01"))
        return "is Avro" ADVICE;
    if (bytes.size >= REGISTRY_HEADER && bytes.data[0] == 0)
        return is_registered_protobuf(bytes) ? "is Protobuf in a schema registry's framing (or "
                                               "Avro that reads as such)" ADVICE
                                             : "is Avro in a schema registry's framing" ADVICE;
    return is_protobuf(bytes) ? "is Protobuf" ADVICE : "is binary, perhaps Avro" ADVICE;
}
