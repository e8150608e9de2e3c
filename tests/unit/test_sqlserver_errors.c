#include "common/sqlserver/connection.h"
#include "common/sqlserver/errors.h"
#include "tests/unit/support.h"

TEST(errors_are_classed_by_microsofts_numbers) {
    const int cases[][3] = {
        {1205, 13, ERROR_RETRY},    {3960, 16, ERROR_RETRY},   {1222, 16, ERROR_RETRY},
        {824, 24, ERROR_RETRY},     {2627, 14, ERROR_ROW},     {547, 16, ERROR_ROW},
        {2628, 16, ERROR_ROW},      {9436, 16, ERROR_ROW},     {50001, 16, ERROR_ROW},
        {229, 14, ERROR_OPERATOR},  {208, 16, ERROR_OPERATOR}, {1105, 17, ERROR_OPERATOR},
        {9002, 17, ERROR_OPERATOR}, {102, 15, ERROR_OPERATOR}, {513, 16, ERROR_ROW},
        {537, 16, ERROR_ROW},       {3930, 16, ERROR_ROW},     {8623, 16, ERROR_ROW},
        {13535, 16, ERROR_RETRY},   {952, 16, ERROR_RETRY},    {13606, 16, ERROR_ROW},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        Error *error = ms_server_error(cases[i][0], cases[i][1], "It\r\nfailed.");
        ck_assert_int_eq(error->class, cases[i][2]);
        ck_assert_int_eq(ms_error_number(error), cases[i][0]);
        ASSERT_FAILS(error, "It failed (error ");
    }
    ASSERT_FAILS(ms_server_error(3952, 16, ""), "SET ALLOW_SNAPSHOT_ISOLATION ON");
    ASSERT_FAILS(ms_server_error(2557, 14, ""), "db_ddladmin");
}

TEST(an_error_that_babelfish_has_no_number_for_parks_no_row) {
    Error *error = ms_server_error(33557097, 16, "relation does not exist");
    ck_assert_int_eq(error->class, ERROR_OPERATOR);
    error_free(error);
}
