"""One cloud that every format holds exactly gives NumPy's cells, whoever wrote it."""

import io
import json
import struct

import numpy as np
import pytest

from harness import cloud_files as files
from harness import model
from harness.input_checks import GRID, expect_cloud, skip_without_laszip, table_of

CLOUD = files.sample(6000)
NAMES = files.names_of(CLOUD)
TABLE = np.array(CLOUD.tolist())
OBJECTS = [dict(zip(NAMES, point, strict=True)) for point in CLOUD.tolist()]


def saved(write):
    file = io.BytesIO()
    write(file)
    return file.getvalue()


def frame():
    return pytest.importorskip("pandas").DataFrame(CLOUD)


def need_laspy():
    for module in ("laspy", "lazrs", "pyproj"):
        pytest.importorskip(module)


WRITERS = {
    "pcd ascii": lambda: files.pcd(CLOUD[list(NAMES[::-1])], "ascii"),
    "pcd binary": lambda: files.pcd(CLOUD) + bytes(4000),
    "pcd binary_compressed": lambda: files.pcd(CLOUD, "binary_compressed"),
    "ply ascii": lambda: files.ply(CLOUD, "ascii", lists=True),
    "ply little": lambda: files.ply(CLOUD),
    "ply big": lambda: files.ply(CLOUD, "binary_big_endian", lists=True),
    "las plain": lambda: files.las(CLOUD),
    "npy rows": lambda: files.npy(TABLE),
    "npy big-endian image": lambda: files.npy(TABLE.astype(">f4").reshape(60, 100, 7)),
    "npy fortran": lambda: files.npy(np.asfortranarray(TABLE.reshape(60, 100, 7))),
    "npy structured": lambda: files.npy(CLOUD.reshape(60, 100)),
    "npy padded": lambda: files.npy(CLOUD.astype(np.dtype(CLOUD.dtype.newbyteorder(">").descr, align=True))),
    "npy version 3": lambda: saved(lambda file: np.lib.format.write_array(file, TABLE, (3, 0))),
    "pointcloud2 padded rows": lambda: files.pointcloud2(CLOUD, height=60, padding=12),
    "pointcloud2 big-endian": lambda: files.pointcloud2(CLOUD, order=">"),
    "pointcloud2 with length": lambda: struct.pack("<I", len(m := files.pointcloud2(CLOUD, ros=1))) + m,
    "text savetxt": lambda: saved(lambda file: np.savetxt(file, TABLE, header=" ".join(NAMES))),
    "text pts": lambda: f"{len(CLOUD)}\r\n" + files.rows(CLOUD, end="\r\n"),
    "text pandas": lambda: frame().to_csv(),
    "text german": lambda: frame().to_csv(sep=";", decimal=",", index=False).upper().encode("utf-8-sig"),
    "text quoted": lambda: frame().to_csv(decimal=",", quoting=1, lineterminator="\r"),
    "text utf-16": lambda: files.csv(CLOUD, "\t").encode("utf-16"),
    "text utf-16 unmarked": lambda: files.csv(CLOUD).encode("utf-16-be"),
    "text utf-32": lambda: files.csv(CLOUD).encode("utf-32"),
    "json rows": lambda: CLOUD.tolist(),
    "json objects": lambda: json.dumps({"frame": "map", "points": OBJECTS}, indent=2).encode("utf-16"),
    "json columns": lambda: {name: CLOUD[name].tolist() for name in NAMES},
    "json lines": lambda: frame().to_json(orient="records", lines=True),
    "json pandas": lambda: frame().to_json(),
    "json pandas split": lambda: frame().to_json(orient="split"),
    "json pandas table": lambda: frame().to_json(orient="table"),
}


@pytest.mark.parametrize("name", WRITERS)
def test_same_cells(daemon, name):
    body, kind = WRITERS[name](), name.split()[0]
    assert expect_cloud(daemon, body, CLOUD)["format"] == kind
    assert expect_cloud(daemon, body, CLOUD, input=kind)["format"] == kind


@pytest.mark.parametrize("encoding", ["utf-16-le", "utf-16-be", "utf-32-le", "utf-32-be"])
def test_wide_text_may_hold_broken_characters_but_not_end_in_one(daemon, encoding):
    text = "\ufeffx,y,z,h\xf6he\udc00\n# \ud800 \U0001f600\n" + "1,1,\u22122,0\n" * 9000
    body = text.encode(encoding, "surrogatepass")
    for whole in body, body + b"\n":
        document = daemon.rasterize(whole, **GRID)
        assert document["input"]["detail"].count("x y z h\xf6he\ufffd") == 1
        assert (document["points"]["binned"], document["stats"]["max"]["max"]) == (9000, -2)
    assert "the rest of a UTF-16 or UTF-32 character" in daemon.refusal(body + b"1", **GRID)


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("cloud.pcd", {"write_ascii": True}),
        ("cloud.pcd", {}),
        ("cloud.pcd", {"compressed": True}),
        ("cloud.ply", {"write_ascii": True}),
        ("cloud.ply", {}),
        ("cloud.pts", {}),
        ("cloud.xyzrgb", {}),
    ],
)
def test_open3d(daemon, tmp_path, name, options):
    open3d = pytest.importorskip("open3d", reason="NO OPEN3D: pip install open3d")
    cloud = open3d.geometry.PointCloud(open3d.utility.Vector3dVector(TABLE[:, :3]))
    cloud.colors = open3d.utility.Vector3dVector(TABLE[:, 4:] / 255)
    assert open3d.io.write_point_cloud(str(tmp_path / name), cloud, **options)
    expect_cloud(daemon, tmp_path / name, CLOUD, layers="color")


@pytest.mark.parametrize("ros", [1, 2])
def test_rosbags(daemon, ros):
    typesys = pytest.importorskip("rosbags.typesys")
    store = typesys.get_typestore(typesys.Stores.ROS1_NOETIC if ros == 1 else typesys.Stores.ROS2_HUMBLE)
    types, name = store.types, "sensor_msgs/msg/PointCloud2"
    points = np.zeros(len(CLOUD), [*CLOUD.dtype.descr[:4], ("bgra", "u1", 4)])
    for field in NAMES[:4]:
        points[field] = CLOUD[field]
    points["bgra"][:, :3] = TABLE[:, :3:-1]
    layout = [("x", 0, 7), ("y", 4, 7), ("z", 8, 7), ("intensity", 12, 4), ("rgb", 14, 7)]
    fields = [types["sensor_msgs/msg/PointField"](*field, 1) for field in layout]
    stamp = types["builtin_interfaces/msg/Time"](1700000000, 5)
    header = types["std_msgs/msg/Header"](*[256][: 2 - ros], stamp, "base")
    message = types[name](header, 1, len(points), fields, False, 18, points.nbytes, points.view("u1"), True)
    body = (store.serialize_ros1 if ros == 1 else store.serialize_cdr)(message, name)
    assert expect_cloud(daemon, bytes(body), CLOUD)["detail"] == f"ROS {ros}, x y z intensity rgb"


@pytest.mark.parametrize("compress", [False, True], ids=["las", "laz"])
@pytest.mark.parametrize("point_format", range(11))
def test_laspy(daemon, point_format, compress):
    need_laspy()
    body = files.las_by_laspy(CLOUD, point_format, compress)
    if compress:
        skip_without_laszip(daemon, body)
    colored = point_format in (2, 3, 5, 7, 8, 10)
    read_as = expect_cloud(daemon, body, CLOUD, layers="intensity,color" if colored else "intensity")
    assert f"point format {point_format}," in read_as["detail"]

    index = np.arange(len(CLOUD))
    kept = table_of(CLOUD[np.isin(index % 5, (2, 4)) & (index % 2 == 1)], z="intensity") * (1, 1, 0.5, 1)
    document = daemon.rasterize(body, classes="2,4", returns="last", value="echo", layers="max", **GRID)
    assert document["points"]["filtered"] == len(CLOUD) - len(kept)
    model.assert_layer("max", document["layers"]["max"], model.rasterize(kept, **GRID).layers["max"])


@pytest.mark.parametrize("compress", [False, True], ids=["las", "laz"])
@pytest.mark.parametrize("point_format", [1, 6])
def test_withheld_points_are_left_out(daemon, point_format, compress):
    need_laspy()
    data = pytest.importorskip("laspy").read(io.BytesIO(files.las_by_laspy(CLOUD, point_format)))
    data.withheld, data.key_point = CLOUD["z"] > 0, CLOUD["x"] > 0
    body = saved(lambda file: data.write(file, do_compress=compress))
    if compress:
        skip_without_laszip(daemon, body)
    document = daemon.rasterize(body, **GRID)
    assert document["points"]["filtered"] == (CLOUD["z"] > 0).sum()
    assert document["stats"]["max"]["max"] == 0


def test_las_that_counts_no_points(daemon):
    body = bytearray(files.las(CLOUD))
    body[107:111] = bytes(4)
    document = daemon.rasterize(bytes(body), **GRID)
    assert document["points"]["binned"] == len(CLOUD)
    assert "counts no points" in document["warnings"][0]


@pytest.mark.parametrize("write", [files.pcd, files.ply, files.las, files.npy])
def test_joined_files_are_not_read_in_part_unnoticed(daemon, write):
    assert "rest was not read" in daemon.rasterize(write(CLOUD) * 2, **GRID)["warnings"][0]


SURVEY_WRITERS = {
    "text": files.csv,
    "json": lambda cloud: cloud.tolist(),
    "pcd": lambda cloud: files.pcd(cloud, "binary_compressed"),
    "ply": lambda cloud: files.ply(cloud, "ascii"),
    "npy": files.npy,
    "pointcloud2": files.pointcloud2,
}


@pytest.mark.parametrize("kind", SURVEY_WRITERS)
def test_survey_coordinates_bin_at_a_centimetre(daemon, kind):
    millimetres = np.random.default_rng(3).integers(0, 200, (2000, 3))
    table = (millimetres + np.array([712345000, 5812345000, 41000])) / 1000
    cloud = np.rec.fromarrays(table.T, names="x,y,z")
    document = daemon.rasterize(SURVEY_WRITERS[kind](cloud), resolution=0.01, bounds="auto", layers="count")
    want = np.zeros((20, 20), int)
    np.add.at(want, (millimetres[:, 1] // 10, millimetres[:, 0] // 10), 1)
    assert document["layers"]["count"] == want.tolist()


@pytest.mark.parametrize("name", ["pcd ascii", "ply big", "npy structured", "text german", "json columns"])
def test_value(daemon, name):
    body = WRITERS[name]()
    document = daemon.rasterize(body, value="green", **GRID)
    model.assert_document(document, model.rasterize(table_of(CLOUD, z="green"), **GRID))
    detail = daemon.refusal(body, value="speed").lower()
    assert "speed" in detail
    assert all(field in detail for field in NAMES)


def test_named_columns_are_filtered_by_class(daemon):
    body = "X,Y,Z,Classification,ReturnNumber\n0,0,1,2,1\n0,0,2,5,1\n0,0,3,2,2\n"
    document = daemon.rasterize(body, classes=2, returns="first", resolution=1, bounds="auto")
    assert (document["points"]["filtered"], document["layers"]["max"]) == (2, [[1]])
