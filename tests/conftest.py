"""Fixtures for the system tests. `harness/__init__.py` shows how a test uses them."""

import contextlib
import os
import textwrap
from collections import Counter, defaultdict
from pathlib import Path

import pytest

pytest.register_assert_rewrite("harness")

# These come after the line above, for their asserts.
from harness import Broker, Cluster, Deployment, SqlServer, tsql  # noqa: E402
from harness.broker import shared_broker  # noqa: E402


def pytest_addoption(parser):
    parser.addoption("--runs", type=int, default=8, help="how many seeds the generator tries")
    parser.addoption("--first-seed", type=int, default=1, help="of the generator and of chaos")
    parser.addoption("--faults", type=int, default=25, help="how many faults the chaos run has")
    parser.addoption("--soak", type=int, metavar="MINUTES", help="also run the soak, for so long")
    parser.addoption("--case", type=Path, help="a script to play in place of those in tests/cases")
    parser.addoption("--debezium", action="store_true", help="also run Debezium and Kafka Connect")


def pytest_configure(config):
    config.addinivalue_line("markers", "debezium: needs Kafka Connect, and runs with --debezium")


def pytest_runtest_setup(item):
    if item.get_closest_marker("debezium") and not item.config.getoption("debezium"):
        pytest.skip("Debezium and Kafka Connect run only with --debezium")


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


@pytest.fixture(scope="session")
def broker_address(tmp_path_factory):
    """The Kafka broker that all workers share. Never stop or reconfigure it."""
    if address := os.environ.get("ROWCAST_TEST_KAFKA"):
        yield address
        return
    folder = tmp_path_factory.getbasetemp()
    with shared_broker(folder.parent if "PYTEST_XDIST_WORKER" in os.environ else folder) as address:
        yield address


@pytest.fixture
def new_broker():
    """Makes brokers that only this test uses, for crashes and other settings."""
    with contextlib.ExitStack() as stack:
        yield lambda *settings, **options: stack.enter_context(Broker(*settings, **options))


@pytest.fixture
def kafka(rowcast, broker_address):
    """This test's Topics at the shared broker."""
    return rowcast.new_topics(broker_address)


@pytest.fixture
def rowcast(cluster, new_cluster, new_broker, tmp_path):
    """A hub that is not started yet. It asks for the test's own servers so that it ends first."""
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


@pytest.fixture
def kafka_target(rowcast, kafka):
    """The target `mart`, which publishes everything to the topics of `kafka`."""
    return rowcast.add_target(database=kafka)


@pytest.fixture(scope="session")
def sqlserver(tmp_path_factory):
    """The SQL Server that all workers share. Never stop or reconfigure it.

    At the end, all that it has taken from the agents must pass Microsoft's parser too.
    """
    if not (url := os.environ.get("ROWCAST_TEST_SQLSERVER")):
        pytest.skip("ROWCAST_TEST_SQLSERVER names no SQL Server to test on")
    record = tmp_path_factory.getbasetemp() / "batches.tsql"
    record.touch()
    os.environ["ROWCAST_TSQL_RECORD"] = str(record)
    yield SqlServer(url)
    tsql.assert_record_parses(record)


@pytest.fixture
def ms_source(sqlserver, rowcast):
    """The source `shop`, which publishes dbo.* of an empty SQL Server database."""
    return rowcast.add_source(database=rowcast.new_sqlserver_database(sqlserver))


@pytest.fixture
def ms_target(sqlserver, rowcast):
    """The target `mart`, which takes everything into an empty SQL Server database."""
    return rowcast.add_target(database=rowcast.new_sqlserver_database(sqlserver))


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
