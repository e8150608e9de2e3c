#include "common/retry.h"

#include "common/clock.h"
#include "common/log.h"
#include "common/random.h"

#include <string.h>

#define FIRST_DELAY (50 * MILLISECOND)
#define LONGEST_DELAY (2 * SECOND)

int64_t retry_failed(Retry *retry, Error *error) {
    if (!retry->error || strcmp(retry->error->message, error->message) != 0)
        log_error(error);
    error_free(retry->error);
    retry->error = error;
    retry->delay = retry->delay ? MIN(2 * retry->delay, LONGEST_DELAY) : FIRST_DELAY;
    return retry->delay - (int64_t)(random_id() % (uint64_t)(retry->delay / 2));
}

void retry_succeeded(Retry *retry) {
    if (retry->error)
        log_info("working again");
    retry_free(retry);
}

void retry_free(Retry *retry) {
    error_free(retry->error);
    *retry = (Retry){0};
}
