"""Config files as users write them, and the page that describes them."""

import json
import re

import pytest

from harness import assert_equal, run
from harness.reference import PAGE, current_page

HUB = """\
# hub.ini
[hub]
listen = tcp://127.0.0.1:7400
http = 127.0.0.1:7480
data = hub-data
"""
SOURCE = """\
# source.ini
[source]
hub = tcp://127.0.0.1:7400
credentials = shop.cred
# or sqlserver://…, kafka://…
database = postgresql://app@127.0.0.1:5432/shop
# names or patterns, comma-separated
tables = public.*
"""
TARGET = """\
# target.ini: takes all that it was granted, unless `tables` narrows that
[target]
hub = tcp://127.0.0.1:7400
credentials = mart.cred
database = postgresql://app@127.0.0.1:5433/mart
# the default
retry_interval = 1m
"""


def options(replacement):
    return lambda text: re.sub(r"(?m)^(\w+) = (.*)$", replacement, text).encode()


def other_case(text):
    return re.sub(r"(?m)^\[\w+\]|^\w+|public|1m", lambda word: word[0].upper(), text).encode()


SPELLINGS = {
    "as-written": str.encode,
    "crlf": lambda text: text.replace("\n", "\r\n").encode(),
    "byte-order-mark": lambda text: text.encode("utf-8-sig"),
    "utf-16": lambda text: text.replace("\n", "\r\n").encode("utf-16"),
    "other-case": other_case,
    "stray-spaces": options(r"  \1\t=   \2 \t"),
    "double-quotes": options(r'\1 = "\2"'),
    "single-quotes": options(r"\1='\2' ; a comment"),
}


@pytest.mark.parametrize("spelling", SPELLINGS)
def test_three_small_files_are_a_complete_set_up(rowcast, source, target, spelling):
    places = {
        "tcp://127.0.0.1:7400": rowcast.hub.address,
        "127.0.0.1:7480": f"127.0.0.1:{rowcast.hub.http_port}",
        "postgresql://app@127.0.0.1:5432/shop": source.url,
        "postgresql://app@127.0.0.1:5433/mart": target.url,
    }
    folder = rowcast.folder / "set up"
    folder.mkdir()
    files = {"hub.ini": HUB, "source.ini": SOURCE, "target.ini": TARGET}
    for program, (name, text) in zip(rowcast.programs, files.items(), strict=True):
        for written, actual in places.items():
            text = text.replace(written, actual)
        program.config = folder / name
        program.config.write_bytes(SPELLINGS[spelling](text))
    for words in ("source shop --out shop.cred", "target mart --tables * --out mart.cred"):
        run("rowcast", "-c", "hub.ini", "enroll", *words.split(), cwd=folder)

    source.sql("create table t (id int primary key, v text); insert into t values (1, 'loaded')")
    rowcast.start()
    rowcast.settle()
    source.sql("insert into t values (2, 'live')")
    rowcast.assert_replicated()
    assert (folder / "hub-data").is_dir()
    assert "mart" in json.dumps(rowcast.hub.get("/status"))


def test_a_value_can_come_from_the_environment(rowcast, source, target):
    source.sql("create table t (id int primary key); insert into t values (1)")
    source.configure(database="${SHOP_URL}")
    assert "SHOP_URL is not set" in source.run(status=2).stderr
    source.start(env={"SHOP_URL": source.url})
    rowcast.start()
    rowcast.settle()
    assert_equal(source, target)


@pytest.mark.parametrize(
    ("place", "wrong", "right"),
    [(0, "retension", "retention"), (1, "tabels", "tables"), (2, "databse", "database")],
)
def test_a_typo_names_file_line_and_nearest_option(rowcast, source, target, place, wrong, right):
    program = rowcast.programs[place]
    program.configure(f"{wrong} = x")
    line = program.config.read_text().splitlines().index(f"{wrong} = x") + 1
    errors = program.run(status=2).stderr
    assert f"{program.config}:{line}: unknown option {wrong}" in errors
    assert f"did you mean {right}?" in errors


def test_the_reference_page_lists_the_options_that_the_programs_have():
    assert PAGE.read_text() == current_page(), "run tests/update-reference"
