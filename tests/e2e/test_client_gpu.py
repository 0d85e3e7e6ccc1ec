"""Arrays on a GPU in the Python client, with no framework. A CPU daemon is reached by way of the host."""

import multiprocessing
import os
import pickle
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from gridmapd import Client, DeviceArray, Error, cuda, dlpack
from gridmapd.shared import HostStock
from harness import ROOT, workloads
from harness.clients import free_address, fresh_name
from harness.gpus import Consumer, Tensor, using_driver
from harness.operating import eventually

pytestmark = [pytest.mark.usefixtures("driver"), pytest.mark.filterwarnings("ignore::gridmapd.CloudWarning")]
lending = pytest.mark.parametrize("backend", ["gpu", "strict"], indirect=True)

CLOUD = workloads.scatter(50_000)
GRID = {"resolution": 0.5, "size": "120x110"}


@pytest.fixture
def client(daemon):
    with Client(daemon.url) as opened:
        yield opened


@pytest.fixture
def plain(daemon):
    with Client(daemon.url, shared_memory=False) as opened:
        yield opened


@pytest.fixture
def gpu(client):
    return client.empty(0, device="cuda").gpu


@pytest.fixture
def stays_on_gpu(backend, monkeypatch):
    """Fails a test in which a client that shares memory borrows the host's."""

    def borrow(stock, size):
        assert backend == "cpu" or not stock.enabled, "this went by way of the host"

    monkeypatch.setattr(HostStock, "_borrow", borrow)


def assert_same(grid, want):
    assert np.asarray(grid.array).tobytes() == want.array.tobytes()
    assert (grid.geometry, grid.stats, grid.points, grid.warnings) == (
        want.geometry,
        want.stats,
        want.points,
        want.warnings,
    )


def buffers(daemon):
    return daemon.get("/v1/buffers").json()["cuda"]["buffers"]


def lent_copy(client, cloud=CLOUD):
    array = client.empty(cloud.shape, cloud.dtype, device="cuda")
    array[:] = cloud
    return array


def peak(client, height):
    return client.rasterize([[0, 0, height]], layers="max", size="2x2", device="cuda")["max"][1:, 1]


@pytest.mark.usefixtures("stays_on_gpu")
@pytest.mark.parametrize("view", [np.s_[:], np.s_[1000:30_001], np.s_[:, :3], np.s_[::2]], ids=str)
def test_an_array_from_empty_is_read_in_place(client, plain, backend, view):
    lent, want = lent_copy(client), plain.rasterize(CLOUD[view], **GRID)
    for points in (lent[view], Tensor(lent)[view]):
        assert client.is_shared(points) == (backend != "cpu")
        grid = client.rasterize(points, device="cuda", **GRID)
        assert isinstance(grid["max"], DeviceArray)
        assert_same(grid, want)


FORMS = {
    "float32": (CLOUD, np.s_[:]),
    "float64": (CLOUD.astype("f8"), np.s_[:]),
    "float16": (CLOUD.astype("f2"), np.s_[:]),
    "whole numbers": (CLOUD.astype("i2"), np.s_[:]),
    "first columns": (CLOUD, np.s_[:, :3]),
    "last columns": (CLOUD, np.s_[:, 1:]),
    "every other column": (CLOUD.repeat(2, axis=1), np.s_[:, ::2]),
    "few rows": (CLOUD, np.s_[::100]),
    "one row": (CLOUD, np.s_[7:8, :3]),
    "organised": (CLOUD.reshape(100, 500, 4), np.s_[:, :, :3]),
}


@pytest.mark.usefixtures("stays_on_gpu")
@pytest.mark.parametrize("form", FORMS)
def test_any_tensor_gives_the_bytes_that_the_socket_does(client, plain, gpu, form):
    values, view = FORMS[form]
    tensor = Tensor.of(values, gpu)[view]
    assert not client.is_shared(tensor)
    for dtype in ("float32", "float64"):
        grid = client.rasterize(tensor, device="cuda", dtype=dtype, **GRID)
        assert_same(grid, plain.rasterize(values[view], dtype=dtype, **GRID))


@pytest.mark.usefixtures("stays_on_gpu")
def test_a_depth_image_and_a_map(client, plain, gpu):
    depths = np.random.default_rng(1).uniform(1, 5, (240, 320)).astype("f4")
    camera = {"intrinsics": (300, 300, 160, 120), "layers": "elevation,count", "stamp": 1}
    site, twin = client.map(fresh_name(), **GRID), plain.map(fresh_name(), **GRID)
    for view in (np.s_[:], np.s_[:, :300]):
        assert_same(
            site.add(Tensor.of(depths, gpu)[view], device="cuda", **camera), twin.add(depths[view], **camera)
        )
    assert site.add(Tensor.of(CLOUD, gpu), stamp=2).points == twin.add(CLOUD, stamp=2).points
    assert_same(site.cells("slope", device="cuda"), twin.cells("slope"))
    assert isinstance(next(site.watch("max", device="cuda")).array, DeviceArray)


def test_without_a_device_the_layers_are_numpy_s(client, plain, gpu):
    want = plain.rasterize(CLOUD, **GRID)
    for grid in (each.rasterize(Tensor.of(CLOUD, gpu), **GRID) for each in (client, plain)):
        assert isinstance(grid["max"], np.ndarray)
        assert_same(grid, want)
    assert_same(plain.rasterize(CLOUD, device="cuda", **GRID), want)
    assert client.rasterize(Tensor.of(CLOUD[:0], gpu), **GRID).points["received"] == 0


@pytest.mark.parametrize("backend", ["strict"], indirect=True)
def test_another_gpu_than_the_daemon_s_is_served_by_way_of_the_host(client, plain, gpu):
    want, other = plain.rasterize(CLOUD, **GRID), Tensor.of(CLOUD, cuda.gpu_at(0))
    assert gpu.ordinal == 1
    assert not client.is_shared(client.empty(9, device="cuda:0"))
    for points, device, place in (
        (other, "cuda", "cuda:0"),
        (other, "cuda:1", "cuda:1"),
        (lent_copy(client), "cuda:0", "cuda:0"),
    ):
        grid = client.rasterize(points, device=device, **GRID)
        assert grid.array.device == place
        assert_same(grid, want)


def test_layers_that_outgrow_the_buffer_arrive_all_the_same(client, plain):
    for _ in range(2):
        assert_same(
            client.rasterize(CLOUD, size="800x800", device="cuda"), plain.rasterize(CLOUD, size="800x800")
        )


def test_a_grid_on_a_gpu_is_saved_and_masked_like_any(client, plain, tmp_path):
    grid, want = client.rasterize(CLOUD, device="cuda", **GRID), plain.rasterize(CLOUD, **GRID)
    grid.save(tmp_path / "grid.npz")
    assert np.load(tmp_path / "grid.npz")["mean"].tobytes() == want["mean"].tobytes()
    assert grid.masked("max").count() == want.stats["max"]["cells"]
    assert_same(pickle.loads(pickle.dumps(grid.to_host())), want)
    with pytest.raises(TypeError, match="asarray"):
        pickle.dumps(grid)


def test_an_array_is_indexed_as_numpy_s_are(client):
    values = np.arange(120.0).reshape(4, 5, 6)
    array = lent_copy(client, values)
    for key in (np.s_[-1], np.s_[1, 2, 3], np.s_[1:, ::2, 4], np.s_[3:1], np.s_[:, :99], np.s_[1, ..., 2]):
        array[key] = values[key] = -values[key]
        assert np.array_equal(array[key], values[key])
        assert np.array_equal(array, values)
    assert array[1:, ::2].__cuda_array_interface__["strides"] == values[1:, ::2].strides
    for key in (4, np.s_[::-1], (0, 0, 0, 0)):
        with pytest.raises(IndexError):
            array[key]


def test_mistakes_get_clear_errors_and_change_no_map(client):
    site = client.map(fresh_name(), **GRID)
    before = site.describe()["version"]
    with pytest.raises(ValueError, match="'cuda:N'"):
        site.add(CLOUD, layers="max", device="gpu")
    with pytest.raises(TypeError, match="give layers"):
        client.summarize(CLOUD, device="cuda")
    with pytest.raises(Error, match="no cuda:99"):
        site.add(CLOUD, layers="max", device="cuda:99")
    with pytest.raises(ValueError, match=r"\(N, 3\+\)"):
        site.add(client.empty((9, 2), device="cuda"))
    with pytest.raises(ValueError, match="plain numbers"):
        client.empty(9, "f4,f4", device="cuda")
    with pytest.raises(BufferError):
        client.empty(9, device="cuda").__dlpack__(dl_device=(1, 0))
    with using_driver("libabsent.so"), pytest.raises(Error, match="NVIDIA's driver"):
        site.add(CLOUD, layers="max", device="cuda")
    assert site.describe()["version"] == before


@lending
def test_layers_that_are_kept_are_never_overwritten_and_hold_few_buffers(start_daemon):
    daemon = start_daemon()
    with Client(daemon.url) as client:
        kept = [peak(client, z) for z in range(20)]
        assert buffers(daemon) <= 5
    assert [np.asarray(layer)[0] for layer in kept] == list(range(20))
    del kept
    eventually(lambda: buffers(daemon) == 0)


@lending
@pytest.mark.parametrize("by_numpy", {dlpack.NUMPY_MAKES_CAPSULES, False})
def test_a_consumer_holds_a_buffer_until_it_calls_the_deleter(start_daemon, monkeypatch, by_numpy):
    monkeypatch.setattr(dlpack, "NUMPY_MAKES_CAPSULES", by_numpy)
    client = Client(start_daemon().url)
    layer = peak(client, 1)
    address, consumer = layer.address, Consumer(layer)
    assert consumer.layout == (address, (1,), (8,), "f4")
    unused = layer.__dlpack__()
    del layer
    assert peak(client, 2).address != address
    consumer.let_go()
    held = peak(client, 3)
    assert held.address != address
    del unused
    assert peak(client, 4).address == address


@lending
def test_a_buffer_is_not_used_again_while_queued_work_reads_it(start_daemon):
    client = Client(start_daemon().url)
    layer = peak(client, 1)
    gpu, copy = layer.gpu, DeviceArray.empty(layer.gpu, (1,), layer.dtype)
    with gpu:
        cuda.driver().call("cuMemcpyDtoDAsync_v2", copy.address, layer.address, 4, gpu.stream)
    del layer
    assert (np.asarray(peak(client, 2))[0], np.asarray(copy)[0]) == (2, 1)


def test_threads_share_a_client(client, gpu):
    def highest(height):
        tensor = Tensor.of(np.full((9000, 3), (0, 0, height), "f4"), gpu)
        return np.nanmax(client.rasterize(tensor, layers="max", size="2x2", device="cuda")["max"])

    with ThreadPoolExecutor(6) as pool:
        assert list(pool.map(highest, range(60))) == list(range(60))


@lending
def test_arrays_outlive_a_restart_of_the_daemon(start_daemon):
    address = free_address()
    daemon, client = start_daemon(listen=address), Client(address, retries=0)
    lent, want = lent_copy(client), client.rasterize(CLOUD, **GRID)
    before = client.rasterize(lent, device="cuda", **GRID)
    daemon.kill()
    assert_same(before, want)
    start_daemon(listen=address)
    assert_same(client.rasterize(lent, device="cuda", **GRID), want)
    assert_same(before, want)
    assert not client.is_shared(lent)
    assert client.is_shared(client.empty(10, device="cuda"))


@lending
def test_a_client_that_is_killed_at_work_leaves_nothing(start_daemon, driver):
    daemon = start_daemon()
    script = f"""import gridmapd
gridmapd.cuda.LIBRARY = {driver!r}
client = gridmapd.Client()
points = client.empty((500_000, 3), device="cuda")
while client.rasterize(points, device="cuda"):
    print(flush=True)"""
    env = {**os.environ, "PYTHONPATH": str(ROOT / "clients/python"), "GRIDMAPD_URL": daemon.url}
    with subprocess.Popen([sys.executable, "-c", script], env=env, stdout=subprocess.PIPE) as child:
        child.stdout.readline()
        assert buffers(daemon) == 2
        child.kill()
    eventually(lambda: buffers(daemon) == 0)
    assert np.asarray(peak(Client(daemon.url), 5))[0] == 5


def test_a_forked_child_is_told_that_it_has_no_gpu_and_harms_nothing(client, plain):
    held, want = [lent_copy(client)], plain.rasterize(CLOUD, **GRID)

    def work():
        with pytest.raises(Error, match="spawn"):
            client.rasterize(held[0])
        held.clear()
        assert_same(client.rasterize(CLOUD, **GRID), want)

    child = multiprocessing.get_context("fork").Process(target=work)
    child.start()
    child.join()
    assert child.exitcode == 0
    assert_same(client.rasterize(held[0], device="cuda", **GRID), want)


@lending
@pytest.mark.parametrize("config", ["[server]\nshared_memory = false\n", "[limits]\nmax_gpu_memory = 64M\n"])
def test_a_daemon_with_none_to_lend_is_reached_by_way_of_the_host(start_daemon, config):
    client, cloud = Client(start_daemon(config=config).url), np.tile(CLOUD, (22, 1))
    ordinary = lent_copy(client, cloud)
    assert not client.is_shared(ordinary)
    assert client.rasterize(ordinary, device="cuda", **GRID).points["received"] == len(cloud)
