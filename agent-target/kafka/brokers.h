// What the target does at a Kafka cluster outside its transactions: it makes topics and reads them.
#pragma once

#include "agent-target/driver.h"
#include "common/kafka/reader.h"
#include "common/kafka/topics.h"

// The fields are for reading, but for the vigil.
typedef struct {
    KafkaAddress address;
    Kafka *client;       // a producer without transactions
    KafkaReader *reader; // opened by the first read
    Vigil *vigil;        // called while a topic is read; or NULL
    void *vigil_context;

    // Of brokers_append().
    bool reported;
    rd_kafka_resp_err_t outcome;
    int64_t offset;
} Brokers;

// One for each partition of a topic. A partition past `count` has offset 0.
typedef struct {
    int64_t *items;
    size_t count;
} Offsets;

static inline int64_t offsets_at(Offsets offsets, size_t partition) {
    return partition < offsets.count ? offsets.items[partition] : 0;
}

// The offsets that a topic has. Open transactions are within them.
typedef struct {
    Offsets starts;
    Offsets ends; // none if there is no such topic
} Extent;

// A compacted topic. -1 stands for the brokers' default.
typedef struct {
    const char *name;
    int32_t partitions;
    int32_t replication_factor;
    bool own; // holds Rowcast's state rather than rows
} NewTopic;

// One of those two counts, from its setting or NULL.
int32_t brokers_count(const Setting *setting);

// The largest value that goes into one of Rowcast's own topics.
#define LARGEST_OWN_VALUE (512 * KIB)

// *brokers must stay where it is. Close it even if this fails.
MUST_CHECK Error *brokers_open(Brokers *brokers, const Config *config);
void brokers_close(Brokers *brokers);

// Returns once the topic can be used. It may exist already.
MUST_CHECK Error *brokers_create(Brokers *brokers, NewTopic topic);
// Fails if brokers_create() would.
MUST_CHECK Error *brokers_try_creating(Brokers *brokers, NewTopic topic);
MUST_CHECK Error *brokers_delete(Brokers *brokers, const char *topic);
// Creates a topic for Rowcast's state if it is missing, and checks that it keeps its records.
MUST_CHECK Error *brokers_install(Brokers *brokers, const char *topic);
NewTopic brokers_own_topic(const Brokers *brokers, const char *topic);
// Fails unless the topic's policy is `compact` alone.
MUST_CHECK Error *brokers_check_compacted(Brokers *brokers, const char *topic);

MUST_CHECK Error *brokers_extent(Brokers *brokers, const char *topic, Arena *arena, Extent *extent);
// Hands over the committed records in the extent. It waits for the transactions that are open
// there. The reader gets NULL now and then, and may end the reading by setting *enough.
MUST_CHECK Error *brokers_read(Brokers *brokers, const char *topic, Extent extent,
                               RecordReader *take, void *context, const bool *enough);
// Writes a record to partition 0, and waits for its offset.
MUST_CHECK Error *brokers_append(Brokers *brokers, KafkaRecord *record);
