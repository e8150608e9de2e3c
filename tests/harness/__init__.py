"""Runs Rowcast against real PostgreSQL servers on loopback.

    def test_an_update_arrives(rowcast, source, target):
        source.sql("create table t (id int primary key, n int); insert into t values (1, 1)")
        target.configure("changed_at_column = changed_at")
        rowcast.start()
        source.sql("update t set n = 2")
        rowcast.settle()
        assert target.rows("select id, n from t") == [(1, 2)]

ROWCAST_BIN is the folder of the programs, and ROWCAST_PG_BIN that of PostgreSQL's.
"""

from .cluster import Cluster
from .compare import assert_equal, differences
from .database import Database
from .deployment import Deployment
from .paths import BIN, PG_BIN, ROOT
from .ports import free_port
from .programs import run
from .waiting import eventually

__all__ = [
    "BIN",
    "PG_BIN",
    "ROOT",
    "Cluster",
    "Database",
    "Deployment",
    "assert_equal",
    "differences",
    "eventually",
    "free_port",
    "run",
]
