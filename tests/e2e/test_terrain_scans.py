"""Terrain on real scans, against the labels that people gave them. bench/ground.py prints the figures."""

import numpy as np
import pytest

from harness import labelled
from harness.terrain import BLOCKED, EVERY_LAYER, FREE, Square, layers

# Model-labelled from plots of the first KITTI sweep's points. The car then goes 0.69 m along x a sweep.
PARKED_CARS = [(7.2, -3.9, 11.5, -1.9), (4.5, 5.1, 6.7, 9), (23.7, 6.7, 25.6, 10.5)]
ROAD = [(-9, -1.2, 22, 4.2), (-9, 4.2, 1, 9), (-13, 9, -7, 15), (-14, -5, -5, -1.2), (-17, -10, -10, -5)]

# F1, obstacle cells blocked, and road cells joined to the sensor. RELLIS-3D's trees include their leaves.
GOALS = {
    "SemanticKITTI": (97.5, 99.5, 98),
    "nuScenes": (97.5, 99.5, 85),
    "RELLIS-3D": (94.6, 98, 85),
    "PandaSet": (92, 99.5, 85),
}


def read_sweep(clouds, name):
    """x, y, z and intensity."""
    if name == "ros":
        message = (clouds / "ros2-lidar.cdr").read_bytes()
        sizes = 2 * (64_000 * 26).to_bytes(4, "little")  # row_step, and the length of data.
        return np.ndarray((64_000, 4), "<f4", message, message.index(sizes) + len(sizes), (26, 4)).copy()
    if name == "nuscenes":
        return np.fromfile(clouds / "nuscenes-sweep.pcd.bin", "<f4").reshape(-1, 5)[:, :4]
    return np.fromfile(clouds / f"kitti-00000{name}.bin", "<f4").reshape(-1, 4)


def region_of_start(occupancy):
    ndimage = pytest.importorskip("scipy.ndimage", reason="NO SciPy")
    start = len(occupancy) // 2, len(occupancy) // 2
    assert occupancy[start] == FREE
    regions, _ = ndimage.label(occupancy == FREE)
    return regions == regions[start]


@pytest.mark.parametrize("resolution", [0.1, 0.2])
@pytest.mark.parametrize("sweep", [0, 1, 2])
def test_a_car_has_the_road_and_not_the_parked_cars(daemon, clouds, sweep, resolution):
    grid, points = Square(30, resolution), read_sweep(clouds, sweep)
    occupancy = grid.layers(daemon, points, "occupancy", preset="car")[0]
    road, parked = (
        np.any([grid.box(*(box - np.array([0.69, 0, 0.69, 0]) * sweep)) for box in boxes], axis=0)
        for boxes in (ROAD, PARKED_CARS)
    )
    # The road lies below -1.55 by the cars, and their roofs below the sensor.
    bodies = points[(points[:, 2] > -1.3) & (points[:, 2] < 0) & (np.abs(points[:, :2]) < 30).all(axis=1)]
    seen = np.zeros_like(parked)
    seen[grid.cells_of(bodies)] = True
    free, blocked = region_of_start(occupancy)[road].mean(), (occupancy[parked & seen] == BLOCKED).mean()
    print(f"road {free:.2%} of {road.sum()} cells, cars {blocked:.2%} of {(parked & seen).sum()}")
    assert free >= 0.99
    assert blocked >= 0.98


@pytest.mark.parametrize("source", GOALS)
def test_sweeps_meet_their_goals(daemon, clouds, source):
    sweeps = [sweep for sweep in labelled.read_sweeps(clouds) if sweep.source == source]
    scores = np.mean([list(sweep.scores(*sweep.layers(daemon)).values()) for sweep in sweeps], axis=0)
    assert (scores >= GOALS[source]).all(), scores


def test_ground_is_ahead_of_patchwork_on_each_sweep(daemon, clouds):
    pytest.importorskip("pypatchworkpp", reason="NO pypatchworkpp")
    for sweep in labelled.read_sweeps(clouds):
        ours = sweep.f1(sweep.near(sweep.layers(daemon, "ground")[0]))
        assert ours > sweep.f1(sweep.patchwork_ground()), sweep.name


@pytest.mark.parametrize("resolution", [1, 0.5, 0.25])
def test_the_isprs_samples(daemon, clouds, resolution):
    errors = [
        100 * np.mean(labelled.survey_ground(daemon, points, resolution) != is_ground)
        for points, is_ground in labelled.read_surveys(clouds).values()
    ]
    assert np.mean(errors) <= 4.5


@pytest.mark.parametrize(("sweep", "lane"), [("nuscenes", (-2, -10, 4, 10)), ("ros", (-4, 0, -2, 5))])
def test_the_car_preset_leaves_the_start_with_other_lidars(daemon, clouds, sweep, lane):
    grid = Square(30)
    occupancy = grid.layers(daemon, read_sweep(clouds, sweep), "occupancy", preset="car")[0]
    assert region_of_start(occupancy)[grid.box(*lane)].mean() > 0.95


# Patchwork++ takes nuScenes' raised pavements for objects, and they are ground here.
@pytest.mark.parametrize(
    ("sweep", "sensor_height", "least"),
    [(0, 1.723, 0.95), (1, 1.723, 0.95), (2, 1.723, 0.95), ("ros", 1.0, 0.95), ("nuscenes", 1.84, 0.9)],
)
def test_ground_agrees_with_patchwork(daemon, clouds, sweep, sensor_height, least):
    patchwork = pytest.importorskip("pypatchworkpp", reason="NO pypatchworkpp")
    grid, points, parameters = Square(30), read_sweep(clouds, sweep), patchwork.Parameters()
    parameters.sensor_height = sensor_height
    segmenter = patchwork.patchworkpp(parameters)
    segmenter.estimateGround(points)
    theirs = np.isin(np.arange(len(points)), segmenter.getGroundIndices())
    away = np.hypot(points[:, 0], points[:, 1])
    judged = (away > parameters.min_range) & (away < 30)
    ground = grid.layers(daemon, points, "ground", min_range=0.1)[0][grid.cells_of(points[judged])]
    agreement = np.mean((np.abs(points[judged, 2] - ground) < parameters.th_dist) == theirs[judged])
    print(f"agreement {agreement:.2%}")
    assert agreement >= least


def test_ground_under_a_forest(daemon, clouds):
    survey = pytest.importorskip("laspy", reason="NO laspy").read(clouds / "topography.laz")
    points, grid = np.column_stack([survey.x - 273_500, survey.y - 5_274_500, survey.z]), Square(144, 2)
    bare = points[survey.classification == 2]
    error = grid.layers(daemon, points, "ground")[0][grid.cells_of(bare)] - bare[:, 2]
    assert np.sqrt(np.mean(error**2)) <= 0.3


@pytest.mark.parametrize("sweep", [0, "nuscenes", "ros"])
@pytest.mark.parametrize("start_radius", [0, 5])
def test_cpu_and_gpu_give_the_same_bytes(cpu_daemon, gpu_daemon, clouds, sweep, start_radius):
    points = read_sweep(clouds, sweep)
    for names in (f"{EVERY_LAYER},median,p5", "cost"):
        cpu, gpu = (
            layers(daemon, points, names, preset="car", start_radius=start_radius)
            for daemon in (cpu_daemon, gpu_daemon)
        )
        assert (cpu.view("u8") != gpu.view("u8")).sum(axis=(1, 2)).tolist() == [0] * len(cpu), names
