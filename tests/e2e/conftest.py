"""Fixtures. A test that uses `daemon`, `start_daemon` or `backend` runs once on each backend.

The tests of the files in STRICT_FILES also run on gridmapd_strict: see tests/strict/backend.h.
"""

import os
import shutil
from collections import Counter
from pathlib import Path

import pytest

pytest.register_assert_rewrite("harness")

from harness.gpus import REAL, driver_for, using_driver  # noqa: E402
from harness.gridmapd import Daemon, program  # noqa: E402
from harness.process import StartError  # noqa: E402

# Every server here is local, whatever proxy the machine has for curl and urllib.
os.environ["no_proxy"] = "*"
# A client that is given no address must not find a daemon that someone is using.
os.environ["GRIDMAPD_URL"] = "unix:/nonexistent"

STRICT_FILES = {
    "test_client_gpu",
    "test_depth",
    "test_digests",
    "test_gpu_buffers",
    "test_maps",
    "test_map_fusion",
    "test_map_patches",
    "test_map_restore",
    "test_paths",
    "test_units",
}


def settings_for(backend):
    if backend == "strict":
        return {"backend": "cpu", "binary": program().with_name("gridmapd_strict")}
    return {"backend": backend}


def stop_cleanly(daemon):
    """A crash, a leak or a sanitizer's report shows in the exit status."""
    assert daemon.stop() == 0, daemon.log[-8000:]


def pytest_sessionstart():
    if not program().is_file():
        raise pytest.UsageError(f"{program()} is not there: build it, or set GRIDMAPD_BIN")
    os.environ["GRIDMAPD_BIN"] = str(program())  # Absolute, for the tests that change their folder.


def pytest_collection_modifyitems(items):
    def is_wanted(item):
        is_strict = hasattr(item, "callspec") and item.callspec.params.get("backend") == "strict"
        return not is_strict or item.path.stem in STRICT_FILES

    items[:] = filter(is_wanted, items)


def pytest_terminal_summary(terminalreporter):
    """A line for each reason, where pytest would give one for each test."""
    reasons = Counter(report.longrepr[2] for report in terminalreporter.stats.get("skipped", []))
    for reason, count in reasons.items():
        terminalreporter.write_line(
            f"SKIPPED {count}: {reason.removeprefix('Skipped: ')}", yellow=True, bold=True
        )


@pytest.fixture(scope="session")
def cpu_daemon(tmp_path_factory):
    daemon = Daemon(tmp_path_factory.mktemp("cpu"), backend="cpu")
    yield daemon
    stop_cleanly(daemon)


@pytest.fixture(scope="session")
def strict_daemon(tmp_path_factory):
    settings = settings_for("strict")
    if not settings["binary"].is_file():
        pytest.skip(f"NO {settings['binary']}: build it beside the daemon")
    daemon = Daemon(tmp_path_factory.mktemp("strict"), **settings)
    assert daemon.get("/healthz").json()["device"] == "strict"
    yield daemon
    stop_cleanly(daemon)


@pytest.fixture(scope="session")
def gpu_daemon(tmp_path_factory):
    try:
        daemon = Daemon(tmp_path_factory.mktemp("gpu"), backend="gpu")
    except StartError as error:
        if os.environ.get("GRIDMAPD_REQUIRE_GPU") == "1":
            raise
        pytest.skip(f"NO GPU: {error.log.strip()}")
    yield daemon
    stop_cleanly(daemon)


@pytest.fixture(scope="session", params=["cpu", "gpu", "strict"])
def backend(request):
    """The name of a backend that can start here."""
    request.getfixturevalue(f"{request.param}_daemon")
    return request.param


@pytest.fixture
def daemon(request, backend):
    """A daemon with the default settings, shared by all tests."""
    shared = request.getfixturevalue(f"{backend}_daemon")
    yield shared
    assert shared.running, shared.log[-8000:]


@pytest.fixture
def driver(backend):
    """The name of the CUDA driver that the Python client now uses: NVIDIA's, or the strict backend's."""
    library = driver_for(backend)
    if library != REAL and not Path(library).is_file():
        pytest.skip(f"NO {library}: build it beside the daemon")
    with using_driver(library):
        yield library


@pytest.fixture
def start_daemon(backend, tmp_path_factory):
    """Starts daemons of the test's own: start_daemon("--flag", config="[limits]...", env={...}).

    One that refuses to start raises StartError. Those that the test has not stopped or killed
    are stopped after it, and must exit cleanly.
    """
    started = []

    def start(*flags, **settings):
        settings = {**settings_for(backend), **settings}
        started.append(Daemon(tmp_path_factory.mktemp("daemon"), *flags, **settings))
        return started[-1]

    yield start
    left = [daemon for daemon in started if daemon.process.returncode is None]
    for daemon in left:
        daemon.stop()
    for daemon in left:
        stop_cleanly(daemon)


@pytest.fixture(scope="session")
def clouds():
    """The folder of real point-cloud files."""
    folder = os.environ.get("GRIDMAPD_CLOUDS")
    if not folder or not Path(folder).is_dir():
        pytest.skip("NO REAL CLOUDS: set GRIDMAPD_CLOUDS to their folder")
    return Path(folder)


@pytest.fixture(scope="session")
def release_build():
    cache = program().with_name("CMakeCache.txt")
    if not cache.is_file() or "CMAKE_BUILD_TYPE:STRING=Release" not in cache.read_text():
        pytest.skip("NO RELEASE BUILD to install: GRIDMAPD_BIN is not in one")


@pytest.fixture(scope="session")
def tool():
    """Finds a program, as in tool("curl"), or skips the test."""
    return lambda name: shutil.which(name) or pytest.skip(f"NO {name} on the PATH")
