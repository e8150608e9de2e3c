"""PostgreSQL's own logical replication."""

from .base import Replicator

_LOADED = "select bool_and(srsubstate in ('s', 'r')) from pg_subscription_rel"
_SLOT_IDLE = "select not bool_or(active) from pg_replication_slots"
_ERRORS = "select sum(apply_error_count + sync_error_count) from pg_stat_subscription_stats"


class Logical(Replicator):
    title = "logical"
    # The interval is also the least time between two starts of a worker.
    settings = {"wal_level": "logical", "wal_retrieve_retry_interval": "50ms"}

    def install(self):
        self._source = self.site.source.as_role("postgres")
        self._target = self.cleanup.enter_context(self.site.target.as_role("postgres").connect())
        self._source.sql("create publication bench for all tables")

    def load(self):
        self._target.execute(
            f"create subscription bench connection '{self._source.url}' publication bench"
            " with (binary, synchronous_commit = off)"
        )
        self.wait(_LOADED)

    def stop(self):
        self._target.execute("alter subscription bench disable")
        self._source.wait_for(_SLOT_IDLE)

    def start(self):
        self._target.execute("alter subscription bench enable")

    def pids(self):
        return []

    def check_alive(self):
        if self._target.execute(_ERRORS).fetchone()[0]:
            raise RuntimeError("the subscription has met an error")
