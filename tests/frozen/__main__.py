"""Notes the layout of each format's new version, and adds a set that this build has written."""

import argparse
import contextlib
import os
import shutil
import sys
import tempfile
from pathlib import Path

from harness import Broker, Cluster, Deployment, SqlServer
from harness.broker import SHARED_CLUSTER_ID

from . import FOLDER, conversation, databases, formats, sets, sqlserver, topics

SQLSERVER = os.environ.get("ROWCAST_TEST_SQLSERVER")


def freeze(folder):
    with contextlib.ExitStack() as stack:
        cluster = stack.enter_context(Cluster())
        broker = stack.enter_context(Broker(cluster_id=SHARED_CLUSTER_ID))
        stories = [[databases], [conversation], [topics, broker.address]]
        if SQLSERVER:
            stories.append([sqlserver, SqlServer(SQLSERVER)])
        for story, *needs in stories:
            own = folder / story.__name__.removeprefix("frozen.")
            own.mkdir()
            with tempfile.TemporaryDirectory() as work, Deployment(Path(work), cluster) as rowcast:
                story.freeze(rowcast, own, *needs)


def main():
    parser = argparse.ArgumentParser(prog="tests/frozen/make", description=__doc__)
    parser.add_argument(
        "--unreleased",
        action="store_true",
        help="replace the newest set and the current layouts, which no release has yet",
    )
    unreleased = parser.parse_args().unreleased
    frozen = formats.read_frozen()
    if not unreleased:
        if changes := [line for each in formats.FORMATS for line in each.changes(frozen)]:
            sys.exit("\n".join(["give these formats a new version first:", *changes]))
        new = [e.name for e in formats.FORMATS if e.version() not in frozen.get(e.name, {})]
        if not new:
            sys.exit("no format has a new version")
        if not SQLSERVER and any("sqlserver" in name for name in new):
            sys.exit("a format in SQL Server has a new version: set ROWCAST_TEST_SQLSERVER")
    made = FOLDER / "sets" / str(max(len(sets()) + (not unreleased), 1))
    with tempfile.TemporaryDirectory() as draft:
        freeze(Path(draft))
        for story in Path(draft).iterdir():
            shutil.rmtree(made / story.name, ignore_errors=True)
            shutil.copytree(story, made / story.name)
    for each in formats.FORMATS:
        frozen.setdefault(each.name, {})[each.version()] = each.layout()
    formats.write_frozen(frozen)
    print(f"made {made}")
    if not SQLSERVER:
        print("the samples of SQL Server stay as they were: ROWCAST_TEST_SQLSERVER is not set")


main()
