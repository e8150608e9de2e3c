"""Where the repository and the programs under test are."""

import os
from pathlib import Path


def _newest_debian_server():
    servers = Path("/usr/lib/postgresql").glob("*/bin/postgres")
    newest = max(servers, key=lambda path: float(path.parts[-3]), default=None)
    if not newest:
        raise RuntimeError("no PostgreSQL server is installed: run tests/run or set ROWCAST_PG_BIN")
    return newest.parent


ROOT = Path(__file__).resolve().parents[2]
BIN = Path(os.environ.get("ROWCAST_BIN") or ROOT / "build-test/bin").resolve()
PG_BIN = Path(os.environ.get("ROWCAST_PG_BIN") or _newest_debian_server()).resolve()
