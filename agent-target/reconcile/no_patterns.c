// Lets the agent link without patterns.c, whose definitions win. It goes when that file is there.
#include "agent-target/reconcile/patterns.h"

__attribute__((weak)) bool pattern_needs_all_rows(const Wire__Order *order) {
    (void)order;
    return false;
}

__attribute__((weak)) Error *pattern_check(Attempt *attempt) {
    return error_new(ERROR_USAGE, "this build cannot repair %s", attempt->item->name);
}

__attribute__((weak)) Error *pattern_apply(Attempt *attempt) {
    return pattern_check(attempt);
}
