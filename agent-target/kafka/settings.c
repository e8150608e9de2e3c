#include "agent-target/kafka/settings.h"

#include "common/dataset.h"

const char *const KAFKA_OWN_OPTIONS[] = {"topic_prefix", "format", "partitions",
                                         "replication_factor", NULL};

static const struct {
    const char *option;
    const char *reason;
} REFUSED[] = {
    {"keep_older_than", "a tombstone is sent without a look at the row"},
    {"age_column", "a tombstone is sent without a look at the row"},
    {"inserted_at_column", "a record is sent without a look at the one before"},
    {"changed_at_column", "each record has a timestamp of its own"},
    {"lossy", "no value is rounded or cut"},
    {"schema_changes", "a topic has no definition that could be altered by hand"},
    {"indexes", "a topic has no indexes"},
    {"sequences", "a topic has no sequences"},
    {"plan_limit", "there is one way to write a topic"},
};

TopicSettings kafka_settings(const Config *config, const Mapping *mapping, Arena *arena) {
    TableName name = shape_name(mapping->source, mapping->shape);
    const char *prefix = config_text(config, "topic_prefix");
    NewTopic topic = {
        arena_format(arena, "%s%s.%s", prefix ? prefix : "", mapping->schema, mapping->table),
        brokers_count(config_for_table(config, name, "partitions")),
        brokers_count(config_for_table(config, name, "replication_factor")), false};
    return (TopicSettings){topic, (Publishing)config_for_table(config, name, "format")->number};
}

static Error *check_prefix(const Config *config) {
    const Setting *prefix = config_get(config, "topic_prefix");
    SCOPED_ARENA(arena);
    return prefix ? config_blame(config, prefix,
                                 kafka_check_topic_name(
                                     arena_format(&arena, "%sschema.table", prefix->text)))
                  : NULL;
}

static Error *check_datasets(const Config *config) {
    SCOPED_ARENA(arena);
    TextList names = config_datasets(config, &arena);
    for (size_t i = 0; i < names.count; i++) {
        const Setting *query = config_for_dataset(config, names.items[i], "query");
        if (query)
            return config_blame(
                config, query,
                error_hint(error_new(ERROR_USAGE, "a Kafka target cannot run a query"),
                           "put the dataset into the source's config"));
    }
    return NULL;
}

Error *kafka_check_config(const Config *config) {
    for (size_t i = 0; i < COUNT_OF(REFUSED); i++) {
        const Setting *setting = driver_find_setting(config, REFUSED[i].option);
        if (setting)
            return config_blame(
                config, setting,
                error_hint(error_new(ERROR_USAGE, "it does not apply to a Kafka target: %s",
                                     REFUSED[i].reason),
                           "take it out"));
    }
    TRY(check_prefix(config));
    return check_datasets(config);
}
