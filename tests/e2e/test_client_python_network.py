"""The Python client when connections are reused, lost, slow or refused."""

import multiprocessing
import os
import signal
import socket
import time
import tracemalloc
from concurrent.futures import ThreadPoolExecutor

import pytest

import gridmapd
from gridmapd import Client
from harness import model, workloads
from harness.clients import assert_grid, free_address, fresh_name
from harness.relay import Relay

POINT = [[0.5, 0.5, 1]]


@pytest.fixture
def relay(daemon):
    with Relay(daemon.address) as opened:
        yield opened


def test_one_connection_serves_many_requests_and_refusals(relay):
    with Client(relay.url) as client:
        for _ in range(5):
            client.rasterize(POINT, size="4x4", resolution=1)
            with pytest.raises(gridmapd.DaemonError):
                client.rasterize(POINT, size="no")
    assert relay.connections == 1


def test_points_and_cells_are_not_copied(daemon):
    cloud = workloads.scatter(1_000_000)
    with Client(daemon.url, shared_memory=False) as client:
        tracemalloc.start()
        grid = client.rasterize(cloud)
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
    assert peak < 1.1 * grid.array.nbytes < cloud.nbytes


def test_a_batch_whose_answer_is_lost_counts_once(relay):
    with Client(relay.url) as client:
        site = client.map(fresh_name(), size="4x4", resolution=1)
        relay.answers_to_lose = 2
        assert site.add(POINT).version == 1
        assert relay.answers_to_lose == 0
        assert site.cells("count")["count"].sum() == 1
        relay.answers_to_lose = 1
        site.delete()


def test_busy_is_waited_out_for_as_long_as_asked(relay):
    relay.busy_answers, start = 1, time.monotonic()
    assert Client(relay.url).health()["status"] == "ok"
    assert time.monotonic() - start >= 1
    relay.busy_answers = 1
    with pytest.raises(gridmapd.DaemonError, match=r"busy \(HTTP 503"):
        Client(relay.url, retries=0).health()


def test_a_daemon_that_hangs_or_is_away(start_daemon):
    daemon = start_daemon()
    client = Client(daemon.url, timeout=0.3, retries=1)
    daemon.process.send_signal(signal.SIGSTOP)
    os.waitid(os.P_PID, daemon.process.pid, os.WSTOPPED)
    try:
        with pytest.raises(TimeoutError, match=r"silent for 0\.3 s"):
            client.rasterize(POINT)
    finally:
        daemon.process.send_signal(signal.SIGCONT)
    daemon.stop()
    with pytest.raises(gridmapd.Unreachable, match=daemon.url):
        client.health()


def test_a_hung_daemon_costs_one_timeout(tmp_path):
    with socket.create_server(f"{tmp_path}/socket", family=socket.AF_UNIX) as hung:
        with pytest.raises(gridmapd.Timeout):
            Client(f"unix:{tmp_path}/socket", timeout=0.3).rasterize(POINT)
        hung.setblocking(False)
        hung.accept()[0].close()
        with pytest.raises(BlockingIOError):
            hung.accept()


def test_a_map_may_be_quiet_for_longer_than_the_timeout(daemon):
    site = Client(daemon.url).map(fresh_name(), size="4x4", resolution=1)
    # Not by Client.map, whose own request could time out on a busy machine.
    events = gridmapd.Map(Client(daemon.url, timeout=0.5, retries=0)._session, site.name).events()
    assert next(events).version == 0
    with ThreadPoolExecutor() as pool:
        event = pool.submit(next, events)
        time.sleep(1.5)
        site.add(POINT)
        assert event.result().version == 1
    events.close()


def test_a_restart_costs_no_retry(start_daemon, tmp_path):
    address = f"unix:{tmp_path}/socket"
    with Client(address, retries=0) as client:
        for _ in range(2):
            daemon = start_daemon(listen=address)
            assert client.rasterize(POINT).points["binned"] == 1
            assert daemon.stop() == 0


def test_threads_and_forks_share_a_client(daemon):
    client = Client(daemon.url)

    def work(seed):
        cloud = workloads.scatter(10_000, seed=seed)
        want = model.rasterize(cloud, size="100x100")
        for _ in range(10):
            assert_grid(client.rasterize(cloud, size="100x100"), want)

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(work, range(4)))
    children = [multiprocessing.get_context("fork").Process(target=work, args=(seed,)) for seed in (5, 6)]
    for child in children:
        child.start()
    work(7)
    for child in children:
        child.join()
    assert [child.exitcode for child in children] == [0, 0]


def test_watch_skips_to_the_newest_outlasts_a_restart_and_ends_with_the_map(start_daemon, tmp_path):
    flags, address = ("--state-dir", tmp_path), free_address()
    daemon = start_daemon(*flags, listen=address)
    site = Client(address).map("site", size="4x4", resolution=1)
    grids, events = site.watch("count"), site.events()
    assert (next(grids).version, next(events).version) == (0, 0)
    for _ in range(3):
        site.add(POINT)
    assert next(grids)["count"].sum() == 3
    daemon.kill()
    start_daemon(*flags, listen=address)
    site.add(POINT)
    assert next(grids).version == 4
    assert [next(events).version for _ in range(4)] == [1, 2, 3, 4]
    site.delete()
    assert (list(grids), list(events)) == ([], [])
