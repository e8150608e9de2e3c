#include "common/random.h"

#include <sodium.h>

uint64_t random_id(void) {
    uint64_t id = 0;
    while (id == 0) {
        randombytes_buf(&id, sizeof id);
        id >>= 1;
    }
    return id;
}
