"""align=true, on floors whose heights and errors the tests choose."""

import numpy as np
import pytest

from harness.maps import EVERYTHING, Map
from simulator.runs import BLOCKED, Run, ahead, ticks
from simulator.world import LIDAR16, LIDAR64, Box, block, floor, matrix, walls

HEIGHTS = "min,max,mean,elevation,filled,ground,floor"
ALIGNED = {"size": "120x120", "align": True}


def sheet(west=-5, east=5, half_width=5):
    x, y = np.mgrid[west + 0.025 : east : 0.05, -half_width + 0.025 : half_width : 0.05].reshape(2, -1)
    return np.c_[x, y, -np.ones_like(x)]


def pose(z=0.0, roll=0.0, pitch=0.0, x=0.0):
    return matrix([x, 0, 1 + z, np.radians(roll), np.radians(pitch), 0])[:3].ravel().tolist()


def drifted(daemon, to=0.4, stamp=0, x=0, **options):
    """A floor with a step of 0.2 m on it, whose poses have risen."""
    robot, points = Map.create(daemon, **ALIGNED | options), sheet()
    points[(points[:, 0] > 2) & (points[:, 0] < 3), 2] += 0.2
    for step, z in enumerate(np.linspace(0, to, 11)):
        robot.add(points, pose=pose(z, x=x), stamp=stamp + step / 10)
    return robot


def test_every_height_follows_the_newest_pose_and_no_other_layer_does(daemon):
    moved, still = drifted(daemon), drifted(daemon, 0)
    np.testing.assert_allclose(moved.layers(HEIGHTS), still.layers(HEIGHTS) + 0.4, atol=0.002)
    np.testing.assert_allclose(*(each.layers("range,height,step") for each in (moved, still)), atol=0.002)
    summary, whole = (
        moved.get("/cells", layers="min,elevation", format=kind) for kind in ("summary", "json")
    )
    assert summary["stats"] == whole["stats"]
    assert moved.get("/cell", at="0,0", layers="floor")["layers"]["floor"] == pytest.approx(0.4, abs=0.002)


def test_the_answer_and_the_metrics_tell_the_correction(start_daemon):
    daemon = start_daemon()
    robot = Map.create(daemon, "robot", **ALIGNED)
    assert "too little" in robot.add(sheet(), pose=pose())["alignment"]["reason"]
    for _ in range(30):
        assert "agrees" in robot.add(sheet(), pose=pose())["alignment"]["reason"]
    found = robot.add(sheet(), "key", pose=pose(0.1, 1, -2))["alignment"]
    assert found["corrected"]
    assert (found["height"], found["offset"]) == pytest.approx((-0.1, 0.1), abs=0.002)
    assert (found["roll"], found["pitch"]) == pytest.approx((-1, 2), rel=0.06)
    assert "before" in robot.add(sheet(), "key", pose=pose(0.1, 1, -2))["alignment"]["reason"]
    assert "no pose" in robot.add(sheet()[:1])["alignment"]["reason"]
    assert "alignment" not in robot.add(sheet()[:1], pose=pose(), align=False)
    metrics = dict(line.rsplit(" ", 1) for line in daemon.get("/metrics").text.splitlines())
    assert metrics['gridmapd_alignments_total{result="corrected"}'] == "1"
    for name in (
        'alignment_correction_meters_sum{part="height"}',
        'map_alignment_offset_meters{map="robot"}',
    ):
        assert float(metrics[f"gridmapd_{name}"]) == pytest.approx(0.1, abs=0.002)


@pytest.mark.parametrize("case", ["rubble", "a patch", "true poses"])
def test_what_is_not_corrected_has_the_bytes_of_an_unaligned_map(daemon, case):
    points = sheet(1, 1.7, 0.4) if case == "a patch" else sheet()
    points[:, 2] += np.random.default_rng(1).uniform(0, 0.4 if case == "rubble" else 0.01, len(points))
    found = []
    for align in (True, False):
        robot = Map.create(daemon, size="120x120", align=align)
        for step in range(3):
            robot.add(points, pose=pose(0.03 * step * (case != "true poses")), stamp=step)
        found.append(robot.layers(EVERYTHING).tobytes())
    assert found[0] == found[1]


@pytest.mark.parametrize(
    ("view", "pallet"), [((1, 3, 1), (0, 9)), ((-5, 5, 5), (-3, 9))], ids=["camera", "lidar"]
)
def test_a_pallet_that_fills_most_of_the_view_is_not_levelled_away(daemon, view, pallet):
    robot, points = Map.create(daemon, preset="wheeled", size="120x120"), sheet(*view)
    robot.add(points, pose=pose(), stamp=0)
    points[(points[:, 0] > pallet[0]) & (points[:, 0] < pallet[1]), 2] += 0.15
    assert not robot.add(points, pose=pose(), stamp=0.1)["alignment"]["corrected"]
    assert robot.get("/cell", at="2,0", layers="range")["layers"]["range"] == pytest.approx(0.15)


def test_a_camera_follows_a_jump_of_its_pose(daemon):
    robot = Map.create(daemon, **ALIGNED)
    robot.add(sheet(1, 3, 1), pose=pose())
    assert robot.add(sheet(1, 3, 1), pose=pose(0.3))["alignment"]["offset"] == pytest.approx(0.3, abs=0.002)


def test_a_batch_that_is_not_aligned_goes_by_the_poses_heights(daemon):
    robot = drifted(daemon)
    assert robot.add([[5.5, 0, 0.45], [5.5, 0, 0.3]], zmin=0.4, stamp=2)["points"]["binned"] == 1
    assert robot.get("/cell", at="5.5,0", layers="min")["layers"]["min"] == pytest.approx(0.45)


def test_since_lists_every_cell_only_when_the_offset_changes(daemon):
    robot = drifted(daemon)
    for z, listed in ((0.4, 100 * 20), (0.45, 120 * 120)):
        version = robot.add(sheet(-1, 1), pose=pose(z), stamp=2)["version"]
        assert len(robot.get("/cells", since=version - 1, layers="max")["cells"]["col"]) == listed


def test_a_preset_aligns_new_maps_and_not_the_batches_that_name_it(daemon):
    assert "alignment" in Map.create(daemon, preset="legged").add(sheet(), pose=pose())
    assert "alignment" not in Map.create(daemon).add(sheet(), pose=pose(), preset="legged")


def test_a_restart_and_a_restore_keep_the_offset(start_daemon, tmp_path):
    daemon = start_daemon("--state-dir", str(tmp_path))
    robot = drifted(daemon)
    before, state = robot.layers(EVERYTHING).tobytes(), robot.content("/state")
    assert daemon.stop() == 0
    daemon = start_daemon("--state-dir", str(tmp_path))
    copy = Map.create(daemon, **ALIGNED)
    copy.post("/state", state)
    for each in (Map(daemon, robot.name), copy):
        assert each.layers(EVERYTHING).tobytes() == before
        assert "agrees" in each.add(sheet(-5, 2), pose=pose(0.4), stamp=2)["alignment"]["reason"]


@pytest.mark.parametrize("first_height", [0, 0.4, 0.23])
@pytest.mark.parametrize("newer", ["map", "state"])
def test_merged_floors_meet_where_the_newer_pose_says(start_daemon, tmp_path, first_height, newer):
    daemon = start_daemon("--state-dir", str(tmp_path))
    site = Map.create(daemon, **ALIGNED)
    site.add(sheet(-5, 0), pose=pose(first_height), stamp=5 if newer == "map" else -5)
    site.post("/state", drifted(daemon).content("/state"))
    level = first_height if newer == "map" else 0.4
    found = site.get("/sample", at="-2,0,1,0,2.5,0", layers=HEIGHTS.replace(",ground", ""))["layers"]
    np.testing.assert_allclose(list(found.values()), [[level, level, level + 0.2]] * 6, atol=0.003)
    assert np.nanmax(site.layer("stddev")) < 0.003


def test_a_state_from_elsewhere_keeps_the_heights_that_it_showed(daemon):
    site = Map.create(daemon, size="500x120")
    site.add(sheet(), pose=pose(x=-15), stamp=0)
    site.post("/state", drifted(daemon).content("/state"))
    found = site.get("/sample", at="-15,0,0,0", layers="elevation")["layers"]["elevation"]
    assert found == pytest.approx([0, 0.4], abs=0.002)


def test_the_order_of_the_points_changes_no_byte(daemon):
    found = []
    for shuffles in (False, True):
        run = Run(daemon, floor() + walls((-6, 9), (-7, 7)), ahead(0.6), "preset=wheeled")
        for t in ticks(0.5):
            run.error = matrix([0, 0, t / 10, np.sin(20 * t) / 200, 0, 0])
            points = LIDAR64.sweep(run.world, run.route, t, run.rng)
            answer = run.post(
                np.random.default_rng(1).permutation(points) if shuffles else points, t, period=0.1
            )
        found.append((answer, run.map.content("/state")))
        run.map.call("DELETE")
    assert found[0][0]["alignment"]["corrected"]
    assert found[0] == found[1]


def test_sideways_drift_leaves_a_low_thing_blocked_and_no_trail(daemon):
    stone = block(4, 2, 0.4, 0.4, 0.15)
    run = Run(daemon, [*floor(), stone], ahead(0.6), "preset=wheeled")
    for t in ticks(6):
        run.error = matrix([0, 0.15 * t, 0, 0, 0, 0])
        run.sweep(LIDAR16, t)
    cells = run.read()
    cells.y, blocked = cells.y - 0.9, cells.occupancy == BLOCKED
    assert blocked[cells.inside([stone])].any()
    assert blocked[~cells.inside([stone], 0.3)].sum() <= 8
    run.map.call("DELETE")


def test_a_lidar_aligns_under_a_ceiling(daemon):
    room = [*floor(), Box((-30, 30), (-30, 30), (2, 2.2))]
    run = Run(daemon, room, ahead(0.6, 3), "preset=wheeled")
    for t in ticks(4):
        run.error = matrix([0, 0, 0.05 * t, 0, 0, 0])
        answer = run.sweep(LIDAR64, t)
    assert answer["alignment"]["offset"] == pytest.approx(0.2, abs=0.02)
    run.map.call("DELETE")


@pytest.mark.parametrize(
    ("view", "carried", "rides", "pace"),
    [((-2, 2, 2), 9, True, 0.1), ((-5, 5, 5), 4, True, 0.01), ((1, 3, 1), 9, False, 0.01)],
    ids=["a cabin", "an open platform", "a table ahead"],
)
def test_a_floor_that_rises_does_not_lift_the_map(daemon, view, carried, rides, pace):
    robot = Map.create(daemon, **ALIGNED)
    robot.add(sheet(5.2, 5.8), pose=pose(), stamp=0)
    for step in range(30):
        points, rise = sheet(*view), pace * step
        points[:, 2] += rise * (np.abs(points[:, :2]).max(1) < carried) - rise * rides
        answer = robot.add(points, pose=pose(rise * rides), stamp=step / 10)
    assert "lift" in answer["alignment"]["reason"]
    assert robot.get("/cell", at="5.5,0", layers="elevation")["layers"]["elevation"] == pytest.approx(
        0, abs=0.002
    )
    assert "lift" not in str(robot.add(sheet(), pose=pose(x=2), stamp=3)["alignment"])


def test_a_tilt_that_sets_in_late_is_corrected_and_stays_so(daemon):
    robot = Map.create(daemon, **ALIGNED)
    for step in range(50):
        robot.add(sheet(), pose=pose(pitch=step >= 10), stamp=step / 10)
    assert np.nanmax(robot.layer("range")) < 0.02
