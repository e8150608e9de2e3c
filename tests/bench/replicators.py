"""Each replicator is a context in which the source's tables flow to the targets.

It yields a function that returns once the targets have caught up.
"""

import contextlib
import tempfile
from pathlib import Path

from harness import Deployment


@contextlib.contextmanager
def rowcast(source, targets):
    with (
        tempfile.TemporaryDirectory(prefix="rowcast-bench-") as folder,
        Deployment(Path(folder), source.cluster) as deployment,
    ):
        deployment.add_source(database=source)
        for target in targets:
            deployment.add_target(target.name, database=target).configure(retry_interval=None)
        deployment.start()
        yield lambda: deployment.settle(timeout=280)
