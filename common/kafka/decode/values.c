#include "common/kafka/decode/values.h"

#include "common/canonical.h"
#include "common/kafka/decode/nested.h"
#include "common/kafka/decode/numbers.h"
#include "common/kafka/decode/times.h"

#include <sodium.h>
#include <string.h>

#define MOST_BITS (1 << 24)

static const char TOO_LONG[] = "is too long for its type";

void converter_free(Converter *converter) {
    if (converter->parser)
        json_parser_free(converter->parser);
    buffer_free(&converter->bytes);
    buffer_free(&converter->natural);
}

// Into converter->bytes.
static bool read_bytes(Converter *converter, const Json *value, bool hex) {
    Buffer *bytes = &converter->bytes;
    Span text = value->text;
    buffer_cut(bytes, 0);
    if (value->kind != JSON_STRING)
        return false;
    unsigned char *room = (unsigned char *)buffer_extend(bytes, text.size);
    size_t size = 0;
    int result = hex ? sodium_hex2bin(room, text.size, text.data, text.size, NULL, &size, NULL)
                     : sodium_base642bin(room, text.size, text.data, text.size, NULL, &size, NULL,
                                         sodium_base64_VARIANT_ORIGINAL);
    buffer_cut(bytes, size);
    return result == 0;
}

static const char *add_bytes(Converter *converter, Buffer *out, const Json *value,
                             const Field *field) {
    Buffer *bytes = &converter->bytes;
    buffer_cut(bytes, 0);
    bool hex = field->spelling == SPELT_HEX;
    if (field->spelling == SPELT_TEXT)
        buffer_add_span(bytes, value->text);
    else if (!bytes_read(bytes, value->text) && !read_bytes(converter, value, hex))
        return hex ? "is not hexadecimal" : "is not base64";
    bytes_add(out, buffer_span(bytes));
    return field->type.size > 0 && bytes->size > field->type.size ? TOO_LONG : NULL;
}

static bool is_bit_text(Span text, int32_t length) {
    bool digits = length > 0 && text.size == (size_t)length;
    for (size_t i = 0; digits && i < text.size; i++)
        digits = text.data[i] == '0' || text.data[i] == '1';
    return digits;
}

static bool has_bit(Span bytes, size_t place) {
    return place / 8 < bytes.size && (unsigned char)bytes.data[place / 8] >> place % 8 & 1;
}

// Without a length, the leading zeros are not known.
static const char *add_bits(Converter *converter, Buffer *out, const Json *value, int32_t length) {
    Span text =
        value->kind != JSON_BOOLEAN ? value->text : span_of(value->text.data[0] == 't' ? "1" : "0");
    if (is_bit_text(text, length)) {
        buffer_add_span(out, text);
        return NULL;
    }
    if (!read_bytes(converter, value, false))
        return "is not base64";
    Span bytes = buffer_span(&converter->bytes);
    size_t count = 8 * bytes.size;
    while (count > 0 && !has_bit(bytes, count - 1))
        count--;
    if (length > 0 && count > (size_t)length)
        return TOO_LONG;
    if (length > 0 && length <= MOST_BITS)
        count = (size_t)length;
    while (count-- > 0)
        buffer_add_char(out, has_bit(bytes, count) ? '1' : '0');
    return NULL;
}

static const char *add_variable_decimal(Converter *converter, Buffer *out, const Json *value,
                                        const Wire__Type *type) {
    const Json *scale = json_member(value, "scale");
    const Json *digits = json_member(value, "value");
    int64_t number = 0;
    if (!scale || !digits || !number_read_integer(scale->text, &number) ||
        !read_bytes(converter, digits, false))
        return "is not a number";
    return number_add_unscaled(out, buffer_span(&converter->bytes), number, type);
}

static const char *add_decimal(Converter *converter, Buffer *out, const Json *value,
                               const Field *field) {
    const Wire__Type *type = &field->type;
    if (value->kind == JSON_OBJECT)
        return add_variable_decimal(converter, out, value, type);
    if (field->spelling == SPELT_TEXT || !read_bytes(converter, value, false))
        return number_add_decimal(out, value->text, type);
    // Some texts are both. Debezium's text has a point unless the scale is 0.
    bool readable = field->spelling == SPELT_ANYHOW && number_is_text(value->text);
    if (field->spelling == SPELT_ANYHOW) {
        if (readable && (!converter->as_debezium || type->size == 0))
            return number_add_decimal(out, value->text, type);
        if (!converter->as_debezium)
            return "is not a number; if it is base64, declare it `as base64`";
        if (type->size == 0)
            return "is base64 without a scale; declare it as decimal(PRECISION,SCALE)";
        if (readable && type->scale == 0)
            return "reads both as digits and as base64; declare it `as text` or `as base64`";
    }
    return number_add_unscaled(out, buffer_span(&converter->bytes), field->parameter, type);
}

static Spelling debeziums_unit(const Wire__Type *type) {
    if (type->logical == WIRE__LOGICAL__LOGICAL_DATE)
        return SPELT_DAYS;
    if (type->logical == WIRE__LOGICAL__LOGICAL_INTERVAL)
        return SPELT_MICROS;
    return type->scale <= 3 ? SPELT_MILLIS : type->scale <= 6 ? SPELT_MICROS : SPELT_NANOS;
}

static const char *add_time(const Converter *converter, Buffer *out, const Json *value,
                            const Field *field) {
    if (value->kind != JSON_NUMBER)
        return time_add_text(out, value->text, field->type.logical);
    Spelling unit = field->spelling;
    if (unit == SPELT_ANYHOW && converter->as_debezium)
        unit = debeziums_unit(&field->type);
    if (unit < SPELT_DAYS || unit > SPELT_NANOS)
        return "is a number without a unit; declare it `as days`, `as seconds`, `as millis`, "
               "`as micros` or `as nanos`";
    int64_t count = 0;
    if (!number_read_integer(value->text, &count))
        return "is not a whole number of at most 64 bits";
    return time_add_count(out, count, unit, field->type.logical);
}

static const char *add_boolean(Buffer *out, Span text) {
    static const char *const SPELLINGS[] = {"false", "true", "f", "t", "0", "1"};
    for (size_t i = 0; i < COUNT_OF(SPELLINGS); i++) {
        if (span_equal(text, span_of(SPELLINGS[i]))) {
            buffer_add_char(out, "ft"[i % 2]);
            return NULL;
        }
    }
    return "is neither true nor false";
}

static const char *add_text(Buffer *out, Span text, const Wire__Type *type) {
    buffer_add_span(out, text);
    size_t count = 0;
    for (size_t i = 0; type->size > 0 && i < text.size; i++)
        count += (text.data[i] & 0xc0) != 0x80;
    if (count > type->size)
        return TOO_LONG;
    if (type->logical == WIRE__LOGICAL__LOGICAL_PADDED_TEXT)
        memset(buffer_extend(out, type->size - count), ' ', type->size - count);
    return NULL;
}

// A string holds the JSON as text. Only one that does not, in a plain record, stands for itself.
static const char *add_json(Converter *converter, Buffer *out, const Json *value,
                            const Field *field) {
    const Json *inner = NULL;
    if (!converter->parser)
        converter->parser = json_parser_new();
    const char *fault =
        value->kind == JSON_STRING ? json_parse(converter->parser, value->text, &inner) : NULL;
    if (fault && (field->spelling != SPELT_ANYHOW || converter->as_debezium))
        return fault;
    if (fault)
        json_add_string(out, value->text);
    else
        buffer_add_span(out, value->text);
    return NULL;
}

static const char *add_zoned_time(Buffer *out, Span text) {
    bool utc = text.size > 0 && text.data[text.size - 1] == 'Z';
    if (!utc || time_add_text(out, text, WIRE__LOGICAL__LOGICAL_TIME))
        buffer_add_span(out, text);
    else
        buffer_add_text(out, "+00");
    return NULL;
}

static const char *add_scalar(Converter *converter, Buffer *out, const Json *value,
                              const Field *field) {
    switch (field->type.logical) {
    case WIRE__LOGICAL__LOGICAL_BOOLEAN:
        return add_boolean(out, value->text);
    case WIRE__LOGICAL__LOGICAL_INTEGER:
        return number_add_integer(out, value->text, &field->type);
    case WIRE__LOGICAL__LOGICAL_DECIMAL:
        return add_decimal(converter, out, value, field);
    case WIRE__LOGICAL__LOGICAL_FLOAT:
        return number_add_float(out, value->text, &field->type);
    case WIRE__LOGICAL__LOGICAL_BYTES:
        return add_bytes(converter, out, value, field);
    case WIRE__LOGICAL__LOGICAL_DATE:
    case WIRE__LOGICAL__LOGICAL_TIME:
    case WIRE__LOGICAL__LOGICAL_TIMESTAMP:
    case WIRE__LOGICAL__LOGICAL_INSTANT:
    case WIRE__LOGICAL__LOGICAL_INTERVAL:
        return add_time(converter, out, value, field);
    case WIRE__LOGICAL__LOGICAL_UUID:
        return uuid_read(out, value->text) ? NULL : "is not a UUID";
    case WIRE__LOGICAL__LOGICAL_JSON:
        return add_json(converter, out, value, field);
    default:
        return add_text(out, value->text, &field->type);
    }
}

const char *value_add(Converter *converter, Buffer *out, const Json *value, const Field *field) {
    if (field->spelling == SPELT_BITS)
        return add_bits(converter, out, value, field->parameter);
    if (field->spelling == SPELT_ZONED_TIME)
        return add_zoned_time(out, value->text);
    if (field->type.array)
        return nested_add_array(converter, out, value, field);
    return field->spelling < SPELT_ARRAY ? add_scalar(converter, out, value, field)
                                         : nested_add_json(converter, out, value, field);
}

bool type_has_seconds(const Wire__Type *type) {
    return type->logical >= WIRE__LOGICAL__LOGICAL_TIME &&
           type->logical <= WIRE__LOGICAL__LOGICAL_INTERVAL;
}

// Reads the value by its schema, and the text that this gives by the column's type.
static const char *convert(Converter *converter, Buffer *out, const Json *value,
                           const Field *written, const Field *column) {
    if (written->spelling >= SPELT_ARRAY && column->type.logical == WIRE__LOGICAL__LOGICAL_JSON)
        return nested_add_json(converter, out, value, written);
    // Kafka Connect's timestamps count from 1970 in UTC.
    if (written->type.logical == WIRE__LOGICAL__LOGICAL_TIMESTAMP &&
        column->type.logical == WIRE__LOGICAL__LOGICAL_INSTANT) {
        Field instant = *written;
        instant.type.logical = WIRE__LOGICAL__LOGICAL_INSTANT;
        return value_add(converter, out, value, &instant);
    }
    Buffer *natural = &converter->natural;
    buffer_cut(natural, 0);
    const char *fault = value_add(converter, natural, value, written);
    if (fault)
        return fault;
    Field plain = *column;
    if (plain.spelling < SPELT_ARRAY)
        plain.spelling =
            plain.type.logical == WIRE__LOGICAL__LOGICAL_BYTES ? SPELT_HEX : SPELT_TEXT;
    return value_add(converter, out, &(Json){JSON_STRING, 1, .text = buffer_span(natural)}, &plain);
}

const char *value_add_as(Converter *converter, Buffer *out, const Json *value, const Field *written,
                         const Field *column) {
    size_t start = out->size;
    bool as_debezium = converter->as_debezium;
    // With a schema, Debezium would have named what is not just a number or a string.
    converter->as_debezium &= !written;
    const char *fault = written && !written->primitive
                            ? convert(converter, out, value, written, column)
                            : value_add(converter, out, value, column);
    converter->as_debezium = as_debezium;
    if (!fault && type_has_seconds(&column->type) &&
        time_scale((Span){out->data + start, out->size - start}) > column->type.scale)
        return "has more digits after the point than its type";
    return fault;
}
