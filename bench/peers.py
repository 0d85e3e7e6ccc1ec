"""Count, min, max, mean and variance on the default grid, as each library's users would write them.

A peer takes the cloud, does once what can be done once, and returns the work to time.
"""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from harness import model
from harness.workloads import Cloud

SIDE, HALF = 600, 30
CELLS = SIDE * SIDE
Work = Callable[[], Sequence[Any]]


def on_host(layer: Any) -> Any:
    library = type(layer).__module__.partition(".")[0]
    return np.asarray(
        layer.get() if library == "cupy" else layer.cpu() if library == "torch" else layer, float
    )


def check_agreement(who: str, layers: Sequence[Any], want: model.Expected) -> None:
    """A few cells may differ, by points on an edge. A float32 sum drifts, so that is judged loosely."""
    for name, layer, tolerance in zip(want.layers, layers, (0, 1e-4, 1e-4, 0.01, 0.05), strict=True):
        values = on_host(layer)
        seen = want.layers["count"] > 0
        same = np.isclose(values.reshape(SIDE, SIDE)[seen], want.layers[name][seen], 0, tolerance)
        assert same.mean() > 0.98, f"{who} disagrees on the {name} of {1 - same.mean():.1%} of the cells"


def cells_and_heights(cloud: Cloud) -> tuple[Any, Any]:
    col, row = (np.floor(cloud[:, axis] * np.float32(10)).astype(np.int32) + SIDE // 2 for axis in (0, 1))
    inside = (col.view(np.uint32) < SIDE) & (row.view(np.uint32) < SIDE)
    return (row * SIDE + col)[inside].astype(np.intp), cloud[:, 2][inside]


def extremes(cells: Any, z: Any) -> list[Any]:
    low, high = np.full(CELLS, np.inf, np.float32), np.full(CELLS, -np.inf, np.float32)
    np.minimum.at(low, cells, z)
    np.maximum.at(high, cells, z)
    return [low, high]


def with_numpy(cloud: Cloud) -> Work:
    def work() -> list[Any]:
        cells, z = cells_and_heights(cloud)
        count, wide = np.bincount(cells, minlength=CELLS), z.astype(float)
        with np.errstate(invalid="ignore"):
            mean = np.bincount(cells, wide, CELLS) / count
            return [
                count,
                *extremes(cells, z),
                mean,
                np.bincount(cells, wide * wide, CELLS) / count - mean**2,
            ]

    return work


def with_scipy(cloud: Cloud) -> Work:
    from scipy.stats import binned_statistic_dd

    def work() -> list[Any]:
        """binned_statistic_2d calls this, but cannot hand its bins from one statistic to the next."""
        places, z = [cloud[:, 1].astype(float), cloud[:, 0].astype(float)], cloud[:, 2]
        first = binned_statistic_dd(places, z, "count", SIDE, [(-HALF, HALF)] * 2)
        rest = [
            binned_statistic_dd(places, z, name, binned_statistic_result=first).statistic
            for name in ("min", "max", "mean", "std")
        ]
        return [first.statistic, *rest[:3], rest[3] ** 2]

    return work


def with_boost(cloud: Cloud) -> Work:
    import boost_histogram as bh

    def work() -> list[Any]:
        """It has no extremes, so NumPy adds them."""
        cells, z = cells_and_heights(cloud)
        histogram = bh.Histogram(
            bh.axis.Integer(0, CELLS, underflow=False, overflow=False), storage=bh.storage.Mean()
        )
        view = histogram.fill(cells, sample=z).view()
        with np.errstate(invalid="ignore"):
            return [
                view["count"],
                *extremes(cells, z),
                view["value"],
                view["_sum_of_deltas_squared"] / view["count"],
            ]

    return work


def with_datashader(cloud: Cloud) -> Work:
    import datashader as ds
    import pandas as pd

    frame = pd.DataFrame({name: np.ascontiguousarray(cloud[:, axis]) for axis, name in enumerate("xyz")})
    canvas = ds.Canvas(SIDE, SIDE, (-HALF, HALF), (-HALF, HALF))
    wanted = {
        "count": ds.count(),
        "min": ds.min("z"),
        "max": ds.max("z"),
        "mean": ds.mean("z"),
        "variance": ds.var("z"),
    }

    def work() -> list[Any]:
        result = canvas.points(frame, "x", "y", ds.summary(**wanted))
        return [result[name].data for name in wanted]

    return work


def with_torch(cloud: Cloud) -> Work:
    import torch

    from scatter import scatter

    points = torch.from_numpy(cloud).cuda()

    def work() -> list[Any]:
        layers = list(scatter(points).values())
        torch.cuda.synchronize()
        return layers

    return work


ATOMICS = r"""
constexpr int SIDE = 600, CELLS = SIDE * SIDE;

extern "C" __global__ void add(const float4 *points, int count, float *sums)
{
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= count)
        return;
    float4 point = points[i];
    unsigned col = __float2int_rd(point.x * 10) + SIDE / 2, row = __float2int_rd(point.y * 10) + SIDE / 2;
    if (col >= SIDE || row >= SIDE)
        return;
    sums += row * SIDE + col;
    unsigned key = __float_as_uint(point.z) ^ (__float_as_int(point.z) >> 31 | 1u << 31);
    atomicAdd(sums, 1);
    atomicMax((unsigned *)sums + CELLS, ~key);
    atomicMax((unsigned *)sums + 2 * CELLS, key);
    atomicAdd(sums + 3 * CELLS, point.z);
    atomicAdd(sums + 4 * CELLS, point.z * point.z);
}

__device__ float from_key(unsigned key) { return __uint_as_float(key ^ ((int)~key >> 31 | 1u << 31)); }

extern "C" __global__ void finish(float *sums)
{
    sums += blockIdx.x * SIDE + threadIdx.x;
    float mean = sums[3 * CELLS] / sums[0];
    sums[CELLS] = from_key(~__float_as_uint(sums[CELLS]));
    sums[2 * CELLS] = from_key(__float_as_uint(sums[2 * CELLS]));
    sums[3 * CELLS] = mean;
    sums[4 * CELLS] = sums[4 * CELLS] / sums[0] - mean * mean;
}
"""


def with_cupy(cloud: Cloud) -> Work:
    import cupy as cp

    module, points, sums = cp.RawModule(code=ATOMICS), cp.asarray(cloud), cp.empty((5, CELLS), cp.float32)
    add, finish, layers, device = (
        module.get_function("add"),
        module.get_function("finish"),
        list(sums),
        cp.cuda.Device(),
    )

    def work() -> list[Any]:
        sums.data.memset_async(0, sums.nbytes)
        add((-(-len(cloud) // 256),), (256,), (points, np.int32(len(cloud)), sums))
        finish((SIDE,), (SIDE,), (sums,))
        device.synchronize()
        return layers

    return work


PEERS: dict[str, dict[str, Callable[[Cloud], Work]]] = {
    "gpu": {"CuPy atomics": with_cupy, "PyTorch": with_torch},
    "cpu": {
        "SciPy": with_scipy,
        "datashader": with_datashader,
        "boost-histogram": with_boost,
        "NumPy": with_numpy,
    },
}
