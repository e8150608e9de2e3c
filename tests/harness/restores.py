"""Backups of a deployment's parts, and the loss of its hub."""

import shutil
import subprocess

from .paths import PG_BIN


def dump(database, *options):
    """The script that pg_dump makes."""
    command = [PG_BIN / "pg_dump", *options, database.url]
    return subprocess.run(command, check=True, capture_output=True, text=True).stdout


def back_up_hub(rowcast):
    copy = rowcast.folder / "backup"
    rowcast.cli("backup", copy)
    return copy


def restore_hub(rowcast, copy):
    """Leaves the hub stopped."""
    if rowcast.hub.process:
        rowcast.hub.stop()
    shutil.rmtree(rowcast.hub.data)
    shutil.copytree(copy, rowcast.hub.data)


def lose_hub(rowcast):
    """Stops all, removes the hub's folder, and enrolls each agent again."""
    rowcast.stop()
    shutil.rmtree(rowcast.hub.data)
    for agent in rowcast.sources + rowcast.targets:
        agent.credentials.unlink()
        role, *grant = ["source"] if agent in rowcast.sources else ["target", "--tables", "*"]
        rowcast.cli("enroll", role, agent.name, *grant, "--out", agent.credentials)
