"""Fixtures that only the system tests use."""

import pytest

from harness.wire import Stage


@pytest.fixture
def stage(rowcast):
    """For agents that a test plays itself, over the wire."""
    with Stage(rowcast) as played:
        yield played
