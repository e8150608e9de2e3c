"""The breaches and docs/guarantees.md keep up with the code and the tests."""

import functools
import re

import pytest

from breaches.catalog import breaches
from harness import ROOT

PAGE = (ROOT / "docs/guarantees.md").read_text()


@functools.cache
def defined_in(path):
    found = re.findall(r"(?m)^(?:def (test_\w+)|TEST(?:_EACH)?\((\w+))", path.read_text())
    return {python or c for python, c in found}


@pytest.mark.parametrize("breach", breaches(), ids=str)
def test_a_breach_still_applies_and_its_test_exists(breach):
    assert breach.broken_text(ROOT) != (ROOT / breach.file).read_text()
    file, name = re.match(r"(.+?)::(\w+)", breach.test).groups()
    assert name in defined_in(ROOT / file)


def test_each_test_that_the_page_names_exists():
    named = set(re.findall(r"(?m)^- `(\w+)`$", PAGE) + re.findall(r"`(test_\w+)`", PAGE))
    files = [path for path in ROOT.glob("tests/**/test_*") if path.suffix in (".py", ".c")]
    assert named
    assert named - set().union(*map(defined_in, files)) == set()
