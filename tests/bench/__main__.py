"""Runs one workload on one replicator, on new servers with fsync on, and compares the tables."""

import argparse
import contextlib
import sys

from harness import Cluster, assert_equal

from . import delay, replicators, tables

WORKLOADS = {"delay": delay.measure}
REPLICATORS = {"rowcast": replicators.rowcast}

SETTINGS = {"fsync": "on", "full_page_writes": "on", "track_commit_timestamp": "on"}


def parse_arguments():
    parser = argparse.ArgumentParser(prog="tests/bench/run", description=__doc__)
    parser.add_argument("workload", nargs="?", choices=WORKLOADS, default="delay")
    parser.add_argument("--replicator", choices=REPLICATORS, default="rowcast")
    parser.add_argument("--seconds", type=int, default=300, help="of writing (default: 300)")
    parser.add_argument("--rate", type=int, default=1000, help="rows a second (default: 1000)")
    parser.add_argument("--targets", type=int, default=2, help="how many (default: 2)")
    options = parser.parse_args()
    if min(options.seconds, options.rate, options.targets) < 1:
        parser.error("--seconds, --rate and --targets must be 1 or more")
    if options.seconds * options.rate > len(tables.NAMES) * tables.ROWS:
        parser.error("each row is written at most once: lower --seconds or --rate")
    return options


def main():
    options = parse_arguments()
    names = ["source", *(f"target{number + 1}" for number in range(options.targets))]
    with contextlib.ExitStack() as stack:
        databases = [stack.enter_context(Cluster(**SETTINGS)).create_database(n) for n in names]
        source, *targets = databases
        tables.create(source, targets)
        catch_up = stack.enter_context(REPLICATORS[options.replicator](source, targets))
        catch_up()
        tables.tidy(databases)
        reached = WORKLOADS[options.workload](source, targets, catch_up, options)
        for target in targets:
            assert_equal(source, target)
        print("every target equals the source")
    return 0 if reached else 1


sys.exit(main())
