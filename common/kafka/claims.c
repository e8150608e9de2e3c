// A claim's key and value are row text. The key starts with the format's version.
#include "common/kafka/claims.h"

#include "common/kafka/topics.h"
#include "common/rows.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#define VERSION "1"
#define KEY_FIELDS 7
#define VALUE_FIELDS 3 // before the lineage

void claims_free(Claims *claims) {
    keyset_free(&claims->keys);
    arena_free(&claims->arena);
    *claims = (Claims){0};
}

static void add_field(Buffer *out, const char *text) {
    buffer_add_char(out, '\t');
    field_encode(out, span_of(text));
}

void claim_encode(const Claim *claim, Buffer *key, Buffer *value) {
    const char *names[] = {claim->topic, claim->prefix, claim->target, claim->source, claim->group};
    buffer_add_text(key, VERSION);
    for (size_t i = 0; i < COUNT_OF(names); i++)
        add_field(key, names[i]);
    buffer_format(key, "\t%" PRIu64, claim->table);

    buffer_add_char(value, claim->writing ? 't' : 'f');
    add_field(value, claim->name);
    add_field(value, claim->source_column);
    for (size_t i = 0; i < claim->lineage.count; i++)
        add_field(value, claim->lineage.items[i]);
}

static const char *text_at(Arena *arena, Span row, size_t place) {
    SCOPED_BUFFER(text);
    field_decode(&text, row_field(row, place));
    return arena_text(arena, buffer_text(&text));
}

static Claim *claim_of(Claims *claims, Span key) {
    size_t number = keyset_find(&claims->keys, key);
    if (number != KEYSET_ABSENT)
        return claims->all.items[number];
    Arena *arena = &claims->arena;
    Claim *claim = ARENA_NEW(arena, Claim, 1);
    *claim = (Claim){.topic = text_at(arena, key, 1),
                     .prefix = text_at(arena, key, 2),
                     .target = text_at(arena, key, 3),
                     .source = text_at(arena, key, 4),
                     .group = text_at(arena, key, 5),
                     .table = strtoull(text_at(arena, key, 6), NULL, 10)};
    keyset_keep(&claims->keys, arena, key);
    VECTOR_ADD(arena, claims->all, claim);
    return claim;
}

static bool is_known(const KafkaRecord *record) {
    return record->key.data && row_field_count(record->key) == KEY_FIELDS &&
           span_equal(row_field(record->key, 0), span_of(VERSION)) &&
           row_field_count(record->value) >= VALUE_FIELDS;
}

Error *claims_take(void *context, const KafkaRecord *record) {
    Claims *claims = context;
    if (!record || !record->key.data)
        return NULL;
    Span value = record->value;
    if (!value.data) {
        if (keyset_find(&claims->keys, record->key) != KEYSET_ABSENT)
            claim_of(claims, record->key)->withdrawn = true;
        return NULL;
    }
    if (!is_known(record))
        return error_hint(error_new(ERROR_OPERATOR,
                                    "the record at offset %" PRId64 " of the topic " CLAIMS_TOPIC
                                    " is not of format " VERSION,
                                    record->offset),
                          "upgrade this agent, if a newer Rowcast publishes to the cluster");
    Claim *claim = claim_of(claims, record->key);
    claim->withdrawn = false;
    claim->offset = record->offset;
    claim->writing = span_equal(row_field(value, 0), span_of("t"));
    claim->name = text_at(&claims->arena, value, 1);
    claim->source_column = text_at(&claims->arena, value, 2);
    claim->lineage = (TextList){0};
    for (size_t i = VALUE_FIELDS; i < row_field_count(value); i++)
        VECTOR_ADD(&claims->arena, claim->lineage, text_at(&claims->arena, value, i));
    return NULL;
}

const char *claims_topic_lineage(const Kafka *kafka, const char *topic, Arena *arena) {
    return arena_format(arena, KAFKA_SCHEME ":%s/%s", kafka_cluster_id(kafka), topic);
}

static Error *read_anew(Claims *claims, KafkaAddress address, Kafka *kafka) {
    int32_t partitions = 0;
    KafkaBounds bounds = {.topic = CLAIMS_TOPIC};
    TRY(kafka_count_partitions(kafka, CLAIMS_TOPIC, &partitions));
    TRY(kafka_watermarks(kafka, &bounds, partitions > 0));
    if (bounds.high == claims->next)
        return NULL;
    KafkaReader *reader = NULL;
    claims_free(claims);
    TRY(kafka_reader_open(address, &reader));
    Error *error =
        partitions > 0 ? kafka_read_topic(reader, CLAIMS_TOPIC, claims_take, claims) : NULL;
    kafka_reader_close(reader);
    if (!error || error->class == ERROR_OPERATOR)
        claims->next = bounds.high;
    return error;
}

Error *claims_load(Claims *claims, KafkaAddress address, Kafka *kafka) {
    Error *error = read_anew(claims, address, kafka);
    if (!error || error->class != ERROR_OPERATOR)
        return error;
    error_free(error);
    return NULL;
}

static void add_sorted(TextList *texts, const char *text, Arena *arena) {
    size_t place = 0;
    while (place < texts->count && strcmp(texts->items[place], text) < 0)
        place++;
    if (place < texts->count && strcmp(texts->items[place], text) == 0)
        return;
    VECTOR_ADD(arena, *texts, NULL);
    for (size_t i = texts->count - 1; i > place; i--)
        texts->items[i] = texts->items[i - 1];
    texts->items[place] = arena_text(arena, text);
}

TextList claims_lineage(const Claims *claims, const Kafka *kafka, const char *topic, Arena *arena) {
    TextList lineage = {0};
    VECTOR_ADD(arena, lineage, claims_topic_lineage(kafka, topic, arena));
    for (size_t i = 0; i < claims->all.count; i++) {
        const Claim *claim = claims->all.items[i];
        bool writes = !claim->withdrawn && claim->writing && strcmp(claim->topic, topic) == 0;
        for (size_t j = 0; writes && j < claim->lineage.count; j++)
            add_sorted(&lineage, claim->lineage.items[j], arena);
    }
    return lineage;
}
