#include "agent-source/kafka/rereads.h"

#include "agent-source/kafka/identity.h"
#include "common/log.h"

#include <stdlib.h>

#define PATIENCE (5 * MILLISECOND)

typedef struct {
    Feed *feed;
    int64_t *ends; // by partition: where the feed stood at the start, or 0 once it is reached
    size_t left;
} Pass;

struct Rereads {
    Supply *supply;
    KafkaReader *reader; // while there are passes
    Arena arena;
    size_t passes;
};

Rereads *rereads_new(Supply *supply) {
    Rereads *rereads = memory_new(sizeof *rereads);
    rereads->supply = supply;
    return rereads;
}

static void close_reader(Rereads *rereads) {
    kafka_reader_close(rereads->reader);
    rereads->reader = NULL;
    arena_free(&rereads->arena);
}

void rereads_free(Rereads *rereads) {
    if (rereads)
        close_reader(rereads);
    free(rereads);
}

static void settle(Rereads *rereads, Feed *feed) {
    feed->reread = REREAD_SETTLING;
    feed->awaited = rereads->supply->laps + 1;
    kafka_reader_stop(rereads->reader, feed->choice.topic);
    if (--rereads->passes == 0)
        close_reader(rereads);
}

static Error *start(Rereads *rereads, Feed *feed) {
    const Config *config = rereads->supply->config;
    if (!rereads->reader)
        TRY(kafka_reader_open(choices_address(config), &rereads->reader));
    KafkaBounds *bounds = NULL;
    TRY(identity_bounds(rereads->supply, (Feeds){&feed, .count = 1}, &rereads->arena, &bounds));
    ledger_begin_reread(feed->ledger);
    log_info("reading topic %s again", feed->choice.topic);
    feed->reread = REREAD_RUNNING;
    feed->doubted_again = false;
    rereads->passes++;
    Pass *pass = ARENA_NEW(&rereads->arena, Pass, 1);
    *pass = (Pass){feed, .ends = ARENA_NEW(&rereads->arena, int64_t, feed->mark->n_places)};
    for (int32_t i = 0; i < feed->choice.partitions; i++) {
        if (bounds[i].low >= feed->mark->places[i]->next)
            continue;
        pass->ends[i] = feed->mark->places[i]->next;
        pass->left++;
        TRY(kafka_reader_start(rereads->reader, feed->choice.topic, i, bounds[i].low, pass));
    }
    if (pass->left == 0)
        settle(rereads, feed);
    return NULL;
}

Error *rereads_tend(Rereads *rereads, Feed *feed) {
    if (!feed->progress->filled || feed->covered < feed->awaited || feed->reread == REREAD_RUNNING)
        return NULL;
    if (feed->reread == REREAD_SETTLING)
        return feed_end_reread(feed);
    return feed->reread == REREAD_WANTED || !feed_is_whole(feed) ? start(rereads, feed) : NULL;
}

static Error *take(Rereads *rereads, const KafkaRead *read) {
    const KafkaRecord *record = &read->record;
    Pass *pass = read->owner;
    int64_t *end = &pass->ends[record->partition];
    if (*end == 0)
        return NULL;
    if (read->outcome == READ_OUT_OF_RANGE)
        return kafka_reader_start(rereads->reader, pass->feed->choice.topic, record->partition,
                                  KAFKA_BEGINNING, pass);
    if (read->outcome == READ_RECORD && record->offset < *end)
        TRY(feed_retake(pass->feed, record));
    if (record->offset + (read->outcome == READ_RECORD) < *end)
        return NULL;
    *end = 0;
    if (--pass->left == 0)
        settle(rereads, pass->feed);
    return NULL;
}

bool rereads_are_running(const Rereads *rereads) {
    return rereads->passes > 0;
}

Error *rereads_step(Rereads *rereads, int64_t until) {
    while (rereads->reader && clock_steady() < until) {
        KafkaRead read;
        TRY(kafka_reader_next(rereads->reader, PATIENCE, &read));
        if (read.outcome == READ_NOTHING)
            break;
        TRY(take(rereads, &read));
    }
    return NULL;
}
