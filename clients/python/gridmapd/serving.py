"""A daemon of one's own, for as long as a `with` block lasts."""

import json
import os
import re
import shutil
import subprocess
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import IO
from urllib.parse import unquote, urlsplit

from gridmapd.client import Client
from gridmapd.errors import Error
from gridmapd.points import FilePath

LISTENING = re.compile(r"listening on (\S+)\n")
# The machine's settings, and what systemd tells the caller if that is a service.
NOT_INHERITED = ("GRIDMAPD_", "NOTIFY_SOCKET", "WATCHDOG_", "LISTEN_", "JOURNAL_STREAM")
STOP_SECONDS = 120  # As in the systemd unit: for the requests in flight, and for storing maps.


@contextmanager
def serve(
    *,
    backend: str | None = None,
    device: int | str | None = None,
    threads: int | None = None,
    state_dir: FilePath | None = None,
    config: FilePath | None = None,
    listen: str | None = None,
    program: FilePath | None = None,
    start_timeout: float = 600,
) -> Iterator[Client]:
    """Starts a daemon, gives its client, and stops it. The daemon also ends if this process is killed.

    The first six arguments are the daemon's flags. Without `listen`, such as "127.0.0.1:0", only this user
    can reach it. Without `state_dir` or `config`, its maps end with it. `program` is the gridmapd to run.
    """
    command = [os.fspath(program) if program else find_program(), f"--parent={os.getpid()}"]
    with ExitStack() as stack:
        folder, lifeline = stack.enter_context(private_folder())
        if not (config or state_dir):
            config, state_dir = folder / "gridmapd.conf", folder / "maps"
            config.write_text("[defaults]\npersist = never\n")  # A passing folder is not worth a sync.
        flags = {"backend": backend, "device": device, "threads": threads, "state-dir": state_dir}
        flags |= {"config": config, "listen": listen or f"unix:{folder}/socket"}
        command += [f"--{name}={value}" for name, value in flags.items() if value is not None]
        log = stack.enter_context(tempfile.TemporaryFile())
        daemon = stack.enter_context(running(command, lifeline, log))
        yield stack.enter_context(Client(wait_for_address(daemon, log, start_timeout)))


def find_program() -> str:
    """The build of the checkout that this client is from, else the daemon's wheel, else the PATH."""
    for client in client_sources():
        built = client.parent.parent / "build/gridmapd"
        if client.parts[-2:] == ("clients", "python") and built.is_file():
            return str(built)
    with suppress(ImportError):
        from gridmapd_daemon import PROGRAM

        return str(PROGRAM)
    if found := shutil.which("gridmapd"):
        return found
    raise Error(
        "no gridmapd daemon is installed, only its client; in gridmapd's repository, use `./run build`, or "
        "`./run wheel` and `pip install build/wheels/*.whl`; or put gridmapd on the PATH"
    )


def client_sources() -> Iterator[Path]:
    """The folder that holds this package, and the one that pip installed it from."""
    home = Path(__file__).resolve().parents[1]
    yield home
    for record in home.glob("gridmapd-*.dist-info/direct_url.json"):
        source = urlsplit(json.loads(record.read_text())["url"])
        if source.scheme == "file":
            yield Path(unquote(source.path))


@contextmanager
def private_folder() -> Iterator[tuple[Path, IO[bytes]]]:
    """A folder that is removed after the block, or else once nobody holds the pipe that comes with it."""
    # A socket's path is short, and must read the same in a list of addresses and in the log.
    fits = re.fullmatch(r"[\w/.-]{1,80}", tempfile.gettempdir(), re.ASCII)
    folder = tempfile.mkdtemp(prefix="gridmapd-", dir=None if fits else "/tmp")
    sweep = ["/bin/sh", "-c", 'read -r _; command -p rm -rf -- "$0"', folder]
    with subprocess.Popen(sweep, stdin=subprocess.PIPE, start_new_session=True) as sweeper:
        assert sweeper.stdin
        owner = os.getpid()
        try:
            yield Path(folder), sweeper.stdin
        finally:
            if os.getpid() == owner:  # Without waiting for a fork that came by the pipe.
                shutil.rmtree(folder, ignore_errors=True)
                sweeper.kill()


@contextmanager
def running(command: list[str], lifeline: IO[bytes], log: IO[bytes]) -> Iterator["subprocess.Popen[bytes]"]:
    """Hands the lifeline over to the daemon, as the standard output that it never writes to."""
    env = {name: value for name, value in os.environ.items() if not name.startswith(NOT_INHERITED)}
    env["GRIDMAPD_LOG_LEVEL"] = "notice"  # Its address, but no line for each request.
    try:
        # A session of its own, so that Ctrl-C in a notebook or a prompt stops only the request.
        daemon = subprocess.Popen(
            command, stdin=subprocess.DEVNULL, stdout=lifeline, stderr=log, env=env, start_new_session=True
        )
    except OSError as error:
        raise Error(f"cannot run {command[0]}: {error.strerror}") from error
    lifeline.close()
    owner = os.getpid()
    try:
        yield daemon
    finally:
        if os.getpid() == owner:  # A forked copy of the caller leaves the daemon to the original.
            stop(daemon)
    if daemon.returncode:
        raise Error(f"gridmapd ended with status {daemon.returncode}:\n{end_of(log)}")


def stop(daemon: "subprocess.Popen[bytes]") -> None:
    daemon.terminate()
    try:
        with suppress(subprocess.TimeoutExpired):
            daemon.wait(STOP_SECONDS)
    finally:
        daemon.kill()
        daemon.wait()


def end_of(log: IO[bytes], size: int = 4000) -> str:
    """Without moving the offset, which the daemon writes at."""
    start = max(0, os.fstat(log.fileno()).st_size - size)
    return os.pread(log.fileno(), size, start).decode(errors="replace")


def wait_for_address(daemon: "subprocess.Popen[bytes]", log: IO[bytes], seconds: float) -> str:
    deadline = time.monotonic() + seconds
    while not (found := LISTENING.search(end_of(log, 1 << 20))):
        if daemon.poll() is not None:
            raise Error(f"gridmapd did not start (status {daemon.returncode}):\n{end_of(log)}")
        if time.monotonic() > deadline:
            daemon.kill()
            raise Error(f"gridmapd did not start within start_timeout, {seconds} s:\n{end_of(log)}")
        time.sleep(0.005)
    return found[1]
