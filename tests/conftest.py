import os

import pytest
from hypothesis import settings

from tests.rig import broker
from tests.rig.client import Site

settings.register_profile("seeded", derandomize=True, max_examples=150, deadline=None, database=None)
settings.load_profile("seeded")
for variable in [name for name in os.environ if name.startswith(("RXWATCH_", "AWS_"))]:
    del os.environ[variable]


def pytest_addoption(parser):
    parser.addoption("--no-skips", action="store_true", help="Fail if any test is skipped.")


def pytest_sessionfinish(session):
    reporter = session.config.pluginmanager.get_plugin("terminalreporter")
    if session.config.getoption("--no-skips") and reporter.stats.get("skipped"):
        session.exitstatus = pytest.ExitCode.TESTS_FAILED


@pytest.fixture(scope="session")
def java():
    if reason := broker.unavailable():
        pytest.skip(reason)


@pytest.fixture(scope="session")
def kafka(java):
    quick_abort = {"transaction.abort.timed.out.transaction.cleanup.interval.ms": 1000}
    with broker.Kafka(properties=quick_abort) as running:
        yield running


@pytest.fixture
def site(kafka):
    kafka.start()
    return Site(kafka)
