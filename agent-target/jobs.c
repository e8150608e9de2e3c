#include "agent-target/jobs.h"

#include "agent-target/listing.h"
#include "agent-target/shake.h"

static Error *start(Stream *stream, Retries *retries, const Wire__Job *job, OpenJob *open) {
    *open = (OpenJob){job->id, .retrying = job->kind == WIRE__JOB__KIND__RETRY};
    if (open->retrying) {
        retries_order(retries);
        return NULL;
    }
    bool discards = job->kind == WIRE__JOB__KIND__DISCARD;
    for (size_t i = 0; i < (job->n_tables ? job->n_tables : stream->tables.count); i++) {
        Table *table =
            job->n_tables ? stream_find(stream, job->tables[i]) : stream->tables.items[i];
        if (table)
            TRY(discards ? parked_discard(stream, table, wire_span(job->keys))
                         : shake_request(stream, table, job));
    }
    open->edition = discards ? listing_note(stream, 0) : 0;
    return NULL;
}

static const OpenJob *find(const Jobs *jobs, uint64_t id) {
    for (size_t i = 0; i < jobs->count; i++) {
        if (jobs->items[i].id == id)
            return &jobs->items[i];
    }
    return NULL;
}

Error *jobs_take(Jobs *jobs, Stream *stream, Retries *retries, const Wire__Delivery *delivery) {
    SCOPED(jobs_free) Jobs before = *jobs;
    *jobs = (Jobs){0};
    jobs->items = ARENA_NEW(&jobs->arena, OpenJob, delivery->n_jobs);
    for (size_t i = 0; i < delivery->n_jobs; i++) {
        const Wire__Job *job = delivery->jobs[i];
        const OpenJob *known = find(&before, job->id);
        // A discard must not take rows along that have yet to be tried. It comes again.
        bool waits = job->kind == WIRE__JOB__KIND__DISCARD && listing_is_held(stream);
        if (known)
            jobs->items[jobs->count++] = *known;
        else if (!waits)
            TRY(start(stream, retries, job, &jobs->items[jobs->count++]));
    }
    return NULL;
}

bool jobs_await_listing(Jobs *jobs, Stream *stream, const Retries *retries) {
    bool awaited = false;
    for (size_t i = 0; i < jobs->count; i++) {
        OpenJob *job = &jobs->items[i];
        if (job->retrying && !retries->ordered)
            *job = (OpenJob){job->id, .edition = listing_note(stream, 0)};
        awaited |= !listing_covers(stream, job->edition);
    }
    return awaited;
}

void jobs_report(const Jobs *jobs, const Stream *stream, Arena *arena, Wire__Pull *pull) {
    pull->jobs_taken = ARENA_NEW(arena, uint64_t, jobs->count);
    for (size_t i = 0; i < jobs->count; i++) {
        if (!jobs->items[i].retrying && listing_covers(stream, jobs->items[i].edition))
            pull->jobs_taken[pull->n_jobs_taken++] = jobs->items[i].id;
    }
}

void jobs_free(Jobs *jobs) {
    arena_free(&jobs->arena);
}
