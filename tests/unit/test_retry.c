#include "common/clock.h"
#include "common/log.h"
#include "common/retry.h"
#include "tests/unit/support.h"

#include <stdio.h>

static void log_to_file(void) {
    ck_assert_ptr_nonnull(freopen("log", "we", stderr));
    log_plainly("test");
}

static const char *logged(void) {
    ck_assert_int_eq(fflush(stderr), 0);
    return read_file("log");
}

static int64_t fail_with(Retry *retry, const char *message) {
    return retry_failed(retry, error_new(ERROR_RETRY, "%s", message));
}

TEST(waits_grow_to_a_limit_vary_and_start_over_after_success) {
    log_to_file();
    Retry retry = {0};
    int64_t waits[100];
    for (size_t i = 0; i < COUNT_OF(waits); i++) {
        waits[i] = fail_with(&retry, "down");
        ck_assert(waits[i] > (i < 10 ? 0 : SECOND) && waits[i] <= 2 * SECOND);
    }
    ck_assert(waits[0] < waits[2] && waits[2] < waits[4]);
    ck_assert(waits[97] != waits[98] || waits[98] != waits[99]);
    retry_succeeded(&retry);
    ck_assert_ptr_null(retry.error);
    ck_assert_int_lt(fail_with(&retry, "down"), waits[2]);
    retry_free(&retry);
}

TEST(only_a_change_is_logged) {
    log_to_file();
    Retry retry = {0};
    retry_succeeded(&retry);
    fail_with(&retry, "down");
    fail_with(&retry, "down");
    fail_with(&retry, "full");
    ck_assert_str_eq(retry.error->message, "full");
    retry_succeeded(&retry);
    retry_succeeded(&retry);
    ck_assert_str_eq(logged(), "test: down\ntest: full\ntest: working again\n");
}

TEST(a_message_cannot_forge_a_line_or_steer_a_terminal) {
    log_to_file();
    log_info("%s", "a\nb\x1b[2J");
    ck_assert_str_eq(logged(), "test: a\\x0ab\\x1b[2J\n");
}
