"""`rowcast init` and its starter files."""

import re
import subprocess

import pytest

from harness import BIN, run


def test_the_steps_that_init_prints_replicate(rowcast, tmp_path):
    folder = tmp_path / "new"
    steps = re.findall(r"(?m)^  (rowcast.*?)(?: &)?$", run("rowcast", "init", folder).stdout)
    shop, mart = rowcast.new_database(), rowcast.new_database()
    shop.sql("create table t (id int primary key); insert into t values (1)")
    for name, url in [("hub", ""), ("source", shop.url), ("target", mart.url)]:
        file = folder / f"{name}.ini"
        text = re.sub(r"(?m)^database = .*", f"database = {url}", file.read_text())
        text = text.replace(":7400", f":{rowcast.hub.port}")
        file.write_text(text.replace(":7480", f":{rowcast.hub.http_port}"))
    started = []
    try:
        for step in steps:
            program, *words = step.replace("'", "").split()
            if program == "rowcast":
                run(program, *words, cwd=folder)
            else:
                started.append(subprocess.Popen([BIN / program, *words], cwd=folder))
    finally:
        for process in reversed(started):
            process.terminate()
            process.wait()
    assert mart.rows("table t") == [(1,)]
    assert "nothing was written" in run("rowcast", "init", folder, status=2).stderr
    assert shop.url in (folder / "source.ini").read_text()


@pytest.mark.parametrize("role", ["hub", "source", "target"])
def test_each_line_that_a_starter_offers_is_a_real_option(tmp_path, role):
    run("rowcast", "init", cwd=tmp_path)
    offered = re.findall(r"(?m)^# (\w+) = ", (tmp_path / f"{role}.ini").read_text())
    known = re.findall(r"(?m)^  (\w+) = <", run(f"rowcast-{role}", "--help").stdout)
    assert offered and set(offered) <= set(known)
