import os
import shutil
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

from tests.servers import Server, environment, manage

# Before torch loads, here or in a child process. Its threads stall each other when servers keep a core busy.
os.environ.setdefault("OMP_NUM_THREADS", "1")

settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, suppress_health_check=[HealthCheck.too_slow]
)
settings.load_profile("seeded")


def pytest_configure(config):
    config.addinivalue_line("markers", "gpu: needs a CUDA device, and is the only kind that may skip in CI")


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item, call):
    report = yield
    if report.skipped and os.environ.get("CI") and not item.get_closest_marker("gpu"):
        report.outcome, report.longrepr = "failed", f"A test may not skip in CI: {report.longrepr}"
    return report


@pytest.hookimpl(wrapper=True)
def pytest_make_collect_report(collector):
    report = yield
    if report.skipped and os.environ.get("CI"):
        report.outcome, report.longrepr = "failed", f"A module may not skip in CI: {report.longrepr}"
    return report


@pytest.fixture(scope="session")
def fresh_data_dir(tmp_path_factory):
    """A migrated database for servers to copy, which is quicker than migrating each."""
    folder = tmp_path_factory.mktemp("fresh")
    manage(environment(folder), "export_games", "--format", "dialogues", "--output", folder / "empty.jsonl")
    return folder


@pytest.fixture
def server(tmp_path, fresh_data_dir):
    """An embedded server of the test's own."""
    server = Server(environment(shutil.copytree(fresh_data_dir, tmp_path / "data")), tmp_path)
    try:
        yield server.start()
    finally:
        server.kill()
        print(server.log.read_text())


@pytest.fixture
def time(monkeypatch):
    from tests.games import Time

    return Time(monkeypatch)


@pytest.fixture(scope="session")
def corpora():
    if not os.environ.get("DEALTABLE_CORPORA"):
        pytest.skip("DEALTABLE_CORPORA is not set")
    return Path(os.environ["DEALTABLE_CORPORA"])
