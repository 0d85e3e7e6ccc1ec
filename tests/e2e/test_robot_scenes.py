"""The simulated robot meets its goals. Run with -s to see the figures."""

import os

import pytest

from harness.maps import Map
from harness.terrain import EVERY_LAYER
from simulator import errors, goals, scenes

SCENES = {scene.__name__: scene for scene in scenes.SCENES + errors.SCENES}
SLOW = {"mission", "pose_error", "two_sensors", "thin_things", "walkers", "weather"}


@pytest.mark.timeout(900)
@pytest.mark.parametrize("scene", SCENES.values(), ids=SCENES)
def test_a_scene_meets_its_goals(daemon, scene):
    if scene.__name__ in SLOW and not os.environ.get("GRIDMAPD_ALL_SCENES"):
        pytest.skip("A SLOW SCENE: set GRIDMAPD_ALL_SCENES=1 to run it")
    figures = dict(goals.flatten(scene.__name__, scene(daemon)))
    Map(daemon, "scene").call("DELETE")
    print(figures)
    misses = {
        name: (value, goal) for name, value in figures.items() if (goal := goals.missed_goal(name, value))
    }
    assert not misses


@pytest.mark.parametrize(
    "name", ["bridge", "storeys", "staircase", "grass", "weather", "pose_error", "skew", "two_sensors"]
)
def test_cpu_and_gpu_end_a_scene_with_the_same_bytes(cpu_daemon, gpu_daemon, name):
    found = []
    for daemon in (cpu_daemon, gpu_daemon):
        figures, last = SCENES[name](daemon), Map(daemon, "scene")
        found.append((figures, last.layers(EVERY_LAYER).tobytes(), last.content("/state")))
        last.call("DELETE")
    assert [cpu == gpu for cpu, gpu in zip(*found, strict=True)] == [True] * 3
