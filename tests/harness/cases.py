"""Runs stories in the format of tests/cases/README.md."""

import json
import re

from .compare import assert_equal

_MARKER = re.compile(r"(?m)^-- (both|source|target|start|stop|expect)$")

_COUNT_TABLES = """
select count(*) from pg_class
where relkind in ('r', 'p') and not relispartition and relnamespace = 'public'::regnamespace
"""


class Story:
    """Plays blocks on one source and one target."""

    def __init__(self, rowcast, source_database=None, target_database=None):
        self.rowcast = rowcast
        self.source = rowcast.add_source(database=source_database)
        self.target = rowcast.add_target(config="existing_rows = replace", database=target_database)

    def play(self, script):
        _title, *parts = _MARKER.split(script)
        for marker, sql in zip(parts[::2], parts[1::2], strict=True):
            self.play_block(marker, sql)

    def play_block(self, marker, sql=""):
        if marker in ("source", "both"):
            self.source.script(sql)
        if marker in ("target", "both"):
            self.target.script(sql)
        if marker == "start":
            self.rowcast.start()
            self.finish()
        if marker == "stop":
            self.rowcast.kill()
        if marker == "expect":
            self.target.wait_for(sql)

    def finish(self):
        """The target must equal the source once `wait` returns, unless rows wait for a retry."""
        self.rowcast.settle()
        if self.target.value("select exists (table rowcast.parked)"):
            self.target.wait_for("select not exists (table rowcast.parked)")
        assert_equal(self.source, self.target)

    def verify(self):
        """After finish(), Rowcast's own comparisons must agree, in every table."""
        results = self.rowcast.json("verify", status=None)
        assert len(results) >= self.source.value(_COUNT_TABLES)
        # Equal hashes end a verify, but an overwrite compares every value in the database.
        compared = self.rowcast.json("reconcile", "--pattern=overwrite", "--dry-run", status=None)
        results += compared
        wrong = [r for r in results if r["result"] != "equal" or r["parked"]]
        assert not wrong, json.dumps(wrong, indent=1)
