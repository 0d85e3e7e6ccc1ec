"""What is no measurement is warned of, and an ordinary cloud is not."""

import numpy as np
import pytest

from harness import cloud_files as files
from harness.maps import Map

AUTO = {"bounds": "auto", "resolution": 1, "format": "summary"}
UTM = (412300, 5213400, 0)


def ground(count=3000, offset=(0, 0, 0)):
    return np.random.default_rng(5).uniform((1, 1, 10), (9, 9, 12), (count, 3)) + offset


def named(table, kind="<f4"):
    return np.rec.fromarrays(table.T, dtype=[(name, kind) for name in "xyz"])


def warnings_of(daemon, body, **options):
    return daemon.rasterize(body, **AUTO | options)["warnings"]


WRITERS = {
    "text": lambda table: files.csv(named(table, "<f8")),
    "json": lambda table: table.tolist(),
    "pcd": lambda table: files.pcd(named(table)),
    "npy": lambda table: files.npy(table.astype(">f8")),
}


@pytest.mark.parametrize("kind", WRITERS)
@pytest.mark.parametrize("marker", [-9999, -32768, -99999])
def test_one_height_that_means_no_data(daemon, kind, marker):
    table = ground()
    assert warnings_of(daemon, WRITERS[kind](table)) == []
    table[2345, 2] = marker
    (warning,) = warnings_of(daemon, WRITERS[kind](table), layers="max")
    assert str(marker) in warning
    remedy = float(warning.split("zmin=")[1].split()[0])
    document = daemon.rasterize(WRITERS[kind](table), zmin=remedy, **AUTO)
    assert (document["warnings"], document["points"]["filtered"]) == ([], 1)


def test_no_data_in_a_large_binary_cloud(daemon):
    table = ground(200_000).astype("<f4")
    table[150_001, 2] = -9999
    assert "-9999" in warnings_of(daemon, table, fields="xyz", layers="min")[0]
    table[190_000:195_000, 2] = -9999
    assert "-9999" in warnings_of(daemon, table, fields="xyz", layers="mean")[0]
    assert "-9999" in Map.create(daemon, size="20x20", resolution=1).add(files.npy(table))["warnings"][0]


def test_no_data_anywhere_in_written_numbers(daemon):
    table = ground(50_000)
    table[41_234, 2] = -9999
    assert "-9999" in warnings_of(daemon, WRITERS["text"](table), layers="max")[0]


def test_no_data_in_the_value(daemon):
    body = "x,y,z,depth\n1,1,1,2\n1,1,1,-9999\n"
    assert "-9999" in warnings_of(daemon, body, value="depth")[0]
    assert warnings_of(daemon, body) == []


def test_a_trench_may_be_9999_deep(daemon):
    assert warnings_of(daemon, [[1, 1, -9990], [2, 1, -9999], [3, 1, -10020]]) == []


def test_float32_that_is_too_coarse_for_the_cells(daemon):
    table = ground(offset=UTM)
    (warning,) = warnings_of(daemon, files.pcd(named(table)), resolution=0.1)
    assert "float32" in warning
    assert f" {np.spacing(np.float32(UTM[1]))} apart" in warning
    assert warnings_of(daemon, files.pcd(named(table)), resolution=2) == []
    assert warnings_of(daemon, files.pcd(named(table, "<f8")), resolution=0.1) == []


def test_precision_is_that_of_the_points_before_the_pose(daemon):
    there, back = (*UTM, 0, 0, 0, 1), (*-np.array(UTM), 0, 0, 0, 1)
    assert warnings_of(daemon, files.pcd(named(ground())), resolution=0.1, pose=there) == []
    assert (
        "float32" in warnings_of(daemon, files.pcd(named(ground(offset=UTM))), resolution=0.1, pose=back)[0]
    )


def test_a_quaternion_far_from_unit_length(daemon):
    (warning,) = warnings_of(daemon, [[1, 1, 1]], pose=(0, 0, 0, 0, 0, 1.5, 0))
    assert "quaternion of pose has length 1.5" in warning
    assert warnings_of(daemon, [[1, 1, 1]], pose=(0, 0, 0, 0, 0, 0.7, 0.7)) == []
    body, still = "x,y,z,t\n1,1,1,0\n2,1,1,1\n", (0, 0, 0, 0, 0, 0, 1)
    assert "end_pose" in warnings_of(daemon, body, pose=still, end_pose=(0, 0, 0, 0, 0, 0, 3))[0]


@pytest.mark.parametrize("kind", ["<f4", "<f8"])
@pytest.mark.parametrize("rounded", [False, True])
@pytest.mark.parametrize("write", [files.ply, files.pointcloud2, files.npy])
def test_the_wrong_byte_order(daemon, write, kind, rounded):
    cloud = named(ground().round() if rounded else ground(), kind)
    assert daemon.rasterize(write(cloud), format="summary")["warnings"] == []
    warnings = daemon.rasterize(write(cloud.byteswap()), format="summary")["warnings"]
    assert "byte order" in warnings[0]


def test_the_wrong_byte_order_with_automatic_bounds(daemon):
    assert "byte order" in daemon.refusal(files.ply(named(ground()).byteswap()), status=413, **AUTO)


def test_the_wrong_endian_option(daemon):
    table = ground().astype(">f4")
    assert "`endian`" in daemon.rasterize(table, fields="xyz", format="summary")["warnings"][0]
    assert warnings_of(daemon, table, fields="xyz", endian="big") == []


def test_a_cloud_of_mostly_no_returns_is_ordinary(daemon):
    table = ground()
    table[100:] = np.nan
    assert warnings_of(daemon, files.pcd(named(table))) == []


LOOSE = {"zmin": -50, "zmax": 50, "ceiling": 60, "min_range": 0.1, "max_range": 99}
LOOSE |= {"exclude": "20,20,20,21,21,21", "classes": "2,5", "returns": "1,2"}
STRICT = {"zmin": 9, "zmax": 0, "ceiling": 0.5, "min_range": 50, "max_range": 0.2}
STRICT |= {"exclude": "0,0,0,9,9,9", "classes": "7", "returns": "3"}
LABELLED = "x,y,z,class,return_number\n1,1,1,2,1\n2,2,5,5,2\n"


@pytest.mark.parametrize("name", STRICT)
def test_the_filter_that_left_nothing_is_named(daemon, name):
    (warning,) = warnings_of(daemon, LABELLED, **LOOSE | {name: STRICT[name]})
    assert f"{name}={STRICT[name]}" in warning
    assert [other for other in LOOSE if other in warning] == [name]


def test_filters_that_left_nothing_between_them(daemon):
    (warning,) = warnings_of(daemon, LABELLED, **LOOSE | {"zmin": 3, "classes": 2})
    assert warning.endswith("by zmin=3 and classes=2")
    assert "withheld" in warnings_of(daemon, "x,y,z,withheld\n1,1,1,1\n", zmin=0)[0]


@pytest.mark.parametrize(
    ("floor", "quaternion", "warns"),
    [(-0.6, "1,0,0,0", True), (-0.6, "0,0,0,1", False), (0.6, "1,0,0,0", False), (0.6, "0,0,0,1", False)],
    ids=["w first", "w last", "mounted upside down", "under a ceiling"],
)
def test_a_quaternion_with_w_first_is_doubted(daemon, floor, quaternion, warns):
    points = [[x, y, floor] for x in range(2, 9) for y in range(-4, 5)]
    answer = daemon.rasterize(points, preset="wheeled", pose=f"0,0,0.6,{quaternion}", format="summary")
    assert ["with W last" in text for text in answer["warnings"]] == [True] * warns
