// The file that `rowcast enroll` writes: who an agent is, and which hub it trusts.
#pragma once

#include "common/error.h"

#define KEY_SIZE 32
#define AGENT_NAME_MAX 63

typedef enum {
    ROLE_SOURCE,
    ROLE_TARGET,
    ROLE_ADMIN
} Role;

typedef struct {
    char name[AGENT_NAME_MAX + 1];
    Role role;
    uint8_t hub_key[KEY_SIZE];
    uint8_t public_key[KEY_SIZE];
    uint8_t secret_key[KEY_SIZE];
} Credentials;

const char *role_name(Role role);
void key_pair_new(uint8_t public_key[KEY_SIZE], uint8_t secret_key[KEY_SIZE]);

// Fails unless the file is for `role`.
MUST_CHECK Error *credentials_read(const char *path, Role role, Credentials *credentials);
// Writes a new file, durably, that only its owner can read. Fails if the path exists.
MUST_CHECK Error *credentials_write(const char *path, const Credentials *credentials);
