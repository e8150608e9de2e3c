"""`rowcast backup`."""

import os
import stat
import threading

from harness.restores import restore_hub
from harness.wire import chunk, shape, texts

T = 11


def restore(rowcast, stage, copy):
    stage.hang_up()
    restore_hub(rowcast, copy)
    rowcast.hub.start()


def test_a_backup_under_writes_is_a_whole_state_of_the_hub(rowcast, stage):
    shop = stage.source(shape(T, "t"))
    mart = stage.target()
    for _ in range(8):
        shop.push(chunk(T, b"0\t" + b"x" * 4_000_000))
    copy = rowcast.folder / "copy"
    backup = threading.Thread(target=rowcast.cli, args=["backup", copy])
    backup.start()
    pushed = []
    while backup.is_alive():
        pushed.append(f"{len(pushed) + 1}\tlive")
        shop.push(chunk(T, pushed[-1]))
    assert sorted(os.listdir(copy)) == ["admin.cred", "hub.db", "hub.key"]
    assert stat.S_IMODE(copy.stat().st_mode) == 0o700
    assert "backup.db" not in os.listdir(rowcast.hub.data)

    restore(rowcast, stage, copy)
    head = shop.open().position.number
    rows = []
    while mart.position["number"] < head:
        rows += texts(mart.pull())
    assert head >= 9 and rows[8:] == pushed[: head - 9]


def test_a_stopped_hub_is_backed_up_too_and_nothing_is_overwritten(rowcast, stage):
    shop = stage.source(shape(T, "t"))
    stage.hang_up()
    rowcast.hub.stop()
    copy = rowcast.folder / "copy"
    assert rowcast.json("backup", copy) == {"folder": str(copy)}
    assert "name a new folder" in rowcast.cli("backup", copy, status=2).stderr
    rowcast.hub.start()
    restore(rowcast, stage, copy)
    assert shop.open().position.number == 1
