#include "common/clock.h"
#include "common/dataset.h"
#include "tests/unit/support.h"

static const Option OPTIONS[] = {
    {.name = "key", .type = OPTION_NAMES, .scope = SCOPE_TABLE},
    {.name = "pace", .scope = SCOPE_TABLE, .per_dataset = true},
    {.name = "hub"},
    DATASET_OPTIONS,
};

static const ConfigSchema SCHEMA = {"agent", OPTIONS, COUNT_OF(OPTIONS)};

static Config *config; // of the running test
static Datasets datasets;

static Error *load(const char *text) {
    write_file("a.ini", span_of(arena_format(test_arena(), "[agent]\n%s", text)));
    TRY(config_read("a.ini", &SCHEMA, &config));
    return datasets_read(config, test_arena(), &datasets);
}

TEST(a_dataset_takes_only_its_own_key_but_inherits_a_shared_option) {
    ASSERT_OK(load("key = id\npace = 1\n[dataset plain]\nquery = table a\n"
                   "[Dataset Log]\nquery = select 1\n  from b\ntable = s.\"T\"\nkind = partial\n"
                   "[dataset log]\nsafety_delta = 2s\nkey = a, \"B*\"\npace = 2\n"
                   "operation_column = op\ntime_column = at\n"));
    ck_assert_uint_eq(datasets.count, 2);
    const Wire__Dataset *plain = datasets_find(datasets, "plain");
    ck_assert_uint_eq(plain->n_key, 0);
    ck_assert_str_eq(plain->table, "");
    ck_assert_str_eq(config_for_dataset(config, "plain", "pace")->text, "1");
    const Wire__Dataset *log = datasets_find(datasets, "LOG");
    ck_assert_str_eq(dataset_query(config, log), "select 1\n  from b");
    ck_assert_str_eq(log->table, "s.\"T\"");
    ck_assert_int_eq(log->kind, WIRE__DATASET__KIND__PARTIAL);
    ck_assert_int_eq(log->safety_delta_us, 2 * SECOND);
    ck_assert_str_eq(log->key[1], "B*");
    ck_assert_str_eq(log->time_column, "at");
    ck_assert_str_eq(config_for_dataset(config, "log", "pace")->text, "2");
    ck_assert_str_eq(config_for_table(config, (TableName){.table = "log"}, "key")->text, "id");
    ck_assert_ptr_null(datasets_find(datasets, "other"));
}

static const char *const MISTAKES[][2] = {
    {"[dataset d]", "a.ini:2: [dataset d] lacks query"},
    {"[dataset a*]", "\"a*\" cannot be a dataset's name"},
    {"query = q", "query cannot be set in [agent]; hint: move it to [dataset NAME]"},
    {"[dataset d]\nhub = h", "hub cannot be set in [dataset d]"},
    {"[dataset d]\ntable = t", "a.ini:3: table: \"t\" is not the name of one table"},
    {"[dataset d]\ntable = s.*", "is not the name of one table"},
    {"[dataset d]\ntable = s.a, s.b", "is not the name of one table"},
    {"[dataset d]\nkey = a, b*", "key: b* is a pattern"},
    {"[dataset d]\ntime_column = a, b", "is more than one column"},
    {"[dataset d]\nquery = q\ntime_column = a", "a.ini:4: time_column: the dataset d lacks oper"},
    {"[dataset d]\nquery = q\ntime_column = a\noperation_column = A", "also the operation_column"},
    {"[dataset d]\nquery = select a\nfrom t", "indent the further lines of a query"},
};

TEST_EACH(a_mistake_in_a_dataset_is_named, COUNT_OF(MISTAKES)) {
    ASSERT_FAILS(load(MISTAKES[_i][0]), MISTAKES[_i][1]);
}
