// `rowcast audit`: searches the kept audit chunks for one key, a stretch at a time, so that
// replication goes on in between.
#include "agent-hub/admin/commands.h"
#include "agent-hub/admin/selection.h"
#include "common/chunk.h"
#include "common/rows.h"

#include <stdlib.h>

#define PAGE_LINES 500
#define STRETCH_LABELS 4096
#define STRETCH_TEXT (4 * MIB)

typedef struct {
    Hub *hub;
    Agent *target; // or NULL for all
    const Stream *stream;
    const Table *table;
    Buffer key;
    ChunkCodec *codec;
    Arena arena;
    Span *shown; // by follower: its last change, which a row that moved has under two routes
    json_t *page;
    Wire__Cursor next; // the first line that has not been looked at
} Search;

// A line of an AUDITS chunk.
typedef struct {
    uint64_t cut;
    Span action;
    Span statement;
    Span time;
    Span route;
} Change;

static Error *find_table(Search *search, const char *name) {
    const Model *model = &search->hub->model;
    Pattern pattern;
    TRY(pattern_parse(&search->arena, name, &pattern));
    int best = -1;
    const char *rival = NULL;
    FOR_EACH (stream, model->streams) {
        FOR_EACH (table, stream->catalog.order) {
            int rank = stream_publishes(stream, table); // today's table comes first
            if (rank < best || !pattern_matches(&pattern, stream_table_name(stream, table)))
                continue;
            rival = rank == best && rank
                        ? table_name_text(&search->arena,
                                          stream_table_name(search->stream, search->table))
                        : NULL;
            best = rank;
            search->stream = stream;
            search->table = table;
        }
    }
    if (!search->table)
        return select_no_table(model, &pattern, "of any source");
    if (!rival)
        return NULL;
    return error_hint(
        error_new(ERROR_USAGE, "%s matches several tables", name), "name one, such as %s or %s",
        rival, table_name_text(&search->arena, stream_table_name(search->stream, search->table)));
}

static Error *build_key(Search *search, const Wire__ShowAudit *request) {
    const Wire__Table *shape = search->table->shape;
    for (size_t i = 0; i < request->n_key; i++) {
        buffer_add_text(&search->key, i > 0 ? "\t" : "");
        field_encode(&search->key, span_of(request->key[i]));
    }
    // The shape of a removed table may have no columns left.
    if (request->n_key > 0 && (request->n_key == shape->key_columns || shape->key_columns == 0))
        return NULL;
    return error_hint(error_new(ERROR_USAGE, "the key of %s is (%s)", request->table,
                                table_key_text(&search->arena, search->table)),
                      "give one argument for each of its columns");
}

static bool is_truncate(const Change *change) {
    return span_equal(change->action, span_of("T"));
}

// Returns whether the line is about the key.
static bool read_change(const Search *search, Span line, size_t key_columns, Change *change) {
    Span key = row_prefix(line, key_columns);
    if (key.size + 1 >= line.size)
        return false;
    Span rest = {line.data + key.size + 1, line.size - key.size - 1};
    change->route = span_of("");
    if (!row_next_field(&rest, &change->action) || !row_next_field(&rest, &change->statement) ||
        !row_next_field(&rest, &change->time))
        return false;
    row_next_field(&rest, &change->route);
    return span_equal(key, buffer_span(&search->key)) ||
           (is_truncate(change) && field_is_null(row_prefix(key, 1)));
}

static bool concerns(const Search *search, const Follower *follower, const Change *change) {
    const Claim *claim = follower_claim(follower, search->table);
    bool declined = follower_declines(follower, search->table) && !search->table->shape->removed;
    return (!search->target || follower->target == search->target) && claim->granted && !declined &&
           (is_truncate(change) ||
            follower_has_route(follower, search->table, change->cut, change->route));
}

static Error *read_flag(const Search *search, const Follower *follower, const Change *change,
                        const char **flag, int64_t *time) {
    const Claim *claim = follower_claim(follower, search->table);
    bool awaits_load = claim_is_pending(claim) && change->cut <= follower->joined_at;
    *flag = "N";
    *time = 0;
    if (!follower->placed || follower->position.number < change->cut || follower->lost ||
        awaits_load || (claim->failed && !claim->taken))
        return NULL;
    bool parked = false;
    RowKey row = {search->table->id, buffer_span(&search->key)};
    TRY(store_read_flag(search->hub->store, follower_key(follower), row, change->cut, &parked,
                        time));
    if (parked)
        *flag = "E";
    else if (follower_has_listed(follower, change->cut))
        *flag = "Y";
    else
        *time = 0;
    return NULL;
}

static json_int_t number_of(Span digits) {
    SCOPED_ARENA(arena);
    return strtoll(arena_copy(&arena, digits.data, digits.size), NULL, 10);
}

static Error *add_change(Search *search, const Change *change) {
    const Stream *stream = search->stream;
    Span identity = {change->action.data,
                     (size_t)(change->time.data - change->action.data) + change->time.size};
    identity.data = arena_copy(&search->arena, identity.data, identity.size);
    for (size_t i = 0; i < stream->followers.count; i++) {
        const Follower *follower = stream->followers.items[i];
        if (!concerns(search, follower, change) || span_equal(search->shown[i], identity))
            continue;
        search->shown[i] = identity;
        const char *flag = NULL;
        int64_t time = 0;
        TRY(read_flag(search, follower, change, &flag, &time));
        json_array_append_new(
            search->page,
            json_pack("{ss ss so so sI so sI ss so}", "target", follower->target->name, "source",
                      stream->source->name, "table", json_of_table(search->table->shape), "action",
                      json_of_span(change->action), "statement", number_of(change->statement),
                      "changed_at", json_of_time(number_of(change->time)), "cut",
                      (json_int_t)change->cut, "processed", flag, "processed_at",
                      json_of_time(time)));
    }
    return NULL;
}

static bool is_full(const Search *search) {
    return json_array_size(search->page) >= PAGE_LINES;
}

// Leaves next.row at 0 if it gets to the chunk's end.
static Error *search_chunk(Search *search, Label label) {
    SCOPED_ARENA(arena);
    Span text = {0};
    TRY(store_read_payload(search->hub->store, label, &arena));
    TRY(chunk_open(search->codec, &arena, label.chunk, &text));
    size_t key_columns = row_field_count(buffer_span(&search->key));
    uint32_t row = 0;
    for (Span line; rows_next(&text, &line); row++) {
        Change change = {.cut = label.key.cut};
        if (row < search->next.row || !read_change(search, line, key_columns, &change))
            continue;
        TRY(add_change(search, &change));
        if (is_full(search)) {
            search->next.row = row + 1;
            return NULL;
        }
    }
    search->next.row = 0;
    return NULL;
}

// Sets *more unless it gets to the head.
static Error *search_stretch(Search *search, bool *more) {
    const Stream *stream = search->stream;
    Wire__Cursor *next = &search->next;
    if (next->cut <= stream->base.number) {
        wire__cursor__init(next);
        next->cut = stream->base.number + 1;
    }
    Labels labels = {0};
    TRY(store_list_chunks(search->hub->store, (ChunkKey){stream->id, next->cut, next->chunk},
                          stream->head.number, STRETCH_LABELS, &search->arena, &labels));
    size_t i = 0;
    for (size_t size = 0; i < labels.count && size < STRETCH_TEXT && !is_full(search); i++) {
        Label label = labels.items[i];
        if (label.chunk->kind == WIRE__CHUNK__KIND__AUDITS &&
            label.chunk->table == search->table->id) {
            TRY(search_chunk(search, label));
            size += label.chunk->size;
        }
        next->cut = label.key.cut;
        next->chunk = label.key.ordinal + (next->row == 0);
    }
    *more = next->row > 0 || i < labels.count || labels.count == STRETCH_LABELS;
    return NULL;
}

static Error *run(Search *search, const Wire__AdminRequest *request, bool *more) {
    TRY(select_target(&search->hub->model, request->audit->target, &search->target));
    TRY(find_table(search, request->audit->table));
    TRY(build_key(search, request->audit));
    search->shown = ARENA_NEW(&search->arena, Span, search->stream->followers.count);
    if (request->cursor)
        search->next = *request->cursor;
    return search_stretch(search, more);
}

// The processed times are read from the store.
Error *take_audit(Hub *hub, Call *call) {
    (void)call;
    hub_save_positions(hub);
    return NULL;
}

Error *answer_audit(Hub *hub, Call *call) {
    Search search = {
        .hub = hub, .codec = chunk_codec_new(), .page = json_array(), .next = WIRE__CURSOR__INIT};
    bool more = false;
    Error *error = run(&search, call->request->admin, &more);
    error = admin_reply_page(call, error, search.page, more ? &search.next : NULL);
    chunk_codec_free(search.codec);
    buffer_free(&search.key);
    arena_free(&search.arena);
    return error;
}
