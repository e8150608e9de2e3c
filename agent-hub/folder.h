// The hub's data folder: its lock, the hub's key pair and the local admin credential. Whoever holds
// the lock may use the store.
#pragma once

#include "common/credentials.h"

typedef struct {
    int lock;
    Credentials hub;
    Credentials admin;
} Folder;

bool folder_exists(const char *path);
bool folder_is_locked(const char *path);

// Makes whatever is missing. Fails with ERROR_RETRY if another program keeps the lock for longer
// than `patience`.
MUST_CHECK Error *folder_open(const char *path, int64_t patience, Folder *folder);
void folder_close(Folder *folder);
// Removes the keys, and the folder if that leaves it empty.
MUST_CHECK Error *folder_destroy(const char *path);

// Needs no lock. Fails with ERROR_RETRY if the credential has not been made yet.
MUST_CHECK Error *folder_read_admin(const char *path, Credentials *admin);
