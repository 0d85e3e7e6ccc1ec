"""config/haproxy.cfg, in real HAProxy in front of two daemons."""

import os
import re
import subprocess
from contextlib import contextmanager

import pytest
import requests

from gridmapd import Client, DaemonError
from harness import ROOT, model, workloads
from harness.c_client import LibraryUser
from harness.clients import assert_grid, free_address
from harness.operating import eventually

CLOUD = workloads.scatter(20_000)
NAMES = [f"robot-{number}" for number in range(40)]
# A proxy that knows nothing of shared memory.
SPLIT = """
listen split
    mode http
    timeout connect 2s
    timeout client 1m
    timeout server 1m
    bind "$GRIDMAPD_FRONT"
    use-server lender if { path /v1/buffers }
    server lender "$GRIDMAPD_1" weight 0
    server other "$GRIDMAPD_2"
"""


@contextmanager
def haproxy(program, config, daemons):
    front = free_address()
    places = {f"GRIDMAPD_{i + 1}": each.url.removeprefix("http://") for i, each in enumerate(daemons)}
    with subprocess.Popen(
        [program, "-db", "-f", config], env={**os.environ, **places, "GRIDMAPD_FRONT": front}
    ) as proxy:
        try:
            Client(front, retries=8).health()
            yield f"http://{front}"
        finally:
            proxy.terminate()


@pytest.fixture
def fleet(start_daemon, tool):
    daemons = [start_daemon(), start_daemon()]
    with haproxy(tool("haproxy"), ROOT / "config/haproxy.cfg", daemons) as url:
        yield url, daemons


def names_on(daemon):
    return {each["name"] for each in daemon.get("/v1/maps").json()["maps"]}


def test_each_map_has_one_home_for_every_route(fleet):
    url, daemons = fleet
    client, want = Client(url), model.rasterize(CLOUD, size="20x20")
    for name in NAMES:
        site = client.map(name, size="20x20")
        grids = site.watch()
        next(grids)
        site.add(CLOUD)
        assert_grid(next(grids), want)
        grids.close()
        assert requests.get(f"{url}/v1/maps/%72{name[1:]}/?").json()["version"] == 1
    first, second = map(names_on, daemons)
    assert sorted([*first, *second]) == sorted(NAMES)
    assert min(len(first), len(second)) >= 10


def test_a_dead_daemon_s_maps_are_not_made_anew_elsewhere(fleet):
    url, (dead, alive) = fleet
    client = Client(url, retries=0)
    for name in NAMES:
        client.map(name, size="20x20")
    lost, kept = names_on(dead), names_on(alive)
    dead.kill()
    for _ in range(4):
        assert_grid(client.rasterize(CLOUD, size="20x20"), model.rasterize(CLOUD, size="20x20"))
    for name in lost:
        with pytest.raises(DaemonError, match="503"):
            client.map(name, size="20x20")
    assert [client.map(name).add(CLOUD).version for name in kept] == [1] * len(kept)
    assert names_on(alive) == kept


def test_a_fleet_may_be_listed_in_any_order(start_daemon, tool, tmp_path):
    """Each proxy must send a name to the same daemon."""
    daemons, text = [start_daemon(), start_daemon()], (ROOT / "config/haproxy.cfg").read_text()
    swapped = re.sub(r"(.*id 1\n)(.*id 2\n)", r"\2\1", text)
    assert swapped != text
    for config in (text, swapped):
        (tmp_path / "fleet.cfg").write_text(config)
        with haproxy(tool("haproxy"), tmp_path / "fleet.cfg", daemons) as url:
            for name in NAMES:
                Client(url).map(name, size="2x2")
    assert sum(len(names_on(each)) for each in daemons) == len(NAMES)


def test_clients_give_up_on_buffers_that_another_daemon_lent(start_daemon, tool, tmp_path):
    (tmp_path / "split.cfg").write_text(SPLIT)
    daemons, want = [start_daemon(), start_daemon()], model.rasterize(CLOUD)
    with haproxy(tool("haproxy"), tmp_path / "split.cfg", daemons) as url:
        assert_grid(Client(url).rasterize(CLOUD), want)
        with LibraryUser(url, CLOUD, tmp_path) as user:
            user.expect("rasterize", want)
    # Two tries by each client. A request is logged after it is answered.
    eventually(lambda: len(re.findall(r" 410, \d+ bytes in", daemons[1].log)) >= 4)
