#include "agent-hub/store/driver.h"

#include <string.h>

static Error *give_up(void *context, Error *refusal) {
    (void)context;
    return refusal;
}

const StoreWaiter STORE_NO_WAIT = {give_up, NULL};

const StoreDriver *store_driver(const StorePlace *place) {
    return place->url ? &POSTGRES_STORE : &SQLITE_STORE;
}

Error *store_check_url(const char *url) {
    return POSTGRES_STORE.check_url(url);
}

const char *store_schema(Arena *arena, const StorePlace *place) {
    return store_driver(place)->schema(arena);
}

Error *store_look(const StorePlace *place, Arena *arena, StoreSight *sight) {
    *sight = (StoreSight){.listen = place->listen};
    return store_driver(place)->look(place, arena, sight);
}

Error *store_has_forerunner(const StorePlace *place, bool *has) {
    SCOPED_ARENA(arena);
    StoreSight sight = {0};
    *has = false;
    if (place->url && place->folder)
        TRY(store_look(&(StorePlace){.folder = place->folder}, &arena, &sight));
    if (!sight.exists)
        return NULL;
    TRY(store_look(place, &arena, &sight));
    *has = !sight.exists;
    return NULL;
}

Error *store_destroy(const StorePlace *place) {
    return store_driver(place)->destroy(place);
}

Error *store_collect_backup(const StorePlace *place, const char *destination) {
    return store_driver(place)->collect_backup(place, destination);
}

Credentials hub_keys_new(const Credentials *hub) {
    Credentials keys = hub ? (Credentials){.name = "admin"} : (Credentials){.name = "hub"};
    keys.role = ROLE_ADMIN;
    key_pair_new(keys.public_key, keys.secret_key);
    memcpy(keys.hub_key, hub ? hub->public_key : keys.public_key, KEY_SIZE);
    return keys;
}
