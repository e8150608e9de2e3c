#include "agent-target/postgres/postgres.h"

#include "agent-target/postgres/alter.h"
#include "agent-target/postgres/datasets.h"
#include "agent-target/postgres/ddl.h"
#include "agent-target/postgres/indexes.h"
#include "agent-target/postgres/knot/members.h"
#include "agent-target/postgres/knot/needs.h"
#include "agent-target/postgres/knot/solve.h"
#include "agent-target/postgres/leftovers.h"
#include "agent-target/postgres/mirror/mirror.h"
#include "agent-target/postgres/ownership.h"
#include "agent-target/postgres/parking.h"
#include "agent-target/postgres/record.h"
#include "agent-target/postgres/rights.h"
#include "agent-target/postgres/sequences.h"
#include "agent-target/postgres/singly.h"
#include "agent-target/postgres/streams.h"
#include "agent-target/postgres/writes.h"

static void print_sql(Buffer *out) {
    pg_part_sql(out, &TARGET_PART);
}

static Error *connect_to(const Config *config, const char *target, Destination **destination) {
    return destination_connect(config_text(config, "database"), target, destination);
}

static const TryDriver TRIES = {
    .begin = destination_begin_try,
    .end = destination_end_try,
    .defer_constraints = destination_defer_constraints,
    .judges_transactions = destination_judges_transactions,
    .upsert_singly = singly_upsert,
};

static const KnotDriver KNOTS = {
    .cause = writes_cause,
    .add = knot_add,
    .find_needs = knot_find_needs,
    .prepare = knot_prepare,
    .write = knot_write,
    .end = knot_end,
};

static const PlanDriver PLANS = {
    .finish = destination_finish,
    .save_tuning = streams_save_tuning,
};

static const SweepDriver SWEEPS = {
    .set_record_aside = record_set_aside,
    .gather_rest = record_gather_rest,
};

const ApplyDriver POSTGRES_APPLY = {
    .check_url = pg_check_url,
    .print_sql = print_sql,
    .connect = connect_to,
    .close = destination_close,
    .step_aside = destination_step_aside,
    .set_vigil = destination_set_vigil,
    .check = rights_check,
    .check_rights = rights_check_table,
    .uninstall = streams_uninstall,
    .release_streams = streams_release,
    .open_stream = streams_open,
    .read_cut = streams_read_cut,
    .observe_stream = streams_observe,
    .save_table = streams_save_table,
    .begin = destination_begin,
    .commit = destination_commit,
    .roll_back = destination_roll_back,
    .examine = ownership_examine,
    .plan_alterations = alter_plan,
    .plan_parting = leftovers_free_table,
    .alter = alter_run,
    .extend_types = ddl_extend_types,
    .add_key = alter_add_key,
    .copy_indexes = indexes_copy,
    .advance_sequence = sequences_advance,
    .locate = ownership_locate,
    .inspect = binding_read,
    .forget = binding_forget,
    .write = writes_run,
    .run_query = datasets_run_query,
    .list_columns = datasets_list_columns,
    .reset_record = record_reset,
    .count_rest = record_count_rest,
    .read_rest = record_read_rest,
    .keep_rest = record_keep_rest,
    .forget_kept = record_forget_kept,
    .park = parking_add,
    .unpark = parking_remove,
    .unpark_all = parking_clear,
    .count_parked = parking_count,
    .read_parked = parking_read,
    .indexes_rounds = true,
    .tries = &TRIES,
    .knots = &KNOTS,
    .plans = &PLANS,
    .sweeps = &SWEEPS,
    .mirror = &POSTGRES_MIRROR,
};
