"""Terrain on real scans, against the labels that people gave them. bench/ground.py prints the figures."""

import numpy as np
import pytest

from harness import labelled
from harness.terrain import EVERY_LAYER, FREE, Square, layers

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
