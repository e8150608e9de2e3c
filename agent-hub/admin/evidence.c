// `rowcast evidence`: searches the stored results a stretch at a time, oldest first.
#include "agent-hub/admin/commands.h"
#include "agent-hub/admin/findings.h"
#include "agent-hub/admin/selection.h"
#include "common/clock.h"

#include <strings.h>

#define BATCH 50
#define PAGE_ENTRIES 200
#define STRETCH_BATCHES 100
// A result is stored by the hub's clock, and shows the target's.
#define CLOCK_SLACK (86400 * SECOND)

typedef struct {
    const Wire__ShowEvidence *request;
    Pattern *patterns;
    json_t *page;
    Wire__Cursor next;
} Search;

static bool is_named(const Search *search, const Saved__Evidence *evidence) {
    const Wire__ShowEvidence *request = search->request;
    if (request->target[0] && strcasecmp(request->target, evidence->target) != 0)
        return false;
    SCOPED_ARENA(arena);
    TableName name = {0};
    if (request->n_tables == 0 || !table_name_read(&arena, evidence->table, &name))
        return request->n_tables == 0;
    name.source = evidence->source;
    for (size_t i = 0; i < request->n_tables; i++) {
        if (pattern_matches(&search->patterns[i], name))
            return true;
    }
    return false;
}

// A damaged record may be of any table, so it is always listed.
static Error *search_batch(Hub *hub, Search *search, bool *more) {
    SCOPED_ARENA(arena);
    Messages batch = {0};
    TRY(store_list_evidence(hub->store, (int64_t)search->next.place, BATCH, &arena, &batch));
    FOR_EACH (record, batch) {
        const Saved__Evidence *evidence = record;
        search->next.place = (uint64_t)evidence->id + 1;
        if (evidence->order && !is_named(search, evidence))
            continue;
        search->next.found = true;
        const Wire__Finding *finding = evidence->finding;
        if ((finding && finding->time ? finding->time : evidence->id) >= search->request->since)
            json_array_append_new(search->page, findings_full(evidence));
    }
    *more = batch.count == BATCH;
    return NULL;
}

// Evidence outlives agents and tables, so a name is wrong only if nothing at all goes by it.
static Error *check_names(const Model *model, const Search *search) {
    Agent *target = NULL;
    TRY(select_target(model, search->request->target, &target));
    for (size_t i = 0; i < search->request->n_tables; i++) {
        bool known = model_has_streamless(model, &search->patterns[i]);
        FOR_EACH (source, model->agents)
            known = known || model_publishes(model, source, &search->patterns[i]);
        if (!known)
            return select_no_table(model, &search->patterns[i], "of a source or of these results");
    }
    return NULL;
}

static Error *search_stretch(Hub *hub, Search *search, Arena *arena, bool *more) {
    const Wire__ShowEvidence *request = search->request;
    search->patterns = ARENA_NEW(arena, Pattern, request->n_tables);
    for (size_t i = 0; i < request->n_tables; i++)
        TRY(pattern_parse(arena, request->tables[i], &search->patterns[i]));
    for (int i = 0; *more && i < STRETCH_BATCHES && json_array_size(search->page) < PAGE_ENTRIES;
         i++)
        TRY(search_batch(hub, search, more));
    return *more || search->next.found ? NULL : check_names(&hub->model, search);
}

Error *answer_evidence(Hub *hub, Call *call) {
    const Wire__AdminRequest *request = call->request->admin;
    Search search = {request->evidence, .page = json_array(), .next = WIRE__CURSOR__INIT};
    search.next.place = (uint64_t)(MAX(request->evidence->since, CLOCK_SLACK) - CLOCK_SLACK);
    if (request->cursor)
        search.next = *request->cursor;
    bool more = true;
    Error *error = search_stretch(hub, &search, &call->arena, &more);
    return admin_reply_page(call, error, search.page, more ? &search.next : NULL);
}
