"""The latest outcome of each workload on each replicator, in a file that runs add to."""

import datetime
import json
import os
import subprocess

from harness import ROOT

_VERSION = 1


def _commit():
    """With a `+` if anything but the docs differs from it."""

    def git(*arguments):
        return subprocess.run(["git", *arguments], cwd=ROOT, text=True, capture_output=True).stdout

    changed = git("status", "--porcelain", "--untracked-files=no", "--", ":!docs")
    return (git("rev-parse", "--short", "HEAD").strip() or "unknown") + ("+" if changed else "")


class NoFigure(Exception):
    """Its text says why, in the words of the report."""


class Results:
    """`records[workload][replicator]` has `figures` or `error`, and says where it is from."""

    def __init__(self, path, scale):
        self.scale = scale
        self.records = {}
        self._path = path
        self._commit = _commit()
        if path.exists():
            stored = json.loads(path.read_text())
            if (stored["version"], stored["scale"]) != (_VERSION, scale):
                raise SystemExit(f"{path} is of another version or scale: choose another --out")
            self.records = stored["records"]

    def figure(self, workload, name, replicator="rowcast"):
        record = self.records.get(workload, {}).get(replicator)
        if not record:
            raise NoFigure("not run")
        if "error" in record:
            raise NoFigure("failed")
        return record["figures"][name]

    def add(self, workload, replicator, **outcome):
        self.records.setdefault(workload, {})[replicator] = outcome | {
            "commit": self._commit,
            "date": datetime.datetime.now(datetime.UTC).date().isoformat(),
            "cores": len(os.sched_getaffinity(0)),
        }
        stored = {"version": _VERSION, "scale": self.scale, "records": self.records}
        draft = self._path.with_suffix(".new")
        draft.write_text(json.dumps(stored, indent=1, sort_keys=True) + "\n")
        draft.replace(self._path)
