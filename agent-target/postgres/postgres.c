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
#include "agent-target/postgres/sequences.h"
#include "agent-target/postgres/streams.h"
#include "agent-target/postgres/writes.h"

static void print_sql(Buffer *out) {
    pg_part_sql(out, &TARGET_PART);
}

const ApplyDriver POSTGRES_APPLY = {
    .check_url = pg_check_url,
    .print_sql = print_sql,
    .connect = destination_connect,
    .close = destination_close,
    .step_aside = destination_step_aside,
    .set_vigil = destination_set_vigil,
    .check = destination_check,
    .uninstall = streams_uninstall,
    .release_streams = streams_release,
    .open_stream = streams_open,
    .observe_stream = streams_observe,
    .save_table = streams_save_table,
    .save_tuning = streams_save_tuning,
    .begin = destination_begin,
    .commit = destination_commit,
    .roll_back = destination_roll_back,
    .finish = destination_finish,
    .begin_try = destination_begin_try,
    .end_try = destination_end_try,
    .defer_constraints = destination_defer_constraints,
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
    .cause = writes_cause,
    .run_query = datasets_run_query,
    .list_columns = datasets_list_columns,
    .reset_record = record_reset,
    .count_rest = record_count_rest,
    .read_rest = record_read_rest,
    .keep_rest = record_keep_rest,
    .set_record_aside = record_set_aside,
    .gather_rest = record_gather_rest,
    .forget_kept = record_forget_kept,
    .park = parking_add,
    .unpark = parking_remove,
    .unpark_all = parking_clear,
    .count_parked = parking_count,
    .read_parked = parking_read,
    .add_to_knot = knot_add,
    .find_needs = knot_find_needs,
    .solve_knot = knot_solve,
    .end_knot = knot_end,
    .mirror = &POSTGRES_MIRROR,
};
