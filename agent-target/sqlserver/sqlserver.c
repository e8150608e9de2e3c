#include "agent-target/sqlserver/sqlserver.h"

#include "agent-target/sqlserver/alter.h"
#include "agent-target/sqlserver/binding.h"
#include "agent-target/sqlserver/datasets.h"
#include "agent-target/sqlserver/grants.h"
#include "agent-target/sqlserver/indexes.h"
#include "agent-target/sqlserver/knot/members.h"
#include "agent-target/sqlserver/knot/needs.h"
#include "agent-target/sqlserver/knot/solve.h"
#include "agent-target/sqlserver/leftovers.h"
#include "agent-target/sqlserver/mirror/reader.h"
#include "agent-target/sqlserver/ownership.h"
#include "agent-target/sqlserver/parking.h"
#include "agent-target/sqlserver/record.h"
#include "agent-target/sqlserver/sequences.h"
#include "agent-target/sqlserver/streams.h"
#include "agent-target/sqlserver/transaction.h"
#include "agent-target/sqlserver/writes.h"

#include <strings.h>

static void print_sql(Buffer *out) {
    ms_part_sql(out, &MS_TARGET_PART);
}

// Every database has a role named public, and no schema can have that name.
static const char *place_schema(const char *schema) {
    return strcasecmp(schema, "public") == 0 ? "dbo" : schema;
}

static const TryDriver TRIES = {
    .begin = ms_begin_try,
    .end = ms_end_try,
};

static const KnotDriver KNOTS = {
    .cause = ms_writes_cause,
    .add = ms_knot_add,
    .find_needs = ms_knot_find_needs,
    .prepare = ms_knot_prepare,
    .write = ms_knot_write,
    .end = ms_knot_end,
};

static const PlanDriver PLANS = {
    .finish = ms_finish,
    .save_tuning = ms_streams_save_tuning,
};

const ApplyDriver SQLSERVER_APPLY = {
    .check_url = ms_check_url,
    .print_sql = print_sql,
    .place_schema = place_schema,
    .connect = ms_destination_connect,
    .close = ms_destination_close,
    .step_aside = ms_destination_step_aside,
    .set_vigil = ms_destination_set_vigil,
    .check = ms_grants_check,
    .uninstall = ms_streams_uninstall,
    .release_streams = ms_streams_release,
    .open_stream = ms_streams_open,
    .read_cut = ms_streams_read_cut,
    .observe_stream = ms_streams_observe,
    .save_table = ms_streams_save_table,
    .begin = ms_begin,
    .commit = ms_commit,
    .roll_back = ms_roll_back,
    .examine = ms_ownership_examine,
    .plan_alterations = ms_alter_plan,
    .plan_parting = ms_leftovers_free_table,
    .alter = ms_alter_run,
    .copy_indexes = ms_indexes_copy,
    .advance_sequence = ms_sequences_advance,
    .locate = ms_ownership_locate,
    .inspect = ms_binding_read,
    .forget = ms_binding_forget,
    .write = ms_writes_run,
    .run_query = ms_datasets_run_query,
    .list_columns = ms_datasets_list_columns,
    .reset_record = ms_record_reset,
    .count_rest = ms_record_count_rest,
    .read_rest = ms_record_read_rest,
    .keep_rest = ms_record_keep_rest,
    .forget_kept = ms_record_forget_kept,
    .park = ms_parking_add,
    .unpark = ms_parking_remove,
    .unpark_all = ms_parking_clear,
    .count_parked = ms_parking_count,
    .read_parked = ms_parking_read,
    .indexes_rounds = true,
    .tries = &TRIES,
    .knots = &KNOTS,
    .plans = &PLANS,
    .mirror = &LOCAL_MIRROR,
    .reader = &MS_READER,
};
