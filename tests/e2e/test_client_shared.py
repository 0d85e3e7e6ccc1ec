"""Shared memory, in the Python and C clients. A relay shows what still crosses the socket."""

import multiprocessing
import subprocess
import sys

import numpy as np
import pytest

from gridmapd import Client
from harness import ROOT, model, workloads
from harness.c_client import LibraryUser
from harness.clients import assert_grid, free_address, fresh_name
from harness.operating import eventually
from harness.relay import Relay

CLOUD = workloads.scatter(100_000)
WANT = model.rasterize(CLOUD)
CHATTER = 20_000  # Bytes of headers, against 1.6 MB of points and 7.2 MB of cells.


@pytest.fixture
def own_daemon(start_daemon):
    return start_daemon()


@pytest.fixture
def relay(own_daemon):
    with Relay(own_daemon.address) as opened:
        yield opened


def buffers(daemon):
    return daemon.get("/v1/buffers").json()["buffers"]


def lent_copy(client, cloud=CLOUD):
    array = client.empty(cloud.shape)
    array[:] = cloud
    return array


def test_an_array_from_empty_is_read_in_place(relay, own_daemon):
    client = Client(relay.url)
    lent = lent_copy(client)
    assert client.is_shared(lent)
    assert not client.is_shared(CLOUD)
    for view in (np.s_[:], np.s_[1000:60_000], np.s_[:, :3], np.s_[::2]):
        assert_grid(client.rasterize(lent[view]), model.rasterize(CLOUD[view]))
    assert buffers(own_daemon) == 2, "the array, and one for answers"
    assert_grid(client.rasterize(lent[::-1]), WANT)
    assert relay.bytes < CHATTER


def test_other_arrays_files_and_maps_go_through_it_too(relay, tmp_path):
    client = Client(relay.url)
    np.save(tmp_path / "cloud.npy", CLOUD)
    assert_grid(client.rasterize(CLOUD), WANT)
    assert_grid(client.rasterize(tmp_path / "cloud.npy"), WANT)
    site = client.map(fresh_name())
    assert_grid(site.add(CLOUD, layers=list(WANT.layers)), WANT)
    assert_grid(site.cells(), WANT)
    assert relay.bytes < CHATTER


def test_an_array_large_enough_for_several_copiers_arrives_whole(relay):
    client, cloud = Client(relay.url), workloads.scatter(1001 * 1101)
    want = model.rasterize(cloud)
    records = cloud.view([(name, "<f4") for name in ("x", "y", "z", "intensity")]).ravel()
    for array in (cloud, np.asfortranarray(cloud), cloud[::-1], cloud.reshape(1001, 1101, 4), records):
        assert_grid(client.rasterize(array), want)
    assert relay.bytes < CHATTER


def test_an_answer_that_does_not_fit_crosses_the_socket_once(relay):
    client, want = Client(relay.url), model.rasterize(CLOUD, size="800x800")
    assert_grid(client.rasterize(CLOUD, size="800x800"), want)
    relay.bytes = 0
    assert_grid(client.rasterize(CLOUD, size="800x800"), want)
    assert relay.bytes < CHATTER


def test_layers_that_are_kept_are_never_overwritten_and_hold_few_buffers(own_daemon):
    with Client(own_daemon.url) as client:
        kept = [client.rasterize([[0, 0, z]], layers="max")["max"][300:, 300] for z in range(20)]
        assert buffers(own_daemon) <= 5
        lent = lent_copy(client)[:10]
    assert [layer[0] for layer in kept] == list(range(20))
    del kept
    eventually(lambda: buffers(own_daemon) == 1)
    del lent
    eventually(lambda: buffers(own_daemon) == 0)


def test_a_grid_that_a_forked_child_holds_is_never_overwritten(own_daemon):
    client, context = Client(own_daemon.url), multiprocessing.get_context("fork")
    held, parent_is_done = [client.rasterize([[0, 0, 1]], layers="max")], context.Event()

    def look():
        parent_is_done.wait(60)
        assert np.nanmax(held[0]["max"]) == 1

    child = context.Process(target=look)
    child.start()
    held.clear()
    assert np.nanmax(client.rasterize([[0, 0, 2]], layers="max")["max"]) == 2
    parent_is_done.set()
    child.join()
    assert child.exitcode == 0


def test_a_killed_client_s_buffers_are_freed(own_daemon):
    script = "import gridmapd, sys; a = gridmapd.Client().empty(1000); print(flush=True); sys.stdin.read()"
    env = {"PYTHONPATH": str(ROOT / "clients/python"), "GRIDMAPD_URL": own_daemon.url}
    with subprocess.Popen(
        [sys.executable, "-c", script], env=env, stdin=subprocess.PIPE, stdout=subprocess.PIPE
    ) as child:
        child.stdout.readline()
        assert buffers(own_daemon) == 1
        child.kill()
    eventually(lambda: buffers(own_daemon) == 0)


@pytest.mark.parametrize("over", ["tcp", "unix"])
def test_arrays_outlive_a_restart_of_the_daemon(start_daemon, tmp_path, over):
    address = free_address() if over == "tcp" else f"unix:{tmp_path}/socket"
    daemon, client = start_daemon(listen=address), Client(address, retries=0)
    lent = lent_copy(client)
    before = client.rasterize(lent)
    with LibraryUser(address, CLOUD, tmp_path) as user:
        assert user.call("alloc")["shared"]
        user.expect("rasterize", WANT)
        daemon.kill()
        start_daemon(listen=address)
        assert not user.expect("rasterize", WANT)["shared"]
        assert user.call("alloc")["shared"]
    assert_grid(client.rasterize(lent[:50_000]), model.rasterize(CLOUD[:50_000]))
    assert_grid(before, WANT)
    assert not client.is_shared(lent)
    assert client.is_shared(client.empty(10))


def test_a_daemon_that_lends_nothing_is_reached_by_socket(start_daemon, tmp_path):
    address = f"unix:{tmp_path}/socket"
    daemon = start_daemon("--listen", address, config="[server]\nshared_memory = false\n")
    for url in (daemon.url, address):
        client = Client(url)
        ordinary = lent_copy(client)
        assert not client.is_shared(ordinary)
        assert_grid(client.rasterize(ordinary), WANT)
        with LibraryUser(url, CLOUD, tmp_path) as user:
            assert user.call("alloc") == {"shared": False}
            user.expect("rasterize", WANT)


def test_the_c_library(relay, own_daemon, tmp_path):
    with LibraryUser(relay.url, CLOUD, tmp_path) as user:
        assert user.call("alloc") == {"shared": True}
        user.expect("rasterize", WANT)
        assert buffers(own_daemon) == 2, "the points, and one for answers"
    with LibraryUser(relay.url, CLOUD, tmp_path) as user:
        assert not user.expect("rasterize", WANT)["shared"]
    assert relay.bytes < CHATTER
    eventually(lambda: buffers(own_daemon) == 0)
