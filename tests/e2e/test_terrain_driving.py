"""Occupancy, distance, cost and the Nav2 archive, on scenes whose answers are known."""

import io
import tarfile

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from harness import lidar
from harness.terrain import BLOCKED, FREE, UNKNOWN, Square, layers

GRID = Square(10)
X, Y = GRID.x, GRID.y
ROBOTS = ["wheeled", "legged", "car"]
ABOVE = {"sensor": "0,0,1.7"}


def occupancy_of(daemon, points, robot, **options):
    return GRID.layers(daemon, points, "occupancy", preset=robot, **ABOVE, **options)[0]


def cuts_across(occupancy):
    """Whether every row has a blocked cell."""
    return (occupancy == BLOCKED).any(axis=1).all()


@pytest.mark.parametrize("robot", ROBOTS)
@pytest.mark.parametrize("degrees", [-12, 5, 15])
@pytest.mark.parametrize("turn", [0, 0.6])
def test_a_ramp_is_free(daemon, robot, degrees, turn):
    def ramp(x, y):
        return np.tan(np.radians(degrees)) * np.clip(x * np.cos(turn) + y * np.sin(turn) - 3, 0, 4)

    assert (occupancy_of(daemon, GRID.scatter(ramp), robot)[2:-2, 2:-2] == FREE).all()


@pytest.mark.parametrize(("robot", "verdict"), [("wheeled", BLOCKED), ("legged", FREE), ("car", BLOCKED)])
def test_a_steep_bank_depends_on_the_robot(daemon, robot, verdict):
    points = GRID.scatter(lambda x, y: np.tan(np.radians(28)) * np.clip(x - 4, 0, 3))
    assert (occupancy_of(daemon, points, robot)[GRID.box(4.6, -9, 6.4, 9)] == verdict).all()


@pytest.mark.parametrize(
    ("height", "stopped"), [(0.04, []), (0.11, ["wheeled"]), (0.18, ["wheeled", "car"]), (0.35, ROBOTS)]
)
@pytest.mark.parametrize("turn", [0, 0.3])
def test_a_kerb_depends_on_the_robot(daemon, height, stopped, turn):
    points = GRID.scatter(lambda x, y: height * (x + turn * y > 5.03), noise=0.003)
    for robot in ROBOTS:
        occupancy = occupancy_of(daemon, points, robot)
        if robot in stopped:
            assert cuts_across(occupancy), robot
        else:
            assert (occupancy[3:-3] == FREE).all(), robot
        assert (occupancy[np.abs(X + turn * Y - 5) > 0.7] == FREE).all(), robot


@pytest.mark.parametrize("robot", ROBOTS)
@pytest.mark.parametrize(("depth", "shadow"), [(0.5, 0), (0.5, 1.5), (3, 0)])
def test_a_drop_is_blocked(daemon, robot, depth, shadow):
    """The sensor sees nothing just beyond the edge, and filling must not make a ramp of that."""
    z = np.where(X < 5, 0, np.where(5 + shadow > X, np.nan, -depth))
    occupancy = occupancy_of(daemon, GRID.points(z), robot)
    assert cuts_across(occupancy[:, np.abs(X[0] - 5) < 0.3])
    assert (occupancy[X < 4.5] == FREE).all()


@pytest.mark.parametrize(
    ("height", "fitting"), [(0.4, []), (0.9, ["wheeled", "legged"]), (2.5, ROBOTS), (9, ROBOTS)]
)
@pytest.mark.parametrize("floor_seen", [True, False])
def test_an_overhang_is_free_if_the_robot_fits_under(daemon, height, fitting, floor_seen):
    """On a slope, so that the room is judged from the ground there."""
    table, floor = GRID.box(5, -1, 6.5, 1), 0.1 * X
    points = GRID.points(
        np.where(table & (not floor_seen), np.nan, floor), np.where(table, floor + height, np.nan)
    )
    for robot in ROBOTS:
        assert (
            occupancy_of(daemon, points, robot)[table] == (FREE if robot in fitting else BLOCKED)
        ).all(), robot


def test_traversability_is_what_is_left_of_the_nearest_limit(daemon):
    points = GRID.points(np.where(Y > 5, np.nan, 0.1 * X))
    for limit, left in [(45, 0.9), (np.degrees(np.arctan(0.25)), 0.6), (5, 0)]:
        got = GRID.layers(daemon, points, "traversability", max_slope=limit, max_step=10)[0]
        assert_allclose(got, np.where(Y > 5, np.nan, left), atol=1e-9)


def test_rough_ground_is_blocked_by_its_own_limit(daemon):
    points = GRID.points(0.03 * (np.indices(X.shape).sum(axis=0) % 2 * 2 - 1) + 0.04)
    assert (GRID.layers(daemon, points, "occupancy", max_roughness=0.04) == FREE).all()
    assert (GRID.layers(daemon, points, "occupancy", max_roughness=0.02) == BLOCKED).all()


def test_what_an_obstacle_hides_stays_unknown(daemon):
    """The shadow is narrower than `fill`, and begins inside the blind spot."""
    post = lidar.Box((3.4, 3.7), (-0.25, 0.25), (0, 2))
    points, _ = lidar.sweep([lidar.GROUND, post], 0, seed=1)
    filled, occupancy = GRID.layers(daemon, points, "filled,occupancy", preset="car")
    behind = GRID.box(4.2, -0.2, 9, 0.2)
    assert np.isfinite(filled[behind]).mean() > 0.8
    assert (occupancy[behind] == UNKNOWN).all()
    assert (occupancy[GRID.box(3.3, -0.2, 3.5, 0.2)] == BLOCKED).any(axis=0).all()
    assert (occupancy[GRID.box(-9, -5, 2.8, 5)] == FREE).all()


def yard_with_posts(width, height, share):
    """Cells of 0.25 with some unseen, on a grid that is no whole number of tiles."""
    random = np.random.default_rng(width)
    row, col = np.indices((height, width)).reshape(2, -1)
    posts = random.random(len(row)) < share
    posts[len(posts) // 3] = True
    points = np.column_stack([(col + 0.5) / 4, (row + 0.5) / 4, 0.5 * posts])
    seen = posts | (col < 0.8 * width) | (row < 0.7 * height)
    return points[seen], {"bounds": [0, 0, width / 4, height / 4], "resolution": 0.25}


YARDS = [(301, 203, 0), (301, 203, 0.001), (67, 290, 0.03), (700, 3, 0.002), (3, 700, 0.002)]


@pytest.mark.parametrize("yard", YARDS, ids=str)
def test_distance_is_scipys(daemon, yard):
    ndimage = pytest.importorskip("scipy.ndimage", reason="NO SciPy")
    points, grid = yard_with_posts(*yard)
    occupancy, distance = layers(daemon, points, "occupancy,distance", **grid)
    assert {FREE, BLOCKED} <= set(occupancy.flat)
    assert_array_equal(distance, ndimage.distance_transform_edt(occupancy != BLOCKED) / 4)


@pytest.mark.parametrize("yard", YARDS, ids=str)
@pytest.mark.parametrize(
    ("inscribed", "reach", "scaling"), [(0, 0, 1), (0.1, 0.55, 10), (0.75, 5, 0.7), (1, 30, 0.1)]
)
def test_cost_is_nav2s(daemon, yard, inscribed, reach, scaling):
    points, grid = yard_with_posts(*yard)
    options = {"robot_radius": inscribed, "inflation_radius": reach, "cost_scaling_factor": scaling, **grid}
    occupancy, distance, cost = layers(daemon, points, "occupancy,distance,cost", **options)
    falling = np.floor(252 * np.exp(-scaling * (distance - inscribed)))
    cases = [distance == 0, distance <= inscribed, occupancy == UNKNOWN, distance <= reach]
    assert_array_equal(cost, np.select(cases, [254, 253, 255, falling]))
    assert_array_equal(layers(daemon, points, "cost", **options)[0], cost)


def test_with_nothing_blocked_there_is_no_distance_and_no_cost(daemon):
    distance, cost = GRID.layers(daemon, GRID.points(0 * X), "distance,cost")
    assert np.isnan(distance).all()
    assert not cost.any()


def test_the_nav2_archive_reads_as_map_server_reads_it(daemon):
    yaml = pytest.importorskip("yaml", reason="NO PyYAML")
    image = pytest.importorskip("PIL.Image", reason="NO Pillow")
    points, _ = yard_with_posts(61, 37, 0.01)
    grid = {"bounds": "-1.5,0.25,15,9", "resolution": 0.25}
    with tarfile.open(fileobj=io.BytesIO(daemon.answer(points.tolist(), format="nav2", **grid))) as archive:
        assert archive.getnames() == ["map.yaml", "map.pgm"]
        meta = yaml.safe_load(archive.extractfile("map.yaml"))
        pixels = np.array(image.open(archive.extractfile(meta["image"])))
    assert (meta["resolution"], meta["origin"], meta["negate"]) == (0.25, [-1.5, 0.25, 0], 0)
    assert set(pixels.flat) == {0, 205, 254}
    taken = 1 - pixels[::-1] / 255
    read = np.select([taken > meta["occupied_thresh"], taken < meta["free_thresh"]], [BLOCKED, FREE], UNKNOWN)
    assert_array_equal(read, layers(daemon, points, "occupancy", **grid)[0])
    assert "occupancy alone" in daemon.refusal([], format="nav2", layers="cost")
