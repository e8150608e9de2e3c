#include "agent-hub/upkeep.h"

#include "common/clock.h"
#include "common/log.h"

#define UPLOAD_LIFETIME (3600 * SECOND)
#define SPARE_ROOM ((int64_t)(16 * MIB)) // stays allocated, besides an eighth of what is used
// An ended job stays this long for whoever watches it, and then while it is one of the newest.
#define JOB_LIFETIME (60 * SECOND)
#define JOBS_KEPT 20 // of commands, and as many of schedules
#define EVIDENCE_LIFETIME (SECOND * 86400 * 366)

// The cuts that may go: those that meet every bound.
typedef struct {
    uint64_t number;
    int64_t stored_at;
    uint64_t bytes; // Mark.bytes
} Bounds;

static const Bounds UNBOUNDED = {UINT64_MAX, INT64_MAX, UINT64_MAX};

// Leaves *cut NULL for a damaged one.
static Error *read_cut(Hub *hub, const Stream *stream, uint64_t number, Arena *arena,
                       Saved__Cut **cut) {
    *cut = NULL;
    Error *error = store_read_cut(hub->store, stream->id, number, arena, cut);
    if (error && error->class != ERROR_ROW)
        return error;
    error_free(error);
    return NULL;
}

// The newest cut within the bounds, or else the base. The first cut is tried first, since mostly
// nothing is due.
static Error *find_last(Hub *hub, Stream *stream, Bounds bounds, Saved__Mark *last) {
    *last = stream->base;
    uint64_t low = stream->base.number + 1;
    uint64_t high = MIN(bounds.number, stream->head.number);
    if (stream->dated_cut == low && stream->dated_at > bounds.stored_at)
        return NULL;
    for (uint64_t probe = low; low <= high; probe = low + (high - low) / 2) {
        SCOPED_ARENA(arena);
        Saved__Cut *cut = NULL;
        TRY(read_cut(hub, stream, probe, &arena, &cut));
        if (cut && probe == stream->base.number + 1) {
            stream->dated_cut = probe;
            stream->dated_at = cut->stored_at;
        }
        if (cut && (cut->stored_at > bounds.stored_at || cut->mark->bytes > bounds.bytes)) {
            high = probe - 1;
            continue;
        }
        *last = cut ? *cut->mark : *last;
        low = probe + 1;
    }
    return NULL;
}

static uint64_t last_processed(const Stream *stream) {
    uint64_t last = stream->head.number;
    FOR_EACH (follower, stream->followers) {
        if (follower_is_owed(follower))
            last = MIN(last, follower->position.number);
    }
    return last;
}

static void move_base(Hub *hub, Stream *stream, const Saved__Mark *base, const char *setting) {
    if (base->number <= stream->base.number)
        return;
    FOR_EACH (follower, stream->followers) {
        if (follower_is_owed(follower) && follower->position.number < base->number) {
            log_warning("%s has fallen behind %s in %s/%s, and will get a shake",
                        follower->target->name, setting, stream->source->name, stream->group);
            hub->edition++;
        }
        // The stored position must not stay behind the stored base, or a restart would lose it.
        if (follower->unsaved)
            follower_save_soon(follower);
        store_trim_flags(hub->store, follower_key(follower), base->number);
    }
    stream->base = *base;
    stream->trimmed = false;
    stream->unsaved = true;
}

// Retention counts from when a cut is due, or a weekly target would lose cuts before each round.
static int64_t longest_schedule(const Stream *stream) {
    uint64_t longest = 0;
    FOR_EACH (follower, stream->followers) {
        const Rounds *rounds = &follower->rounds;
        if (follower_is_owed(follower))
            longest = MAX(longest, (uint64_t)rounds->next_at - (uint64_t)rounds->began_at);
    }
    return (int64_t)MIN(longest, SECOND * 86400 * WIRE_MAX_SCHEDULE_DAYS);
}

static Error *expire(Hub *hub, Stream *stream) {
    int64_t now = clock_wall();
    if (stream->upload.chunks > 0 && now - stream->upload.touched_at > UPLOAD_LIFETIME)
        stream_drop_upload(stream, hub->store);
    uint64_t processed = last_processed(stream);
    Saved__Mark last;
    TRY(find_last(hub, stream, (Bounds){processed, now - hub->settings.history, UINT64_MAX},
                  &last));
    move_base(hub, stream, &last, "history");
    if (processed == stream->head.number)
        return NULL;
    Bounds overdue = UNBOUNDED;
    overdue.stored_at = now - hub->settings.retention - longest_schedule(stream);
    TRY(find_last(hub, stream, overdue, &last));
    if (last.number > processed)
        move_base(hub, stream, &last, "retention");
    return NULL;
}

// The stream with the oldest processed cut. Leaves *oldest NULL if there is none.
static Error *find_oldest(Hub *hub, Stream **oldest) {
    int64_t oldest_at = INT64_MAX;
    FOR_EACH (stream, hub->model.streams) {
        if (last_processed(stream) <= stream->base.number)
            continue;
        SCOPED_ARENA(arena);
        Saved__Cut *cut = NULL;
        TRY(read_cut(hub, stream, stream->base.number + 1, &arena, &cut));
        int64_t stored_at = cut ? cut->stored_at : 0;
        if (stored_at < oldest_at) {
            oldest_at = stored_at;
            *oldest = stream;
        }
    }
    return NULL;
}

static uint64_t bytes_of(const Stream *stream) {
    return stream->head.bytes - stream->base.bytes + stream->upload.bytes;
}

// The largest stream of the source that has the most in the store, so that no other source's
// targets are shaken for it.
static Stream *find_heaviest(const Model *model, uint64_t *total) {
    Stream *heaviest = NULL;
    uint64_t most = 0;
    FOR_EACH (source, model->agents) {
        Stream *largest = NULL;
        uint64_t sum = 0;
        FOR_EACH (stream, model->streams) {
            if (stream->source != source)
                continue;
            sum += bytes_of(stream);
            largest = !largest || bytes_of(stream) > bytes_of(largest) ? stream : largest;
        }
        heaviest = sum > most ? largest : heaviest;
        most = MAX(most, sum);
        *total += sum;
    }
    return heaviest;
}

static Error *find_victim(Hub *hub, bool over_limit, Stream **victim, uint64_t *last) {
    TRY(find_oldest(hub, victim));
    if (*victim) {
        *last = last_processed(*victim);
        return NULL;
    }
    if (!over_limit)
        return NULL;
    uint64_t total = 0;
    *victim = find_heaviest(&hub->model, &total);
    // If it is parked rows that fill the store, dropping every new cut would only stop all targets.
    hub->overfull = total < (uint64_t)hub->settings.max_disk / 2;
    if (hub->overfull)
        *victim = NULL;
    *last = UINT64_MAX;
    return NULL;
}

// A full disk takes only processed cuts: the sources can wait for room, and nobody needs a shake.
static Error *free_room(Hub *hub, int64_t excess, bool over_limit, bool *more) {
    Stream *stream = NULL;
    Bounds bounds = UNBOUNDED;
    TRY(find_victim(hub, over_limit, &stream, &bounds.number));
    if (!stream)
        return NULL;
    if (stream->base.number == stream->head.number) {
        stream_void_upload(stream, hub->store);
        *more = true;
        return NULL;
    }
    uint64_t allowed = bounds.number;
    bounds.bytes = stream->base.bytes + (uint64_t)excess;
    Saved__Mark last;
    TRY(find_last(hub, stream, bounds, &last));
    // The cut in which the excess ends goes too; after a damaged one, the next sound one.
    uint64_t next = last.number + 1;
    for (Saved__Cut *cut = NULL; !cut && next <= MIN(allowed, stream->head.number); next++) {
        SCOPED_ARENA(arena);
        TRY(read_cut(hub, stream, next, &arena, &cut));
        last = cut ? *cut->mark : last;
    }
    *more = last.number > stream->base.number;
    move_base(hub, stream, &last, "max_disk");
    return NULL;
}

static Error *trim(Hub *hub, bool *more) {
    FOR_EACH (stream, hub->model.streams) {
        if (stream->trimmed)
            continue;
        TRY(store_trim_cuts(hub->store, stream->id, stream->base.number, more));
        stream->trimmed = !*more;
        if (*more)
            return NULL;
    }
    Model *model = &hub->model;
    while (model->leftovers.count > 0) {
        uint64_t stream = model->leftovers.items[0];
        TRY(store_trim_cuts(hub->store, stream, INT64_MAX, more));
        if (*more)
            return NULL;
        store_drop_records(hub->store, stream);
        VECTOR_REMOVE(model->leftovers, 0);
    }
    return NULL;
}

// Why a task can no longer be done, or NULL.
static const char *obstacle(const Job *job, const Follower *follower) {
    if (!follower)
        return "the target or the source was removed";
    if (follower->target->revoked)
        return "the target was revoked";
    if (!follower_is_offered(follower))
        return "the target no longer takes the stream";
    if (job->saved->kind == WIRE__JOB__KIND__SHAKE && !stream_is_active(follower->stream))
        return "the source was revoked, or no longer has the group";
    return NULL;
}

static void sweep_jobs(Hub *hub) {
    Model *model = &hub->model;
    size_t ended[2] = {0};
    for (size_t i = model->jobs.count; i-- > 0;) {
        Job *job = model->jobs.items[i];
        for (size_t t = 0; !job->saved->ended_at && !job->saved->order && t < job->saved->n_tasks;
             t++) {
            Saved__Task *task = job->saved->tasks[t];
            const char *reason =
                obstacle(job, model_follower(model, (FollowerKey){task->stream, task->target}));
            if (reason && task_is_open(task))
                job_abandon(job, task, SAVED__TASK__STATE__FAILED, reason, hub->store);
        }
        if (!job->saved->ended_at)
            continue;
        int64_t age = clock_wall() - MAX(job->saved->ended_at, job->read_at);
        size_t rank = ++ended[job->saved->proposer != 0];
        if ((rank > JOBS_KEPT || age > hub->settings.history) && age > JOB_LIFETIME) {
            job_drop(job, hub->store);
            job_free(job);
            VECTOR_REMOVE(model->jobs, i);
        }
    }
}

Error *upkeep_step(Hub *hub, bool *more) {
    *more = false;
    sweep_jobs(hub);
    TRY(store_trim_evidence(hub->store, clock_wall() - EVIDENCE_LIFETIME));
    FOR_EACH (stream, hub->model.streams)
        TRY(expire(hub, stream));
    TRY(trim(hub, more));
    if (*more)
        return NULL;
    StoreSize size = {0};
    TRY(store_measure(hub->store, &size));
    hub->overfull = hub->overfull && size.used > hub->settings.max_disk;
    if (size.used > hub->settings.max_disk)
        return free_room(hub, size.used - hub->settings.max_disk, true, more);
    if (size.shortage > 0)
        TRY(free_room(hub, size.shortage, false, more));
    if (*more)
        return NULL;
    *more = size.free > SPARE_ROOM + size.used / 8;
    if (*more)
        store_shrink(hub->store);
    return NULL;
}
