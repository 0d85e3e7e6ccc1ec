"""A simulated lidar drives over known ground, and real sweeps are fused."""

from functools import cache

import numpy as np
import pytest
from scipy import ndimage

from harness import lidar
from harness.maps import EVERYTHING, Map

SWEEPS, WALKS = 20, 15
OPTIONS = {"size": "300x300", "zmax": 2.2}
STATIC = [*lidar.TERRAIN, lidar.BRANCH]
SENSORS = {"64 beams": (1.7, 64), "16 beams": (0.7, 16)}


def truth(*blocks):
    return lidar.heights(blocks or lidar.TERRAIN, 15, 0.1)


def walker(step):
    return lidar.walker_at(-3 + 0.45 * step, 2 - 0.02 * step)


@cache
def drive(sensor, with_walker):
    return [
        lidar.sweep([*STATIC, *[walker(k)] * (with_walker and k < WALKS)], -2 + 0.2 * k, k, *SENSORS[sensor])
        for k in range(SWEEPS)
    ]


def fused(daemon, sensor, with_walker, **options):
    scene = Map.create(daemon, **OPTIONS, **options)
    for k, (points, pose) in enumerate(drive(sensor, with_walker)):
        scene.add(points, pose=pose, stamp=k / 10)
    layers = scene.layers(EVERYTHING)
    scene.call("DELETE")
    return dict(zip(EVERYTHING.split(","), layers, strict=True))


@pytest.mark.parametrize("sensor", SENSORS)
def test_elevation_follows_the_ground(daemon, sensor, record_property):
    elevation, top = fused(daemon, sensor, False, clear_rays=True)["elevation"], truth()
    highest, lowest = ndimage.maximum_filter(top, 3), ndimage.minimum_filter(top, 3)
    # Noise carries a wall's points into the cells beside it, so ground starts two cells from any step.
    open_ground = ndimage.binary_erosion(highest - lowest < 0.06, np.ones((3, 3))) & (truth(lidar.TABLE) < 0)
    open_ground &= top < SENSORS[sensor][0]
    error = (elevation - top)[open_ground & ~np.isnan(elevation)]
    record_property("rmse", float(np.sqrt(np.mean(error**2))))
    assert len(error) > 15000
    assert np.sqrt(np.mean(error**2)) <= 0.01

    steps = ndimage.binary_dilation(truth(lidar.KERB, *lidar.STAIRS) > 0, iterations=3)
    # The extremes anywhere in a cell and its neighbours, not only at their centres.
    fine = lidar.heights(lidar.TERRAIN, 15, 0.02)
    highest, lowest = (
        pick(fine, 15)[2::5, 2::5] for pick in (ndimage.maximum_filter, ndimage.minimum_filter)
    )
    steps &= ~np.isnan(elevation) & (highest < min(SENSORS[sensor][0], 1))
    assert steps.sum() > 1000
    assert np.all((elevation > lowest - 0.05)[steps] & (elevation < highest + 0.05)[steps])
    assert np.nanmax(elevation) < 2.2, "the branch is not terrain"


def test_a_wall_takes_its_top(daemon):
    elevation = fused(daemon, "64 beams", False)["elevation"]
    error = (elevation - 1.5)[truth(lidar.WALL) > 0]
    assert abs(np.nanmedian(error)) < 0.02
    assert np.nanpercentile(np.abs(error), 80) < 0.1


@pytest.mark.parametrize("sensor", SENSORS)
def test_a_walker_leaves_no_trail(daemon, sensor, record_property):
    """The walker is gone for the last five sweeps."""
    path = ndimage.binary_dilation(truth(*map(walker, range(WALKS))) > 0, iterations=2)
    ground = ndimage.maximum_filter(truth(), 3)
    kept, cleared = (
        np.sum(path & (fused(daemon, sensor, True, clear_rays=rays)["elevation"] > ground + 0.1))
        for rays in (False, True)
    )
    record_property("trail cells, without and with rays", f"{kept}, {cleared}")
    assert kept > 30
    # Beams two degrees apart may never come near a single stray point again.
    assert cleared <= (0 if sensor == "64 beams" else 5)


@pytest.mark.parametrize("sensor", SENSORS)
def test_rays_leave_what_stands_still(daemon, sensor, record_property):
    plain, cleared = (fused(daemon, sensor, False, clear_rays=rays) for rays in (False, True))
    lost = cleared["count"] < plain["count"]
    record_property("static cells lost, of seen", f"{lost.sum()}, {np.count_nonzero(plain['count'])}")
    assert lost.sum() < 0.001 * np.sum(plain["max"] > 0.3)
    assert not lost[ndimage.binary_dilation(truth(lidar.GRAZED_WALL, lidar.POLE) > 0)].any()


def test_backends_fuse_to_the_same_bytes(cpu_daemon, gpu_daemon):
    on_cpu, on_gpu = (
        fused(daemon, "64 beams", True, clear_rays=True, follow=True) for daemon in (cpu_daemon, gpu_daemon)
    )
    for name in on_cpu:
        assert on_cpu[name].tobytes() == on_gpu[name].tobytes(), name


def test_real_sweeps_give_the_same_state_in_any_order_of_their_points(daemon, cpu_daemon, clouds):
    states = []
    for server, shuffle in ((cpu_daemon, False), (daemon, True)):
        street = Map.create(server, follow=True, clear_rays=True, clear_after=1)
        for k in range(3):
            points = np.fromfile(clouds / f"kitti-00000{k}.bin", np.float32).reshape(-1, 4)
            points = np.random.default_rng(k).permutation(points) if shuffle else points
            street.add(points, pose=[0.69 * k, 0, 0, 0, 0, 0, 1], stamp=k / 10)
        states.append(street.content("/state"))
        assert np.sum(street.layer("count") > 0) > 60000
        street.call("DELETE")
    assert states[0] == states[1]
