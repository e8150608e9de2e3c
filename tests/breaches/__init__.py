"""Proves that the tests guard the promises, by breaking the code and seeing them fail.

Each promise of docs/guarantees.md has a file N-NAME.toml here, with entries such as this:

    [[breach]]
    breaks = "a missing privilege parks the rows"
    file = "common/postgres/errors.c"
    old = '{"42501", ERROR_OPERATOR,'
    new = '{"42501", ERROR_ROW,'
    test = "tests/system/test_hardship.py::test_a_lost_right_parks_nothing_and_its_return_is_enough"

`old` must stand in the file exactly once, and the result must compile without a warning. `test`
is a pytest node, with or without its parameters. It must pass without the breach. With the breach
it must fail on an assertion or a wait, and not on a crash.

The optional key `says` is a regular expression that the failure must match instead, for a test
whose check is that a statement raises no error.
"""
