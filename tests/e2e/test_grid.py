"""Where points land: grids, edges, poses, filters and windows, against the model."""

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from harness import model
from harness.checks import agree
from harness.workloads import scatter

SMALL = {"resolution": 0.5, "size": "24x18"}
QUATERNION = (0.18257418583505536, 0.3651483716701107, -0.5477225575051661, 0.7302967433402214)
MATRIX = np.column_stack([Rotation.from_quat(QUATERNION).as_matrix(), [1, -2, 0.5]]).ravel().tolist()


@pytest.mark.parametrize(
    "options",
    [
        {"bounds": (-4, -3, 2, 4)},
        {"bounds": (-4.03, -3.017, 2, 4.5), "resolution": 0.25},
        {"bounds": (-4, -3.017, 2, 4.5), "resolution": 0.25},
        {"bounds": (0, 0, 2.1, 2.1), "resolution": 0.3},
        {"bounds": (0, 0, 0.07, 0.07), "resolution": 0.01},
        {"bounds": (-1, -1, -0.99, -0.99), "resolution": 3},
        {"bounds": "auto"},
        {"bounds": "auto", "resolution": 0.7},
        {"bounds": "auto", "resolution": 1000},
        {"bounds": "auto", "max_range": 2},
        {"size": "1x1"},
        {"size": "1x257"},
        {"size": "257x1"},
        {"size": "33x20", "center": (1.23, -2.57)},
        {"size": "7x8", "center": (-0.6, 0.9), "resolution": 0.5},
        {**SMALL, "window": (-1, -2, 3, 1)},
        {**SMALL, "window": (-1.2, -2.2, 3.1, 1.1)},
        {**SMALL, "window": (2, 2, 99, 99)},
        {"bounds": (-4.03, -3.017, 2, 4.5), "window": (-1, -1, 1, 1)},
        {"bounds": "auto", "window": (0.3, 0.3, 0.7, 0.9)},
    ],
    ids=str,
)
def test_grids(daemon, options):
    agree(daemon, scatter(20_000), **options)


@pytest.mark.parametrize("layer", model.ALL_LAYERS)
def test_each_layer_alone(daemon, layer):
    agree(daemon, scatter(2000), layers=[layer], **SMALL)


def test_layers_come_in_the_order_asked(daemon):
    agree(daemon, scatter(2000), layers=model.ALL_LAYERS[::-1], **SMALL)


@pytest.mark.parametrize("resolution", [0.01, 0.05, 0.1, 0.3, 0.7])
@pytest.mark.parametrize("start", [-150, 0, 41_000_000])
def test_a_point_typed_on_an_edge_is_in_the_cell_it_starts(daemon, resolution, start):
    edges = [float(step * model.typed(resolution)) for step in range(start, start + 301)]
    bounds = (edges[0], 0, edges[-1], resolution)
    document = daemon.rasterize([[x, 0, 1] for x in edges], resolution=resolution, bounds=bounds)
    assert document["layers"]["count"] == [[1] * 300]
    assert document["points"]["outside"] == 1


def test_float32_counts_at_its_exact_value(daemon):
    below_seven_tenths = np.array([[0.7, 0, 1]], np.float32)
    document = daemon.rasterize(below_seven_tenths, "fields=xyz&bounds=0.6,0,0.8,0.1")
    assert document["layers"]["count"] == [[1, 0]]


def test_survey_coordinates_and_high_ground(daemon):
    cloud = np.random.default_rng(2).uniform(0, [1, 1, 0.01], (30_000, 3))
    cloud += (512_345.0, 5_412_345.0, 8848.0)
    agree(daemon, cloud, resolution=0.01, bounds="auto")


def test_each_point_counts_under_the_first_that_fits(daemon):
    nan, inf = np.nan, np.inf
    invalid = [[nan, 0, 0], [0, inf, 0], [0, 0, -inf], [99, 99, nan], [0, 0, 2**20], [0, 0, -(2**20)]]
    filtered = [[0, 0, 6], [99, 99, 6], [0, 0, 2**20 - 1]]
    outside = [[99, 0, 0], [1e300, -1e300, 0]]
    binned = [[0, 0, 5], [1, 1, 1 - 2**20]]
    document = agree(daemon, np.array(invalid + filtered + outside + binned), zmax=5, **SMALL)
    assert document["points"] == {"received": 13, "binned": 2, "outside": 2, "filtered": 3, "invalid": 6}


def test_the_widest_spread_of_heights_in_one_cell(daemon):
    cloud = np.zeros((200_000, 3))
    cloud[:, 2] = np.random.default_rng(3).choice([1 - 2**20, 2**20 - 1], len(cloud))
    layers = daemon.rasterize(cloud, "fields=x:f64,y:f64,z:f64&size=1x1&decimals=9")["layers"]
    assert layers["mean"][0][0] == pytest.approx(cloud[:, 2].mean(), abs=1e-6)
    assert layers["variance"][0][0] == pytest.approx(cloud[:, 2].var(), rel=1e-12)


def test_ties_at_the_top_take_the_greatest_intensity(daemon):
    cloud = scatter(20_000)
    cloud[:, 2] = cloud[:, 2].round()
    agree(daemon, cloud, layers=["top_intensity", "intensity"], **SMALL)


@pytest.mark.parametrize(
    "pose", [(1, -2, 0.5, *QUATERNION), MATRIX, [*MATRIX, 0, 0, 0, 1]], ids=["quaternion", "3x4", "4x4"]
)
def test_poses(daemon, pose):
    cloud = scatter(20_000)
    moved = Rotation.from_quat(QUATERNION).apply(cloud[:, :3].astype(float)) + np.array([1, -2, 0.5])
    document = daemon.rasterize(cloud, fields="xyzi", pose=pose, **SMALL)
    model.assert_document(document, model.rasterize(moved, **SMALL))


@pytest.mark.parametrize(
    "options",
    [
        {"zmin": -0.5},
        {"zmax": 0.5},
        {"min_range": 3},
        {"max_range": 3},
        {"sensor": (2, 1, -1), "min_range": 1, "max_range": 4},
        {"exclude": (-1, -2, -1, 3, 1, 1.5)},
    ],
    ids=str,
)
@pytest.mark.parametrize("pose", [None, (1, -2, 0.5, *QUATERNION)], ids=["plain", "posed"])
def test_filters(daemon, options, pose):
    assert agree(daemon, scatter(20_000), pose=pose, **options, **SMALL)["points"]["filtered"] > 100


def test_the_limits_of_filters_are_included(daemon):
    points = [[3, 4, 0], [0, 0, 1], [0, 0, -2], [3, 4.001, 0], [0, 0, 0.999], [1, 1, 1.001], [1, 1, -2.001]]
    document = daemon.rasterize(points, "min_range=1&max_range=5&zmin=-2&zmax=1&format=summary")
    assert (document["points"]["binned"], document["points"]["filtered"]) == (3, 4)


def test_tiles_agree_with_the_whole(daemon):
    cloud = scatter(20_000, -3, 3).astype(float).round(1)
    whole = np.array(agree(daemon, cloud, bounds=(-3, -3, 3, 3), layers=["count"])["layers"]["count"])
    tile = agree(daemon, cloud, bounds=(-0.7, 0.3, 1.1, 2.3), layers=["count"])["layers"]["count"]
    assert tile == whole[33:53, 23:41].tolist()


@pytest.mark.parametrize("seed", range(20))
def test_random_requests(daemon, seed):
    random = np.random.default_rng(seed)
    low = random.uniform(-6, 2, 2).round(random.integers(0, 3))
    options = {
        "resolution": float(random.choice([0.1, 0.15, 0.25, 1, 1.7])),
        "bounds": [*low.tolist(), *(low + random.uniform(0.1, 8, 2)).round(2).tolist()],
        "pose": [*random.uniform(-1, 1, 3), *Rotation.from_rotvec(random.normal(size=3)).as_quat()],
        "zmax": random.uniform(0, 4),
        "min_range": random.uniform(0, 2),
        "layers": random.permutation(model.ALL_LAYERS)[: random.integers(1, 10)].tolist(),
    }
    cloud = scatter(int(10 ** random.uniform(0, 5)), seed=seed)
    cloud[random.random(cloud.shape) < 0.01] = np.nan
    agree(daemon, cloud, **options)
