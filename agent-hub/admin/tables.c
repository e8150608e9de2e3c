// The status page's list of tables.
#include "agent-hub/admin/listings.h"

static json_t *json_of_published(const Stream *stream, const Table *table) {
    json_int_t takers = 0;
    json_t *loading = json_array();
    json_t *refusing = json_array();
    FOR_EACH (follower, stream->followers) {
        const Claim *claim = follower_claim(follower, table);
        if (!claim->granted || follower->target->revoked)
            continue;
        takers += claim->taken;
        if (claim->failed || claim_is_pending(claim))
            json_array_append_new(claim->failed ? refusing : loading,
                                  json_string(follower->target->name));
    }
    const Wire__Table *shape = table->shape;
    json_t *key = json_array();
    for (size_t i = 0; i < shape->key_columns; i++)
        json_array_append_new(key, json_of_text(shape->columns[i]->name));
    return json_pack("{ss so so so sI sI so so}", "source", stream->source->name, "group",
                     json_of_text(stream->group), "table", json_of_table(shape), "key", key,
                     "columns", (json_int_t)shape->n_columns, "targets", takers, "loading_at",
                     loading, "refused_at", refusing);
}

json_t *listings_tables(const Model *model) {
    json_t *list = json_array();
    FOR_EACH (stream, model->streams) {
        FOR_EACH (table, stream->catalog.order) {
            if (stream_publishes(stream, table))
                json_array_append_new(list, json_of_published(stream, table));
        }
    }
    return list;
}
