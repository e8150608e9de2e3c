"""Fixtures for the system tests. `harness/__init__.py` shows how a test uses them."""

import contextlib
import textwrap
from collections import Counter, defaultdict
from pathlib import Path

import pytest

pytest.register_assert_rewrite("harness")

from harness import Cluster, Deployment  # noqa: E402  (after the line above, for its asserts)


def pytest_addoption(parser):
    parser.addoption("--runs", type=int, default=8, help="how many seeds the generator tries")
    parser.addoption("--first-seed", type=int, default=1, help="the generator's first seed")
    parser.addoption("--case", type=Path, help="a script to play in place of those in tests/cases")


@pytest.fixture(scope="session")
def cluster():
    """The server that a worker's tests share. Never stop or reconfigure it."""
    with Cluster() as shared:
        yield shared


@pytest.fixture
def new_cluster():
    """Makes servers that only this test uses, for crashes, restores and other settings."""
    with contextlib.ExitStack() as stack:
        yield lambda **settings: stack.enter_context(Cluster(**settings))


@pytest.fixture
def rowcast(cluster, new_cluster, tmp_path):
    """A hub that is not started yet. It asks for new_cluster so that it ends before those do."""
    with Deployment(tmp_path, cluster) as deployment:
        yield deployment


@pytest.fixture
def source(rowcast):
    """The source `shop`, which publishes public.* of an empty database."""
    return rowcast.add_source()


@pytest.fixture
def target(rowcast):
    """The target `mart`, which takes everything into an empty database."""
    return rowcast.add_target()


@pytest.hookimpl(hookwrapper=True)
def pytest_runtest_makereport(item):
    report = (yield).get_result()
    deployment = (getattr(item, "funcargs", None) or {}).get("rowcast")
    if report.failed and deployment:
        report.sections.extend(deployment.logs().items())


def pytest_terminal_summary(terminalreporter):
    """Prints how often the generator used each type, constraint and schema change."""
    topics = defaultdict(Counter)
    for outcome in ("passed", "failed"):
        for report in terminalreporter.getreports(outcome):
            for topic, name, count in dict(getattr(report, "user_properties", [])).get("uses", []):
                topics[topic][name] += count
    for topic, counts in sorted(topics.items()):
        terminalreporter.section(f"the generator's {topic}", sep="-")
        text = ", ".join(f"{name}: {count}" for name, count in sorted(counts.items()))
        terminalreporter.line(textwrap.fill(text, 100))
