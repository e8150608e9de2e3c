#include "common/clock.h"
#include "common/config.h"
#include "tests/unit/support.h"

#include <sys/stat.h>

static Error *check_hub(const char *text) {
    return text[0] == 'h' ? NULL : error_new(ERROR_OPERATOR, "that is no hub");
}

static const Option OPTIONS[] = {
    {.name = "hub", .required = true, .check = check_hub, .help = "The hub's address."},
    {.name = "data", .type = OPTION_PATH},
    {.name = "tables", .type = OPTION_TABLES},
    {.name = "into", .scope = SCOPE_TABLE, .fallback = "default"},
    {.name = "interval", .type = OPTION_DURATION, .scope = SCOPE_GROUP, .fallback = "1m"},
};

static const ConfigSchema SCHEMA = {"agent", OPTIONS, COUNT_OF(OPTIONS)};

static const TableName TABLES[] = {{"shop", "public", "client"}, {"shop", "sales", "invoice"}};

static Config *config; // of the running test

static Error *load(const char *text) {
    config_free(config);
    mkdir("etc", 0700);
    write_file("etc/a.ini", span_of(text));
    return config_read("etc/a.ini", &SCHEMA, &config);
}

static const char *into(const char *schema, const char *table) {
    return config_for_table(config, (TableName){"shop", schema, table}, "into")->text;
}

TEST(an_option_that_is_not_set_has_its_default_or_nothing) {
    ASSERT_OK(load("[Agent]\nhub = h\ninterval =\n"));
    ck_assert_int_eq(config_get(config, "interval")->number, 60 * SECOND);
    ck_assert_ptr_null(config_get(config, "data"));
}

TEST(a_path_is_relative_to_the_config_file) {
    ASSERT_OK(load("[agent]\nhub = h\ndata = here\n"));
    ck_assert_str_eq(config_text(config, "data"), "etc/here");
    ASSERT_OK(load("[agent]\nhub = h\ndata = /there\n"));
    ck_assert_str_eq(config_text(config, "data"), "/there");
}

TEST(the_most_specific_section_wins_in_any_order) {
    ASSERT_OK(load("[table public.credit_card]\ninto = exact\n"
                   "[TABLE public.*]\ninto = schema\n"
                   "[table public.credit_*]\ninto = prefix\n"
                   "[table public.silent]\n"
                   "[table public.reset]\ninto =\n"
                   "[agent]\nhub = h\ninto = main\n"));
    ck_assert_str_eq(into("public", "credit_card"), "exact");
    ck_assert_str_eq(into("public", "credit_line"), "prefix");
    ck_assert_str_eq(into("public", "silent"), "schema");
    ck_assert_str_eq(into("public", "reset"), "default");
    ck_assert_str_eq(into("sales", "credit_card"), "main");
}

TEST(a_group_section_sets_only_its_group) {
    ASSERT_OK(load("[agent]\nhub = h\ninterval = 2s\n[group History]\ninterval = 3s\n"));
    ck_assert_int_eq(config_for_group(config, "history", "interval")->number, 3 * SECOND);
    ck_assert_int_eq(config_for_group(config, "main", "interval")->number, 2 * SECOND);
    ASSERT_OK(config_check_groups(config, (const char *[]){"main", "history"}, 2));
    ASSERT_FAILS(config_check_groups(config, (const char *[]){"main"}, 1),
                 "usage: etc/a.ini:4: [group History]: History matches no group");
}

static const char *const MISTAKES[][2] = {
    {"", "usage: etc/a.ini has no [agent] section"},
    {"hub = h", "a.ini:1: hub stands before any section; hint: start the file with [agent]"},
    {"\n[agent]", "a.ini:2: [agent] lacks hub; hint: add `hub = ...`. The hub's address."},
    {"[agent]\nhub =", "[agent] lacks hub"},
    {"[agnet]", "a.ini:1: unknown section [agnet]; hint: did you mean agent?"},
    {"[tables a]", "unknown section [tables]; hint: did you mean table?"},
    {"[table]", "a.ini:1: the section [table] has no name"},
    {"[table a.b.c]", "a.ini:1: \"a.b.c\" is not a well-formed name"},
    {"[agent]\r\n\r\ntabels = a", "a.ini:3: unknown option tabels; hint: did you mean tables?"},
    {"[agent]\ncolour = a", "unknown option colour; hint: --help lists the options"},
    {"[agent]\nhub = h\n[agent]\nHUB = h", "a.ini:4: hub is set twice; hint: remove it here or on "
                                           "line 2"},
    {"[table a]\nhub = h", "a.ini:2: hub cannot be set in [table a]; hint: move it to [agent]"},
    {"[group a]\ninto = b", "a.ini:2: into cannot be set in [group a]"},
    {"[agent]\ninterval = soon", "usage: etc/a.ini:2: interval: \"soon\" is not a duration"},
    {"[agent]\nhub = x", "usage: etc/a.ini:2: hub: that is no hub"},
};

TEST_EACH(a_mistake_names_file_line_and_option, COUNT_OF(MISTAKES)) {
    ASSERT_FAILS(load(MISTAKES[_i][0]), MISTAKES[_i][1]);
    ck_assert_ptr_null(config);
}

static const char *const STRAY_NAMES[][2] = {
    {"tables = sales.*, public.clinet",
     "usage: etc/a.ini:3: tables: public.clinet matches no table; hint: did you mean "
     "public.client?"},
    {"tables = store:*", "store:* matches no table"},
    {"[table invoce]", "a.ini:3: [table invoce]: invoce matches no table that this agent takes; "
                       "hint: did you mean invoice?"},
    {"tables = public.*\n[table invoice]", "a.ini:4: [table invoice]: invoice matches no table"},
};

TEST_EACH(a_name_that_matches_nothing_is_an_error, COUNT_OF(STRAY_NAMES)) {
    ASSERT_OK(load(arena_format(test_arena(), "[agent]\nhub = h\n%s", STRAY_NAMES[_i][0])));
    ASSERT_FAILS(config_check_tables(config, TABLES, COUNT_OF(TABLES)), STRAY_NAMES[_i][1]);
}

TEST(names_that_match_pass_the_check) {
    ASSERT_OK(load("[agent]\nhub = h\ntables = public.*, invoice\n[table shop:sales.*]"));
    ASSERT_OK(config_check_tables(config, TABLES, COUNT_OF(TABLES)));
}
