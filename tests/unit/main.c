// Runs the tests that TEST() has added. CK_RUN_CASE=NAME picks one.
#include "tests/unit/support.h"

#include <ftw.h>
#include <sodium.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#define TIMEOUT_SECONDS 60

static Suite *whole_suite(void) {
    static Suite *suite;
    if (!suite)
        suite = suite_create("rowcast");
    return suite;
}

static void enter_empty_folder(void) {
    char folder[] = "test-XXXXXX";
    ck_assert(mkdtemp(folder) && chdir(folder) == 0);
}

void test_add(const TTest *test, int count) {
    TCase *test_case = tcase_create(test->name);
    tcase_add_checked_fixture(test_case, enter_empty_folder, NULL);
    tcase_set_timeout(test_case, TIMEOUT_SECONDS);
    tcase_add_loop_test(test_case, test, 0, count);
    suite_add_tcase(whole_suite(), test_case);
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *place) {
    (void)status;
    (void)kind;
    (void)place;
    return remove(path);
}

int main(void) {
    char folder[] = "/tmp/rowcast-unit-XXXXXX";
    if (sodium_init() < 0 || !mkdtemp(folder) || chdir(folder) != 0) {
        perror("cannot prepare the tests");
        return EXIT_FAILURE;
    }
    SRunner *runner = srunner_create(whole_suite());
    srunner_run_all(runner, CK_ENV);
    bool passed = srunner_ntests_run(runner) > 0 && srunner_ntests_failed(runner) == 0;
    srunner_free(runner);
    bool removed = nftw(folder, remove_entry, 8, FTW_DEPTH | FTW_PHYS) == 0;
    return passed && removed ? EXIT_SUCCESS : EXIT_FAILURE;
}
