"""Moves a deployment's files and databases into a set, and back."""

import lzma
import re
import shutil

from harness.restores import dump

# Or else the hub would drop the frozen cuts as too old.
KEEP_ALL = {"history": "36500d", "retention": "36500d"}


def freeze_files(rowcast, folder):
    """Keys and SQLite files, of programs that have stopped."""
    for pattern in ("*.cred", "*.key", "*.db"):
        for file in rowcast.folder.rglob(pattern):
            frozen = folder / file.relative_to(rowcast.folder)
            frozen.parent.mkdir(parents=True, exist_ok=True)
            if file.suffix == ".db":
                frozen.with_suffix(".db.xz").write_bytes(lzma.compress(file.read_bytes()))
            else:
                shutil.copyfile(file, frozen)


def thaw_files(rowcast, folder):
    """They replace those of the agents that were enrolled just now."""
    shutil.rmtree(rowcast.hub.data, ignore_errors=True)
    for frozen in folder.rglob("*.*"):
        file = rowcast.folder / frozen.relative_to(folder)
        file.parent.mkdir(parents=True, exist_ok=True)
        if frozen.suffix == ".xz":
            file.with_suffix("").write_bytes(lzma.decompress(frozen.read_bytes()))
        else:
            shutil.copyfile(frozen, file)


def freeze_script(script, file):
    file.write_bytes(lzma.compress(script.encode()))


def frozen_script(file):
    return lzma.decompress(file.read_bytes()).decode()


def freeze_database(database, file):
    """Leaves out what only some versions of psql know."""
    freeze_script(re.sub(r"(?m)^\\(un)?restrict .*\n", "", dump(database, "--no-owner")), file)


def thaw_database(database, file):
    database.script(frozen_script(file))
