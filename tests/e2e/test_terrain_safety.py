"""Holes, the start, rain and reflections: what rays add to terrain."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import ndimage

from harness.maps import Map
from harness.terrain import BLOCKED, EVERY_LAYER, FREE, UNKNOWN, Square
from simulator.world import FAR, LIDAR16, LIDAR64, Box, block, floor, path, walls

GRID = Square(10)
X, Y = GRID.x, GRID.y
PIT = Box((3.03, 4.03), (-0.47, 0.53), (-FAR, -0.6))
WHEELED = {"preset": "wheeled", **GRID.options}


def sweep(world, x=0.0, z=0.6, lidar=LIDAR64, seed=1):
    """In the map's frame."""
    points = lidar.sweep(world, path(x=x, z=z), 0, np.random.default_rng(seed), skew=False)
    return points[:, :3] + (x, 0, z)


def drive(target, world, places, z=0.6, lidar=LIDAR64, first_stamp=0):
    for step, x in enumerate(places):
        target.add(sweep(world, x, z, lidar, step), sensor=(x, 0, z), stamp=first_stamp + step / 10)


def is_free_around(target, x):
    return (target.layer("occupancy")[np.hypot(X - x, Y) < 1.2] == FREE).all()


def test_upper_bound_is_the_lowest_beam_that_goes_past(daemon):
    points = sweep(floor(), lidar=LIDAR16._replace(noise=0))
    bound, count = GRID.layers(daemon, points, "upper_bound,count", sensor="0,0,0.6", start_radius=4)
    slopes, away = np.tan(np.radians(np.arange(-15, 0, 2))), np.hypot(X, Y)
    heights = 0.6 + np.multiply.outer(slopes, away)
    clear_of_rings = (abs(np.subtract.outer(-0.6 / slopes, away)) > 0.15).all(axis=0)
    expected = np.where(heights > 0, heights, np.inf).min(axis=0)
    assert_allclose(bound[clear_of_rings], expected[clear_of_rings], atol=1e-3)
    assert np.isnan(bound[count > 0]).all()
    assert np.isnan(GRID.layers(daemon, points, "upper_bound", sensor="0,0,0.6")).all()


def test_seen_tells_measured_from_filled(daemon):
    seen, filled, count = GRID.layers(
        daemon, sweep(floor(PIT)), "seen,filled,count", preset="wheeled", sensor="0,0,0.6"
    )
    assert_array_equal(seen, np.where(np.isnan(filled), np.nan, count > 0))
    assert min((seen == 0).sum(), (seen == 1).sum(), np.isnan(seen).sum()) > 50


@pytest.mark.parametrize("robot", ["wheeled", "legged"])
@pytest.mark.parametrize(
    "hole",
    [
        PIT,
        PIT._replace(y=(-FAR, FAR), x=(3.03, 3.63)),
        Box((1.03, FAR), (-FAR, FAR), (-FAR, -FAR)),
        Box((1.03, FAR), (-FAR, FAR), (-FAR, -1)),
    ],
    ids=["pit", "trench", "quay in the blind spot", "cliff in the blind spot"],
)
def test_one_sweep_leaves_no_hole_open(daemon, robot, hole):
    occupancy = GRID.layers(daemon, sweep(floor(hole)), "occupancy", preset=robot, sensor="0,0,0.6")[0]
    regions, _ = ndimage.label((occupancy == FREE) & (np.hypot(X, Y) < 6))
    reached = regions == regions[100, 100]
    assert not reached[hole.covers(X, Y, -0.1)].any()
    assert reached[GRID.box(-4, -3, -0.1, 3)].all()


def test_a_hole_in_an_upper_floor_stays_a_hole(daemon):
    hall = [box._replace(z=(2.8, 3)) for box in floor(PIT)[1:]] + floor()
    occupancy = GRID.layers(daemon, sweep(hall, z=3.6), "occupancy", preset="wheeled", sensor="0,0,3.6")[0]
    assert (occupancy[PIT.covers(X, Y, -0.1)] != FREE).all()
    assert (occupancy[GRID.box(-2, -2, 2.4, 2)] == FREE).all()


def test_a_pit_higher_up_a_slope_than_the_sensor_shows(daemon):
    pit = PIT._replace(x=(4.03, 5.03))
    hill = [Box(box.x, box.y, (-FAR, 0.3 * (box.x[0] - 1)), 0.3) for box in floor(pit)[1:]]
    hill = [box._replace(x=(max(box.x[0], 1), box.x[1]), z=(-FAR, max(box.z[1], 0))) for box in hill]
    rover = Map.create(daemon, **WHEELED)
    drive(rover, floor() + hill, np.arange(-1, 1, 0.2))
    occupancy = rover.layer("occupancy")
    assert (occupancy[pit.covers(X, Y, -0.1)] != FREE).all()
    assert (occupancy[GRID.box(2, -1, 3.6, 1)] == FREE).all()


def test_a_low_ledge_in_the_blind_spot_is_no_ramp(daemon):
    ledge = Box((1.53, FAR), (-FAR, FAR), (-FAR, -0.3))
    points = sweep(floor(ledge), lidar=LIDAR16)
    occupancy, level = GRID.layers(daemon, points, "occupancy,floor", preset="wheeled", sensor="0,0,0.6")
    assert (occupancy[GRID.box(1.6, -1, 2.5, 1)] != FREE).all()
    assert abs(level[100, 100]) < 0.02


def test_what_a_client_clears_is_unknown_until_it_is_seen_again(daemon):
    rover, copy, region = (
        Map.create(daemon, **WHEELED),
        Map.create(daemon, **WHEELED),
        GRID.box(2.7, -0.8, 4.3, 0.8),
    )
    drive(rover, floor(PIT), [0, 0.2])
    rover.post("/clear", window="2.6,-0.9,4.4,0.9")
    copy.post("/state", rover.content("/state"))
    for cleared in (rover, copy):
        assert (cleared.layer("occupancy")[region] == UNKNOWN).all()
    drive(rover, floor(), [0.2], first_stamp=1)
    assert (rover.layer("occupancy")[region] == FREE).all()


def test_rays_are_stored_merged_and_forgotten_with_their_map(start_daemon, tmp_path):
    daemon = start_daemon("--state-dir", tmp_path)
    rover = Map.create(daemon, "rover", max_age=100, **WHEELED)
    drive(rover, floor(PIT), np.arange(-1, 1.6, 0.25))
    before, in_pit = rover.layers(EVERY_LAYER), PIT.covers(X, Y, -0.1)
    assert (rover.layer("occupancy")[in_pit] == UNKNOWN).all()
    assert daemon.stop() == 0
    daemon = start_daemon("--state-dir", tmp_path)
    rover, copy = Map(daemon, "rover"), Map.create(daemon, **WHEELED)
    copy.post("/state", rover.content("/state"))
    for same in (rover, copy):
        assert_array_equal(same.layers(EVERY_LAYER), before)
    copy.post("/clear", window="0,-10,10,10")
    assert_array_equal(np.isnan(copy.layer("upper_bound")), np.isnan(before[-1]) | (X > 0))
    rover.add([], stamp=200)
    assert np.isnan(rover.layer("upper_bound")).all()


def test_ground_is_assumed_only_where_the_map_began(daemon):
    rover = Map.create(daemon, fill=0, **WHEELED)
    drive(rover, floor(), [-6, -3.5, -1, 1.5], lidar=LIDAR16)
    seen = rover.layer("seen")
    assert (seen[np.hypot(X + 6, Y) < 2] >= 0).all()
    assert not (seen[np.hypot(X + 6, Y) > 4.1] == 0).any()


@pytest.mark.parametrize("cause", ["clear", "a leap", "a pause"])
def test_a_robot_can_set_off_anew(daemon, cause):
    rover = Map.create(daemon, **WHEELED)
    drive(rover, floor() + walls((-9, -5), (-3, 3)), [-7], lidar=LIDAR16)
    if cause == "clear":
        rover.post("/clear")
    x = 5 if cause == "a leap" else -3.1
    drive(rover, floor(), [x], lidar=LIDAR16, first_stamp=60 if cause == "a pause" else 0.1)
    assert is_free_around(rover, x)


def test_a_merge_takes_the_start_of_the_newer_stamp(daemon):
    states = []
    for x, stamp in ((-5, 1), (5, 2)):
        part = Map.create(daemon, **WHEELED)
        drive(part, floor(), [x, x + 0.1], lidar=LIDAR16, first_stamp=stamp)
        states.append(part.content("/state"))
    for order in (states, states[::-1]):
        whole = Map.create(daemon, **WHEELED)
        for state in order:
            whole.post("/state", state)
        assert (is_free_around(whole, -5), is_free_around(whole, 5)) == (False, True)


def test_rain_counts_as_points_and_not_as_terrain(daemon):
    points = sweep([*floor(), Box((-5, 5), (-5, 5), (0.15, 3), density=0.002)])
    occupancy, top = GRID.layers(daemon, points, "occupancy,max", preset="wheeled", sensor="0,0,0.6")
    assert ((top > 0.15) & (top < 0.6)).sum() > 80
    assert (occupancy == BLOCKED).sum() < 8


def test_reflections_under_a_seen_floor_block_nothing(daemon):
    along, across = np.random.default_rng(1).random((2, 400))
    ghosts = np.column_stack([4 + 1.4 * along, across - 0.5, -0.1 - 1.4 * along])
    points = np.vstack([GRID.scatter(lambda x, y: 0 * x), ghosts])
    occupancy = GRID.layers(daemon, points, "occupancy", preset="wheeled", sensor="0,0,1.7")[0]
    assert not (occupancy == BLOCKED).any()


def test_a_car_sees_a_person_two_metres_away(daemon):
    person = block(0.5, 2, 0.4, 0.4, 1.7)
    body = block(0.3, 0, 4.4, 1.8, 0.9, 0.3)
    points = sweep([*floor(), person, body], z=1.73) - (0, 0, 1.73)
    occupancy = GRID.layers(daemon, points, "occupancy", preset="car")[0]
    assert (occupancy[person.covers(X, Y, 0.1)] == BLOCKED).any()
    assert not (occupancy[~person.covers(X, Y, 0.3)] == BLOCKED).any()


def test_filling_draws_no_lines_of_blocked_cells(daemon, clouds):
    points = np.fromfile(clouds / "kitti-000000.bin", "<f4").reshape(-1, 4)
    occupancy, count = Square(30).layers(daemon, points, "occupancy,count", preset="car")
    from_points = ndimage.distance_transform_edt(count == 0)[occupancy == BLOCKED]
    assert (from_points > 3).mean() < 0.002
