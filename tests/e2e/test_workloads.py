"""Two million points at a time: equal to NumPy, and the same bytes however they are binned."""

import io

import numpy as np
import pytest

from harness import model, workloads
from harness.checks import assert_same

EVERY_LAYER = {"fields": "xyzi", "layers": model.ALL_LAYERS, "decimals": 9}


@pytest.fixture(scope="module", params=workloads.STANDARD)
def workload(request):
    name = request.param
    return workloads.standard(
        name, request.getfixturevalue("clouds") if name in workloads.FROM_SCAN else None
    )


def test_equal_to_numpy(daemon, workload):
    want = model.rasterize(workload)
    model.assert_document(daemon.rasterize(workload, fields="xyzi"), want)
    exact = np.load(io.BytesIO(daemon.answer(workload, fields="xyzi", format="npy", dtype="float64")))
    for got, (name, layer) in zip(exact, want.layers.items(), strict=True):
        model.assert_layer(name, got, layer)


def test_the_same_bytes_again_and_after_shuffling(daemon, workload):
    options = {**EVERY_LAYER, "format": "npy", "dtype": "float64"}
    first = daemon.answer(workload, **options)
    shuffled = workload[np.random.default_rng(9).permutation(len(workload))]
    assert_same(daemon.answer(workload, **options), first)
    assert_same(daemon.answer(shuffled, **options), first)


def test_cpu_and_gpu_give_the_same_bytes(cpu_daemon, gpu_daemon, workload):
    for options in ({"fields": "xyzi"}, {**EVERY_LAYER, "format": "npy", "dtype": "float64"}):
        assert_same(cpu_daemon.answer(workload, **options), gpu_daemon.answer(workload, **options))


def awkward_cloud():
    """Ties, zeros of both signs, NaN, and points outside."""
    random = np.random.default_rng(4)
    cloud = workloads.scatter(300_000, -8, 8)
    cloud[::2, 2] = random.choice([0.0, -0.0, 2.0], len(cloud[::2]))
    cloud[::3, 3] = random.choice([0.0, -0.0], len(cloud[::3]))
    cloud[random.random(cloud.shape) < 0.002] = np.nan
    return cloud


AWKWARD_OPTIONS = [
    {"format": "json", "size": "130x70"},
    {"format": "sparse", "bounds": "auto", "zmax": 0},
    {"format": "summary", "pose": (1, 2, 3, 0.5, -0.1, 0.5, 0.7), "min_range": 1, "max_range": 7},
    {"format": "npy", "bounds": (-3.03, -4.01, 5, 5), "window": (-1, -1, 2, 9)},
]


@pytest.mark.parametrize("options", AWKWARD_OPTIONS, ids=lambda options: options["format"])
def test_awkward_points_in_any_order_on_any_backend(daemon, cpu_daemon, options):
    cloud = awkward_cloud()
    reference = cpu_daemon.answer(cloud, **EVERY_LAYER, **options)
    assert_same(daemon.answer(cloud[::-1], **EVERY_LAYER, **options), reference)


@pytest.mark.parametrize("threads", [1, 7])
def test_the_number_of_threads_changes_no_byte(start_daemon, daemon, threads):
    other, cloud = start_daemon(config=f"[server]\nthreads = {threads}\n"), awkward_cloud()
    assert_same(other.answer(cloud, **EVERY_LAYER), daemon.answer(cloud, **EVERY_LAYER))
