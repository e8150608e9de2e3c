"""Waits for conditions, so that no test depends on how fast the machine is."""

import os
import time

import psycopg

# Seconds. Only a failing test waits this long.
PATIENCE = int(os.environ.get("ROWCAST_PATIENCE", 60))

_NOT_YET = (AssertionError, psycopg.errors.UndefinedTable, psycopg.errors.UndefinedColumn)


def eventually(condition, what=None, timeout=PATIENCE):
    """Returns the first true result of `condition`.

    A failed assertion, a missing table and a missing column count as false.
    """
    __tracebackhide__ = True
    deadline = time.monotonic() + timeout
    pause = 0.002
    while True:
        try:
            last = condition()
            if last:
                return last
        except _NOT_YET as error:
            last = error
        if time.monotonic() > deadline:
            raise TimeoutError(f"waited {timeout} s for {what or 'a condition'}; last got: {last}")
        time.sleep(pause)
        pause = min(pause * 1.3, 0.2)
