"""The CLI at a terminal: a watched status, a bar of progress, and completions."""

import json
import os
import pty
import re
import subprocess

import pytest

from harness import BIN, eventually
from harness.wire import chunk, shape

T = 11


def test_watch_goes_on_through_an_outage(rowcast):
    command = [BIN / "rowcast", "-c", rowcast.hub.config, "status", "--watch"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as watch:
        try:
            assert any("cannot reach the hub" in line for line in watch.stdout)
            rowcast.hub.start()
            assert any("healthy" in line for line in watch.stdout)
        finally:
            watch.terminate()
    lines = rowcast.cli("status", "--watch", "--json", "--timeout", "1ms").stdout.splitlines()
    assert [json.loads(line)["healthy"] for line in lines] == [True]


def test_a_terminal_gets_a_bar_with_an_estimate(rowcast, stage):
    shop = stage.source(shape(T, "t"))
    mart = stage.target()
    terminal, its_end = pty.openpty()
    command = [BIN / "rowcast", "-c", rowcast.hub.config, "shake"]
    with subprocess.Popen(command, stderr=its_end) as shake, open(terminal, "rb", 0) as screen:
        os.close(its_end)
        try:
            (job,) = eventually(lambda: mart.pull().jobs)
            mart.takings["wanted"] = [T]
            mart.report(jobs_taken=[job.id])
            (order,) = shop.wait_for_scans()
            shown = b""
            while b"] 0%" not in shown:
                shown += screen.read(1000)
            scan = {"id": order.id, "table": T, "began": True, "cursor": b"c", "rows": 50}
            shop.push(chunk(T, "1\ta", scan=order.id), slice=[scan | {"estimated_rows": 100}])
            while b" left" not in shown:
                shown += screen.read(1000)
        finally:
            shake.terminate()
    assert re.search(rb"\r\x1b\[K\[#{10}\.{10}\] 50%, about \d+ s left", shown)


BASH = """
eval "$(rowcast completion bash)"
COMP_WORDS=("$@") COMP_CWORD=$(($# - 1))
_rowcast
echo "${COMPREPLY[@]}"
"""


@pytest.mark.parametrize(
    ("typed", "offers"),
    [
        ("rowcast -c status pa", "parked pause"),
        ("rowcast -c hub.ini status --w", "--watch"),
        ("rowcast shake --f", "--force"),
        ("rowcast shake --target pa", ""),
    ],
)
def test_the_shells_complete_commands_and_their_own_options(tmp_path, typed, offers):
    def shell(*command):
        environment = {"PATH": f"{BIN}:/usr/bin", "HOME": tmp_path}
        return subprocess.check_output(command, env=environment, cwd=tmp_path, text=True)

    assert shell("bash", "-c", BASH, "bash", *typed.split()).strip() == offers
    shell(
        "zsh",
        "-ec",
        'autoload compinit; compinit -u; eval "$(rowcast completion zsh)"; (( $+_comps[rowcast] ))',
    )
    if "-c status" not in typed and offers:
        fish = shell("fish", "-c", f"rowcast completion fish | source; complete -C '{typed}'")
        assert re.findall(r"(?m)^\S+", fish) == offers.split()
