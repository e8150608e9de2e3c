// Where the hub's store is, and who may use it: one program at a time.
#pragma once

#include "common/credentials.h"
#include "common/memory.h"

typedef struct {
    const char *folder; // of the embedded store; may be NULL with a URL
    const char *url;    // of a store that several hubs share, or NULL
    const char *listen; // of this hub
} StorePlace;

typedef struct {
    Credentials hub;
    Credentials admin; // for a CLI that has the hub's config
} HubKeys;

// What can be seen of a store without opening it.
typedef struct {
    const char *name; // for messages
    bool exists;
    bool in_use;
    // While it is in use:
    Credentials admin;
    const char *listen; // of the hub that has it
    const char *host;   // where that hub runs; NULL for this machine
} StoreSight;

// Called again and again while another program has the store. It takes `refusal` over, and waits a
// little or gives up with an error.
typedef struct {
    Error *(*wait)(void *context, Error *refusal);
    void *context;
} StoreWaiter;

typedef struct {
    bool complete;
    double share; // from 0 to 1
} BackupProgress;

extern const StoreWaiter STORE_NO_WAIT;

MUST_CHECK Error *store_check_url(const char *url);
const char *store_schema(Arena *arena, const StorePlace *place);
MUST_CHECK Error *store_look(const StorePlace *place, Arena *arena, StoreSight *sight);
// Whether a shared store has yet to be made, and will start as a copy of the embedded one.
MUST_CHECK Error *store_has_forerunner(const StorePlace *place, bool *has);
// Removes the keys too. Fails while the store is in use.
MUST_CHECK Error *store_destroy(const StorePlace *place);
// Moves the copy that store_back_up() has completed into an empty folder, and adds the keys.
MUST_CHECK Error *store_collect_backup(const StorePlace *place, const char *destination);

// Credentials with a new key pair: the hub's own if `hub` is NULL, else those of its CLI.
Credentials hub_keys_new(const Credentials *hub);
