"""reladiff, the peer of `rowcast verify`, from PyPI."""

import json
import os
import subprocess
import sys
import time

from harness import ROOT

VERSION = "0.6.0"
_VENV = ROOT / f"build/reladiff-{VERSION}"
_PROGRAM = _VENV / "bin/reladiff"

# The search tries these one option at a time. A run ends once it is slower than the best so far.
_CHOICES = {
    "bisection-threshold": (16_384, 2048, 262_144, 4_194_304),
    "bisection-factor": (32, 4, 256),
    "threads": (2, 1, 8),
}
_FASTEST = ("--assume-unique-key", "--skip-sort-results")


def install():
    if not _PROGRAM.exists():
        subprocess.run([sys.executable, "-m", "venv", _VENV], check=True)
        package = f"reladiff[postgresql]=={VERSION}"
        subprocess.run([_VENV / "bin/pip", "install", "--quiet", package], check=True)


def _run(site, table, settings, patience, *more):
    """Returns the seconds and the output, or None if it takes longer than `patience`."""
    options = [*(f"--{name}={value}" for name, value in settings.items()), *_FASTEST, *more]
    tables = [site.source.url, table, site.target.url, table]
    command = [_PROGRAM, *tables, "--columns=version", "--columns=pad", "--json", *options]
    unwrapped = os.environ | {"COLUMNS": "1000"}
    start = time.monotonic()
    try:
        output = subprocess.check_output(command, text=True, env=unwrapped, timeout=patience)
    except subprocess.TimeoutExpired:
        _end_its_queries(site)
        return None
    return time.monotonic() - start, [json.loads(line) for line in output.splitlines()]


def _end_its_queries(site):
    """The server would go on with them, into the next measurement."""
    its_own = "from pg_stat_activity where usename = 'app' and application_name = ''"
    for database in (site.source, site.target):
        admin = database.cluster.admin
        admin.sql(f"select pg_terminate_backend(pid) {its_own}")
        admin.wait_for(f"select not exists (select {its_own})")


def best(site, table, keys):
    """Returns its least seconds, and those settings, with which it must find exactly these keys.

    The timed runs only count the differences, since it is slow at printing them.
    """
    chosen = {name: values[0] for name, values in _CHOICES.items()}
    if keys:  # spread out, they leave few equal segments, so it is likely best to fetch all rows
        chosen["bisection-threshold"] = max(_CHOICES["bisection-threshold"])
    least = site.timeout
    changes = [
        {name: value}
        for name, values in _CHOICES.items()
        for value in values
        if value != chosen[name]
    ]
    for change in ({}, *changes):
        settings = chosen | change
        outcome = _run(site, table, settings, least, "--stats")
        print(
            f"  reladiff {settings}: {f'{outcome[0]:.2f} s' if outcome else 'slower'}", flush=True
        )
        if outcome and outcome[1][0]["total"] != len(keys):
            raise AssertionError(f"reladiff counted {outcome[1]}, not {len(keys)} differences")
        if outcome and outcome[0] < least:
            least, chosen = outcome[0], settings
    if least == site.timeout:
        raise TimeoutError(f"reladiff took more than {least} s with any settings")
    listed = _run(site, table, chosen, None)[1] if keys else []
    if {int(values[0]) for _, values in listed} != keys:
        raise AssertionError("reladiff listed other keys than those that differ")
    return least, chosen
