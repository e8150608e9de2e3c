#include "common/wire.h"
#include "tests/unit/support.h"

TEST(an_error_crosses_the_wire_whole) {
    Error *error = error_hint(error_new(ERROR_OPERATOR, "%s", "no %s"), "%s", "grant %n");
    Wire__Problem *problem = wire_copy(test_arena(), &wire_problem(test_arena(), error, "t")->base);
    ck_assert_str_eq(error_text(wire_error(problem)), error_text(error));
}

TEST(an_unknown_class_cannot_pass_for_a_request_to_stop) {
    Wire__Problem problem = WIRE__PROBLEM__INIT;
    problem.class_ = (Wire__Problem__Class)ERROR_STOPPED;
    ASSERT_FAILS(wire_error(&problem), "bug: ");
}

TEST(a_shape_that_lacks_a_part_is_refused) {
    Wire__Type type = WIRE__TYPE__INIT;
    Wire__Column column = WIRE__COLUMN__INIT;
    column.name = "id";
    column.type = &type;
    Wire__Table whole = WIRE__TABLE__INIT;
    whole.id = 1;
    whole.name = "t";
    whole.columns = (Wire__Column *[]){&column};
    whole.n_columns = whole.key_columns = 1;
    ASSERT_OK(wire_check_table(&whole));

    Wire__Table *broken[5] = {NULL};
    for (size_t i = 1; i < COUNT_OF(broken); i++)
        broken[i] = wire_copy(test_arena(), &whole.base);
    broken[1]->id = 0;
    broken[2]->key_columns = 0;
    broken[3]->key_columns = 2;
    broken[4]->columns[0]->type = NULL;
    for (size_t i = 0; i < COUNT_OF(broken); i++)
        ASSERT_FAILS(wire_check_table(broken[i]), "is malformed");
}
