#include "agent-target/kafka/brokers.h"

#include "common/stop.h"

#include <string.h>

#define CREATION_PAUSE (10 * MILLISECOND)

// Without this, the end of a partition would be the start of its oldest open transaction.
static const KafkaProperty FIXED[] = {
    {"isolation.level", "read_uncommitted"}, {"linger.ms", "0"}, {NULL, NULL}};

// The cleaner spares the open segment, and an agent reads all that is left at its start.
static const KafkaProperty OWN_SETTINGS[] = {
    {"segment.bytes", "4194304"}, {"max.message.bytes", "1048588"}, {NULL, NULL}};

static void note_delivery(void *context, const rd_kafka_message_t *message) {
    Brokers *brokers = context;
    brokers->reported = true;
    brokers->outcome = message->err;
    brokers->offset = message->offset;
}

Error *brokers_open(Brokers *brokers, const Config *config) {
    *brokers = (Brokers){.address = {config_text(config, "database"), config, NULL}};
    KafkaRole role = {RD_KAFKA_PRODUCER, NULL, FIXED, note_delivery, brokers};
    return kafka_open(brokers->address, role, &brokers->client);
}

void brokers_close(Brokers *brokers) {
    kafka_reader_close(brokers->reader);
    kafka_close(brokers->client);
    *brokers = (Brokers){0};
}

static Error *judge_result(Brokers *brokers, rd_kafka_event_t *event, const char *what) {
    size_t count = 0;
    const rd_kafka_CreateTopics_result_t *created = rd_kafka_event_CreateTopics_result(event);
    const rd_kafka_topic_result_t **results =
        created ? rd_kafka_CreateTopics_result_topics(created, &count)
                : rd_kafka_DeleteTopics_result_topics(rd_kafka_event_DeleteTopics_result(event),
                                                      &count);
    rd_kafka_resp_err_t code =
        count > 0 ? rd_kafka_topic_result_error(results[0]) : RD_KAFKA_RESP_ERR__BAD_MSG;
    switch (code) {
    case RD_KAFKA_RESP_ERR_NO_ERROR:
    case RD_KAFKA_RESP_ERR_TOPIC_ALREADY_EXISTS:
    case RD_KAFKA_RESP_ERR_UNKNOWN_TOPIC_OR_PART:
        return NULL;
    case RD_KAFKA_RESP_ERR_TOPIC_EXCEPTION:
    case RD_KAFKA_RESP_ERR_INVALID_PARTITIONS:
    case RD_KAFKA_RESP_ERR_INVALID_REPLICATION_FACTOR:
    case RD_KAFKA_RESP_ERR_POLICY_VIOLATION:
        return error_hint(error_new(ERROR_OPERATOR, "%s: %s", what,
                                    rd_kafka_topic_result_error_string(results[0])),
                          "correct partitions, replication_factor or the topic's name, or create "
                          "the topic yourself");
    default:
        return kafka_error(brokers->client, code, "%s", what);
    }
}

// Destroys the queue.
static Error *await_result(Brokers *brokers, rd_kafka_queue_t *queue, const char *deed,
                           const char *topic) {
    SCOPED_ARENA(arena);
    const char *what = arena_format(&arena, "cannot %s the topic %s", deed, topic);
    rd_kafka_event_t *event = NULL;
    Error *error = kafka_await(brokers->client, queue, what, &event);
    if (!error) {
        error = judge_result(brokers, event, what);
        rd_kafka_event_destroy(event);
    }
    rd_kafka_queue_destroy(queue);
    return error;
}

static Error *ask_to_create(Brokers *brokers, NewTopic topic, bool only_trying) {
    char reason[200];
    rd_kafka_NewTopic_t *request = rd_kafka_NewTopic_new(
        topic.name, topic.partitions, topic.replication_factor, reason, sizeof reason);
    if (!request)
        return error_hint(
            error_new(ERROR_USAGE, "cannot create the topic %s: %s", topic.name, reason),
            "correct partitions or replication_factor");
    rd_kafka_NewTopic_set_config(request, "cleanup.policy", "compact");
    for (const KafkaProperty *setting = OWN_SETTINGS; topic.own && setting->name; setting++)
        rd_kafka_NewTopic_set_config(request, setting->name, setting->value);

    rd_kafka_t *handle = kafka_handle(brokers->client);
    rd_kafka_AdminOptions_t *options =
        rd_kafka_AdminOptions_new(handle, RD_KAFKA_ADMIN_OP_CREATETOPICS);
    rd_kafka_AdminOptions_set_validate_only(options, only_trying, reason, sizeof reason);
    rd_kafka_queue_t *queue = rd_kafka_queue_new(handle);
    rd_kafka_CreateTopics(handle, &request, 1, options, queue);
    rd_kafka_AdminOptions_destroy(options);
    rd_kafka_NewTopic_destroy(request);
    return await_result(brokers, queue, "create", topic.name);
}

Error *brokers_try_creating(Brokers *brokers, NewTopic topic) {
    return ask_to_create(brokers, topic, true);
}

// The brokers learn of a new topic a moment after the controller has made it.
Error *brokers_create(Brokers *brokers, NewTopic topic) {
    TRY(ask_to_create(brokers, topic, false));
    for (int64_t end = clock_steady() + KAFKA_PATIENCE; clock_steady() < end;) {
        int32_t partitions = 0;
        TRY(kafka_count_partitions(brokers->client, topic.name, &partitions));
        if (partitions > 0)
            return NULL;
        if (!stop_sleep(CREATION_PAUSE))
            return stop_error();
    }
    return error_new(ERROR_RETRY, "the new topic %s does not appear", topic.name);
}

Error *brokers_delete(Brokers *brokers, const char *topic) {
    rd_kafka_t *handle = kafka_handle(brokers->client);
    rd_kafka_DeleteTopic_t *request = rd_kafka_DeleteTopic_new(topic);
    rd_kafka_queue_t *queue = rd_kafka_queue_new(handle);
    rd_kafka_DeleteTopics(handle, &request, 1, NULL, queue);
    rd_kafka_DeleteTopic_destroy(request);
    return await_result(brokers, queue, "delete", topic);
}

Error *brokers_check_compacted(Brokers *brokers, const char *topic) {
    KafkaTopicSettings settings;
    TRY(kafka_topic_settings(brokers->client, topic, &settings));
    if (!settings.known)
        return error_hint(
            error_new(ERROR_OPERATOR, "the settings of the topic %s may not be read", topic),
            "allow this agent DescribeConfigs on it");
    if (settings.compact_alone)
        return NULL;
    return error_hint(error_new(ERROR_OPERATOR,
                                "the topic %s has cleanup.policy = %s, so it would lose records",
                                topic, settings.policy),
                      "set its cleanup.policy to compact alone, or delete the topic");
}

int32_t brokers_count(const Setting *setting) {
    return setting ? (int32_t)MIN(setting->number, INT32_MAX) : -1;
}

NewTopic brokers_own_topic(const Brokers *brokers, const char *topic) {
    const Setting *factor = config_get(brokers->address.config, "replication_factor");
    return (NewTopic){topic, 1, brokers_count(factor), true};
}

Error *brokers_install(Brokers *brokers, const char *topic) {
    int32_t partitions = 0;
    TRY(kafka_count_partitions(brokers->client, topic, &partitions));
    return partitions > 0 ? brokers_check_compacted(brokers, topic)
                          : brokers_create(brokers, brokers_own_topic(brokers, topic));
}

Error *brokers_extent(Brokers *brokers, const char *topic, Arena *arena, Extent *extent) {
    int32_t partitions = 0;
    TRY(kafka_count_partitions(brokers->client, topic, &partitions));
    size_t count = (size_t)partitions;
    KafkaBounds *bounds = ARENA_NEW(arena, KafkaBounds, count);
    for (int32_t i = 0; i < partitions; i++)
        bounds[i] = (KafkaBounds){.topic = topic, .partition = i};
    TRY(kafka_watermarks(brokers->client, bounds, count));
    *extent = (Extent){{ARENA_NEW(arena, int64_t, count), count},
                       {ARENA_NEW(arena, int64_t, count), count}};
    for (size_t i = 0; i < count; i++) {
        extent->starts.items[i] = bounds[i].low;
        extent->ends.items[i] = bounds[i].high;
    }
    return NULL;
}

typedef struct {
    Brokers *brokers;
    const char *topic;
    Extent extent;
    bool *open; // by partition
    size_t open_count;
} Passage;

static Error *start_partitions(Passage *passage) {
    Brokers *brokers = passage->brokers;
    for (size_t i = 0; i < passage->extent.ends.count; i++) {
        int64_t start = offsets_at(passage->extent.starts, i);
        if (start >= passage->extent.ends.items[i])
            continue;
        if (!brokers->reader)
            TRY(kafka_reader_open(brokers->address, &brokers->reader));
        TRY(kafka_reader_start(brokers->reader, passage->topic, (int32_t)i, start, NULL));
        passage->open[i] = true;
        passage->open_count++;
    }
    return NULL;
}

static Error *step(Passage *passage, RecordReader *take, void *context) {
    Brokers *brokers = passage->brokers;
    KafkaRead read;
    TRY(kafka_reader_next(brokers->reader, KAFKA_GLANCE_MS * MILLISECOND, &read));
    if (brokers->vigil)
        TRY(brokers->vigil(brokers->vigil_context));
    if (read.outcome == READ_NOTHING)
        return take(context, NULL);
    if (read.outcome == READ_OUT_OF_RANGE)
        return error_new(ERROR_RETRY, "records of the topic %s were removed while it was read",
                         passage->topic);
    size_t partition = (size_t)read.record.partition;
    int64_t end = passage->extent.ends.items[partition];
    bool is_record = read.outcome == READ_RECORD;
    if (read.record.offset + is_record >= end) {
        passage->open_count -= passage->open[partition];
        passage->open[partition] = false;
    }
    return take(context, is_record && read.record.offset < end ? &read.record : NULL);
}

Error *brokers_read(Brokers *brokers, const char *topic, Extent extent, RecordReader *take,
                    void *context, const bool *enough) {
    SCOPED_ARENA(arena);
    Passage passage = {brokers, topic, extent, ARENA_NEW(&arena, bool, extent.ends.count), 0};
    Error *error = start_partitions(&passage);
    while (!error && passage.open_count > 0 && !(enough && *enough))
        error = step(&passage, take, context);
    if (brokers->reader)
        kafka_reader_stop(brokers->reader, topic);
    return error;
}

static Error *await_report(Brokers *brokers) {
    for (int64_t end = clock_steady() + KAFKA_PATIENCE;
         !brokers->reported && clock_steady() < end;) {
        rd_kafka_flush(kafka_handle(brokers->client), KAFKA_GLANCE_MS);
        TRY(kafka_check(brokers->client));
    }
    return NULL;
}

Error *brokers_append(Brokers *brokers, KafkaRecord *record) {
    rd_kafka_t *handle = kafka_handle(brokers->client);
    // The report of an earlier record would be taken for this one's.
    if (rd_kafka_outq_len(handle) > 0 && rd_kafka_flush(handle, KAFKA_GLANCE_MS))
        return error_new(ERROR_RETRY, "a write to the topic %s is still open", record->topic);
    brokers->reported = false;
    brokers->outcome = rd_kafka_producev(
        handle, RD_KAFKA_V_TOPIC(record->topic), RD_KAFKA_V_PARTITION(0),
        RD_KAFKA_V_MSGFLAGS(RD_KAFKA_MSG_F_COPY),
        RD_KAFKA_V_KEY(record->key.data, record->key.size),
        RD_KAFKA_V_VALUE((void *)record->value.data, record->value.size), RD_KAFKA_V_END);
    if (!brokers->outcome) {
        brokers->outcome = RD_KAFKA_RESP_ERR__TIMED_OUT;
        TRY(await_report(brokers));
    }
    record->offset = brokers->offset;
    if (!brokers->outcome)
        return NULL;
    return kafka_error(brokers->client, brokers->outcome, "cannot write to the topic %s",
                       record->topic);
}
