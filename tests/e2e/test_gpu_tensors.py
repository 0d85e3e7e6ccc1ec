"""PyTorch, CuPy and JAX hand the Python client points on the GPU, and take its layers there."""

import os
import subprocess
import sys

import numpy as np
import pytest

from gridmapd import Client, dlpack
from gridmapd.shared import HostStock
from harness import ROOT, workloads

CLOUD = workloads.scatter(200_000)
GRID = {"resolution": 0.5, "size": "120x110"}
A_WHILE = 100_000_000  # Cycles: far longer than a request takes.


@pytest.fixture
def client(gpu_daemon, monkeypatch):
    def borrow(stock, size):
        assert not stock.enabled, "this went by way of the host"

    monkeypatch.setattr(HostStock, "_borrow", borrow)
    with Client(gpu_daemon.url) as opened:
        yield opened


@pytest.fixture
def want(gpu_daemon):
    with Client(gpu_daemon.url, shared_memory=False) as plain:
        yield lambda points: plain.rasterize(points, **GRID).array.tobytes()


@pytest.fixture
def torch(gpu_daemon):
    return pytest.importorskip("torch", reason="NO torch")


@pytest.fixture
def cupy(gpu_daemon):
    return pytest.importorskip("cupy", reason="NO cupy")


FORMS = {
    "float32": lambda t: t,
    "float64": lambda t: t.double(),
    "float16": lambda t: t.half(),
    "bfloat16": lambda t: t.bfloat16(),
    "first columns": lambda t: t[:, :3],
    "last columns": lambda t: t[5:, 1:],
    "by columns": lambda t: t.T.contiguous().T,
    "repeated": lambda t: t[:1].expand(9999, 4),
    "with gradients": lambda t: t.requires_grad_() * 1,
}


@pytest.mark.parametrize("form", FORMS)
def test_torch(client, want, torch, form):
    points = FORMS[form](torch.from_numpy(CLOUD).cuda())
    grid = client.rasterize(points, device=points.device, **GRID)
    for take in (torch.from_dlpack, lambda array: torch.as_tensor(array, device="cuda")):
        layers = [take(grid[name]) for name in grid]
        assert layers[1].data_ptr() == grid["min"].address
        assert torch.stack(layers).cpu().numpy().tobytes() == want(points.cpu())


def test_cupy(client, want, cupy):
    whole = cupy.asarray(CLOUD)
    for points in (whole, whole[:, :3], whole[::-1], cupy.asfortranarray(whole), whole.astype("f8")):
        grid = client.rasterize(points, device="cuda", **GRID)
        for take in (cupy.from_dlpack, cupy.asarray):
            assert take(grid.array).data.ptr == grid.array.address
            assert take(grid.array).get().tobytes() == want(points.get())


def test_jax(client, want, monkeypatch):
    monkeypatch.setenv("XLA_PYTHON_CLIENT_PREALLOCATE", "false")
    jnp = pytest.importorskip("jax.numpy", reason="NO jax")
    grid = client.rasterize(jnp.asarray(CLOUD), device="cuda", **GRID)
    assert np.asarray(jnp.from_dlpack(grid.array)).tobytes() == want(CLOUD)


@pytest.mark.parametrize("on_default_stream", [True, False])
@pytest.mark.parametrize("passed", ["tensor", "view of lent", "lent"])
def test_points_that_a_stream_has_yet_to_write_are_waited_for(client, torch, passed, on_default_stream):
    source, lent = torch.from_numpy(CLOUD).cuda(), client.empty(CLOUD.shape, device="cuda")
    points = torch.zeros_like(source) if passed == "tensor" else torch.from_dlpack(lent)
    assert client.is_shared(points) == (passed != "tensor")
    before = client.summarize(points, **GRID)
    torch.cuda.synchronize()
    with torch.cuda.stream(None if on_default_stream else torch.cuda.Stream()):
        torch.cuda._sleep(A_WHILE)
        points.copy_(source)
        summary = client.summarize(lent if passed == "lent" else points, **GRID)
    assert summary.stats == client.summarize(source, **GRID).stats != before.stats


def test_cupy_s_current_stream_is_waited_for(client, cupy):
    spin = cupy.RawKernel(
        'extern "C" __global__ void spin(long long n) { for (n += clock64(); clock64() < n;); }', "spin"
    )
    source, points = cupy.asarray(CLOUD), cupy.zeros(CLOUD.shape, "f4")
    right = client.summarize(source, **GRID).stats
    with cupy.cuda.Stream(non_blocking=True):
        spin((1,), (1,), (np.int64(A_WHILE),))
        points[:] = source
        assert client.summarize(points, **GRID).stats == right


def test_an_answer_is_not_overwritten_while_a_kernel_has_yet_to_read_it(client, want, torch):
    points = torch.from_numpy(CLOUD).cuda()
    others, layers = points + 1, torch.from_dlpack(client.rasterize(points, device="cuda", **GRID).array)
    address, copy = layers.data_ptr(), torch.zeros_like(layers)
    torch.cuda.synchronize()
    with torch.cuda.stream(torch.cuda.Stream()):
        torch.cuda._sleep(A_WHILE)
        copy.copy_(layers)
    del layers
    assert client.rasterize(others, device="cuda", **GRID).array.address == address
    assert copy.cpu().numpy().tobytes() == want(CLOUD)


def test_memory_is_not_unmapped_while_a_kernel_has_yet_to_read_it(client, torch):
    tensor = torch.from_dlpack(client.empty(1000, device="cuda")).fill_(2)
    tensor.sum()  # Loading a kernel would wait.
    torch.cuda._sleep(A_WHILE)
    total = tensor.sum()
    del tensor
    assert total.item() == 2000


@pytest.mark.parametrize("by_numpy", {dlpack.NUMPY_MAKES_CAPSULES, False})
def test_a_tensor_may_end_in_an_exception_or_with_python(gpu_daemon, torch, by_numpy):
    script = f"""import gridmapd, torch
gridmapd.dlpack.NUMPY_MAKES_CAPSULES = {by_numpy}
client = gridmapd.Client()
try:
    torch.from_dlpack(client.empty(9, device="cuda"))[9]
except IndexError:
    torch.kept = torch.from_dlpack(client.rasterize([[0, 0, 7]], device="cuda")["max"])
del client
print(torch.kept[300, 300].item())"""
    env = {**os.environ, "PYTHONPATH": str(ROOT / "clients/python"), "GRIDMAPD_URL": gpu_daemon.url}
    ended = subprocess.run([sys.executable, "-c", script], env=env, capture_output=True, text=True)
    assert (ended.returncode, ended.stdout, "Error" in ended.stderr) == (0, "7.0\n", False), ended.stderr
