"""Depth images give the very bytes of the points that NumPy makes of them."""

import gzip
import io
import json
import struct
import subprocess
import zlib

import numpy as np
import pytest
from PIL import Image
from rosbags.typesys import Stores, get_typestore

from gridmapd import Client, CloudWarning
from harness import cloud_files
from harness.c_client import built
from harness.cloud_files import npy
from harness.depth import KINECT, looking_east, message, png, points_of, view
from harness.maps import EVERYTHING, Map

# No side is a whole block of either backend, and no two of the intrinsics are alike.
CAMERA, SHAPE, POSE = (140.5, 131.25, 78.3, 55.6), (117, 163), looking_east().ravel()
DEPTH = view(looking_east(), CAMERA, SHAPE)
METRES = (DEPTH / 1000).astype("f4")
LABELS = np.random.default_rng(1).integers(0, 4, SHAPE).astype("u1")
PLACE = {"pose": POSE, "bounds": "0,-3,6,3", "resolution": 0.1}
EXACT = {**PLACE, "layers": "count,min,max,mean,variance", "format": "npy", "dtype": "float64"}
RAW = {"fields": "depth:u16", "width": SHAPE[1]}


def interlaced_png(depth):
    """Adam7, which Pillow does not write."""

    def chunk(kind, data):
        return struct.pack(">I", len(data)) + kind + data + struct.pack(">I", zlib.crc32(kind + data))

    passes = [
        (0, 0, 8, 8),
        (0, 4, 8, 8),
        (4, 0, 8, 4),
        (0, 2, 4, 4),
        (2, 0, 4, 2),
        (0, 1, 2, 2),
        (1, 0, 2, 1),
    ]
    rows = [b"\0" + row.tobytes() for y, x, dy, dx in passes for row in depth.astype(">u2")[y::dy, x::dx]]
    header = struct.pack(">IIBBBBB", *depth.shape[::-1], 16, 0, 0, 0, 1)
    parts = [(b"IHDR", header), (b"gAMA", struct.pack(">I", 45455)), (b"IDAT", zlib.compress(b"".join(rows)))]
    return b"\x89PNG\r\n\x1a\n" + b"".join(chunk(*part) for part in [*parts, (b"IEND", b"")])


def by_rosbags(depth):
    store = get_typestore(Stores.ROS2_HUMBLE)
    stamp = store.types["builtin_interfaces/msg/Time"](5, 6)
    header = store.types["std_msgs/msg/Header"](stamp, "")
    kind, data = "sensor_msgs/msg/Image", depth.view("u1").ravel()
    image = store.types[kind](header, *depth.shape, "16UC1", 0, 2 * depth.shape[1], data)
    return bytes(store.serialize_cdr(image, kind))


def records(**planes):
    return np.asarray(np.rec.fromarrays(list(planes.values()), names=list(planes)))


def cloud_of(depth, camera=CAMERA, scale=None, **planes):
    x, y, z = points_of(depth, camera, scale).T
    return npy(records(x=x, y=y, z=z, **{name: plane.ravel() for name, plane in planes.items()}))


BODIES = {
    "png": (DEPTH, png, {}),
    "interlaced png": (DEPTH, interlaced_png, {}),
    "png with a preset's fields": (DEPTH, png, {"preset": "kitti"}),
    "npy": (DEPTH, npy, {}),
    "npy of floats": (METRES, npy, {}),
    "npy of halves": (METRES.astype("f2"), npy, {}),
    "big-endian npy": (DEPTH.astype(">i4"), npy, {}),
    "npy in Fortran order": (np.asfortranarray(DEPTH), npy, {}),
    "npy of one channel": (DEPTH, lambda depth: npy(depth[..., None]), {}),
    "gzip": (DEPTH, lambda depth: gzip.compress(npy(depth)), {}),
    "rosbags": (DEPTH, by_rosbags, {}),
    "ROS 1": (METRES, lambda depth: message(depth, ros=1), {}),
    "padded and big-endian": (DEPTH, lambda depth: message(depth, order=">", padding=5), {}),
    "raw": (DEPTH, np.ndarray.tobytes, RAW),
    "raw big-endian": (DEPTH.astype(">u2"), np.ndarray.tobytes, {**RAW, "endian": "big"}),
    "raw like text": (np.full(SHAPE, 0x3131, "u2"), np.ndarray.tobytes, {**RAW, "depth_scale": 1e-4}),
    "raw like UTF-16": (np.full(SHAPE, 0x31, "u2"), np.ndarray.tobytes, {**RAW, "depth_scale": 0.02}),
    "another scale": (DEPTH, png, {"depth_scale": 0.0002}),
}


@pytest.mark.parametrize("kind", BODIES)
def test_each_form_is_its_points(daemon, kind):
    depth, write, options = BODIES[kind]
    want = daemon.answer(cloud_of(depth, scale=options.get("depth_scale")), **EXACT)
    assert np.load(io.BytesIO(want))[0].sum() > 5000
    body = write(depth)
    assert daemon.answer(body, intrinsics=CAMERA, **options, **EXACT) == want
    pieces = (body[at : at + 1001] for at in range(0, len(body), 1001))
    assert daemon.answer(pieces, intrinsics=CAMERA, **options, **EXACT) == want


def test_a_pixel_by_hand_and_those_with_no_reading(daemon):
    depth = np.array([[0, np.nan, 2], [np.inf, -np.inf, -1]], "f4")
    place = {"bounds": "1.45,-0.25,1.55,-0.15", "resolution": 0.1, "layers": "max"}
    for intrinsics in ("2,5,0.5,0.5", "[[2,0,0.5],[0,5,0.5],[0,0,1]]"):
        answer = daemon.rasterize(npy(depth), intrinsics=intrinsics, **place)
        assert answer["points"] == {"received": 6, "binned": 1, "outside": 0, "filtered": 0, "invalid": 5}
        assert (answer["stats"]["max"]["max"], answer["warnings"]) == (2, [])


@pytest.mark.parametrize(
    "options",
    [
        {"layers": "count,median,p90,intensity"},
        {"bounds": "auto", "layers": "count,max"},
        {"size": "1500x1500", "bounds": None, "resolution": 0.01, "layers": "max", "format": "csv"},
        {"layers": "occupancy,upper_bound", "preset": "wheeled", "max_range": 4, "exclude": "0,0,0,1,1,2"},
    ],
)
def test_an_image_of_many_chunks_in_every_pass(daemon, options):
    camera = (900, 910, 600.5, 500)
    depth = view(looking_east(), camera, (1001, 1203)).astype("f4") / 1000
    options = EXACT | options
    assert daemon.answer(npy(depth), intrinsics=camera, **options) == daemon.answer(
        cloud_of(depth, camera), **options
    )


def test_pixels_carry_further_fields(daemon):
    options = {**EXACT, "classes": "1,3", "layers": "count,max,intensity,color"}
    # Colours in floating point are held back and described again until they show their range.
    red = np.where(np.indices(SHAPE)[0] > 60, 200, 0).astype("f4")
    planes = {"label": LABELS, "intensity": DEPTH % 7, "red": red, "green": red, "blue": red}
    want = daemon.answer(cloud_of(DEPTH, **planes), **options)
    pixels, stacked = records(**planes, depth=DEPTH), np.dstack([*planes.values(), DEPTH])
    named = {"fields": [*planes, "depth"], "depth_scale": 0.001}
    typed = {"fields": "label:u8,intensity:u16,r:f32,g:f32,b:f32,depth:u16", "width": SHAPE[1]}
    for body, more in [
        (npy(pixels), {}),
        (npy(np.asfortranarray(pixels)), {}),
        (npy(stacked), named),
        (npy(np.asfortranarray(stacked)), named),
        (pixels.tobytes(), typed),
    ]:
        assert daemon.answer(body, intrinsics=CAMERA, **more, **options) == want


def test_a_labelled_camera_fills_channels(daemon):
    options = {"channels": "label:vote,near=depth:min", "size": "120x80", "pose": POSE}
    camera, lidar = Map.create(daemon, **options), Map.create(daemon, **options)
    camera.add(npy(records(depth=DEPTH, label=LABELS)), intrinsics=CAMERA)
    lidar.add(
        npy(records(**dict(zip("xyz", POINTS.T, strict=True)), label=LABELS.ravel(), depth=POINTS[:, 2]))
    )
    np.testing.assert_array_equal(camera.layers("label,near"), lidar.layers("label,near"))
    between = camera.get(
        "/sample", at=np.linspace([1, 0], [1.9, 0.4], 99).ravel(), layers="label", method="bilinear"
    )
    assert set(between["layers"]["label"]) == {0, 1, 2, 3}


def test_each_image_of_a_form_starts_at_its_own_corner(daemon):
    form = {"headers": {"Content-Type": "multipart/form-data; boundary=edge"}, **EXACT}
    want = daemon.answer(cloud_files.form([cloud_of(DEPTH), cloud_of(METRES[:90, :150])]), **form)
    assert (
        daemon.answer(cloud_files.form([png(DEPTH), npy(METRES[:90, :150])]), intrinsics=CAMERA, **form)
        == want
    )


@pytest.mark.parametrize("noise", [None, "lidar"])
def test_a_map_fuses_aligns_and_clears_as_with_points(daemon, noise):
    options = {"preset": "wheeled", "size": "120x80", "clear_rays": True, "clear_after": 1}
    camera, lidar = Map.create(daemon, **options), Map.create(daemon, **options)
    for step in range(4):
        depth = view(looking_east(0.1 * step), crate=step < 2)
        batch = {"pose": looking_east(0.1 * step, 1 + 0.01 * step).ravel(), "stamp": step}
        got = camera.add(png(depth), intrinsics=KINECT, noise=noise, **batch)
        want = lidar.add(cloud_of(depth, KINECT), noise=noise or "depth", **batch)
        assert (got["points"], got["alignment"], got["warnings"]) == (want["points"], want["alignment"], [])
        assert got["alignment"]["corrected"] == (step > 0)
        layers = EVERYTHING + ",occupancy,upper_bound"
        np.testing.assert_array_equal(camera.layers(layers), lidar.layers(layers))
        if step in (1, 3):
            at_crate_floor_and_behind = camera.get("/sample", at="2.05,0,1.45,0,-3,3", layers="occupancy")
            assert at_crate_floor_and_behind["layers"]["occupancy"] == [100 if step == 1 else 0, 0, -1]


@pytest.mark.parametrize("nothing", [np.uint16(0), np.uint16(65535), np.float32("inf"), np.float32("nan")])
def test_pixels_with_no_reading_clear_nothing(daemon, nothing):
    site = Map.create(daemon, size="120x80", clear_rays=True, clear_after=1, intrinsics=KINECT, pose=POSE)
    site.add(png(view(looking_east())), stamp=0)
    before = site.layer("max")
    answer = site.add(npy(np.full((480, 640), nothing)), stamp=1, max_range=10)
    assert any(("65535" if nothing == 65535 else "no pixel has") in text for text in answer["warnings"])
    np.testing.assert_array_equal(site.layer("max"), before)


def test_real_frames(daemon, clouds):
    folder = clouds / "labelled/depth"
    if not folder.is_dir():
        pytest.skip(f"NO {folder}")
    matrix = np.loadtxt(folder / "camera-intrinsics.txt")
    maps = [Map.create(daemon, resolution=0.05, size="200x200", clear_rays=True) for _ in range(2)]
    for stamp, path in enumerate(sorted(folder.glob("*.png"))):
        depth = np.array(Image.open(path))
        batch = {"pose": np.loadtxt(str(path).replace("depth.png", "pose.txt")).ravel(), "stamp": stamp}
        answer = maps[0].add(path.read_bytes(), intrinsics=matrix.ravel(), **batch)
        maps[1].add(cloud_of(depth, KINECT), noise="depth", **batch)
        assert (answer["points"]["binned"], answer["warnings"]) == (np.count_nonzero(depth), [])
    np.testing.assert_array_equal(maps[0].layers(EVERYTHING), maps[1].layers(EVERYTHING))


GIVEN = {"intrinsics": CAMERA}
POINTS = points_of(DEPTH, CAMERA)
REFUSALS = [
    (png(DEPTH), {}, 415, "intrinsics"),
    (message(DEPTH), {}, 400, "intrinsics"),
    (message(DEPTH, ros=1), {"preset": "kitti"}, 400, "intrinsics"),
    (npy(np.ones((720, 1280), "u2")), {}, 400, "intrinsics"),
    (npy(records(depth=DEPTH, label=LABELS)), {}, 400, "intrinsics"),
    (DEPTH.tobytes(), RAW, 400, "intrinsics"),
    (DEPTH.tobytes(), {"fields": "depth:u16"}, 400, "intrinsics"),
    (npy(DEPTH), {"depth_scale": 1}, 400, "intrinsics"),
    (DEPTH.tobytes(), GIVEN, 400, "fields=depth:u16&width=640"),
    (DEPTH.tobytes(), {**GIVEN, "fields": "depth:u16"}, 400, "`width`"),
    (DEPTH.tobytes(), {**GIVEN, **RAW, "width": 160}, 400, "ends inside a row"),
    (bytes(80000), {**GIVEN, **RAW, "width": 1}, 400, "32768 pixels a side"),
    (POINTS.tobytes(), {**GIVEN, "fields": "xyz"}, 400, "without intrinsics"),
    (npy(POINTS), GIVEN, 400, "look like points"),
    (cloud_files.pcd(cloud_files.sample(9)), GIVEN, 400, "must be a depth image"),
    (b"[[1,2,3]]", GIVEN, 400, "must be a depth image"),
    (npy(POINTS.reshape(*SHAPE, 3)), GIVEN, 400, "fields=depth,label"),
    (npy(DEPTH.ravel()), GIVEN, 400, "1 dimensions"),
    (npy(DEPTH[:, :0]), GIVEN, 400, "no columns"),
    (npy(DEPTH)[:-1], GIVEN, 400, "cut off"),
    (png(LABELS), GIVEN, 400, "8-bit grey"),
    (png(np.dstack([LABELS] * 3)), GIVEN, 400, "8-bit colour"),
    (png(DEPTH)[:-20], GIVEN, 400, "cut off"),
    (png(DEPTH)[:-13] + b"?" + png(DEPTH)[-12:], GIVEN, 400, "CRC"),
    (message(np.dstack([LABELS] * 3), encoding="rgb8"), GIVEN, 400, "rgb8"),
    (message(DEPTH, encoding="32FC1"), GIVEN, 400, "do not fit"),
    (message(DEPTH)[:-1], GIVEN, 400, "cut off"),
    (png(DEPTH), {**GIVEN, "pose": POSE, "end_pose": POSE}, 400, "each point's time"),
    (png(DEPTH), {"intrinsics": "0,0,0,0"}, 400, "calibrated"),
    (png(DEPTH), {"intrinsics": "1,2,3"}, 400, "FX,FY,CX,CY"),
    (png(DEPTH), {"intrinsics": "5,0,0,0,5,0,3,2,1"}, 400, "FX,0,CX"),
    (png(DEPTH), {**GIVEN, "depth_scale": 0}, 400, "depth_scale=0"),
]


@pytest.mark.parametrize(("body", "options", "status", "words"), REFUSALS, ids=lambda _: "")
def test_refusals(daemon, body, options, status, words):
    assert words in daemon.refusal(body, status=status, **options)


def test_a_header_that_promises_too_many_pixels(start_daemon):
    daemon = start_daemon(config="[limits]\nmax_points = 10000\n")
    assert "163x117 pixels" in daemon.refusal(png(DEPTH), status=413, **GIVEN)


@pytest.mark.parametrize(
    ("body", "options", "words"),
    [
        (npy(METRES), {}, "intrinsics"),
        (png(DEPTH), {"intrinsics": KINECT}, "scaled with the image"),
        (png(DEPTH), {**GIVEN, **PLACE, "max_range": 0.2, "zmin": -1}, "by max_range=0.2"),
        (METRES.round().astype(">f4").tobytes(), {**GIVEN, **RAW, "fields": "depth:f32"}, "byte order"),
    ],
    ids=lambda _: "",
)
def test_warnings(daemon, body, options, words):
    assert any(words in text for text in daemon.rasterize(body, format="summary", **options)["warnings"])


def test_python_takes_arrays_by_name_and_in_shared_memory(start_daemon, tmp_path):
    start_daemon("--listen", f"unix:{tmp_path}/socket")
    options = {**PLACE, "layers": ["count", "mean"], "dtype": "float64"}
    with Client(f"unix:{tmp_path}/socket") as client:
        depth = view(looking_east())
        want = client.rasterize(points_of(depth, KINECT), **options).array
        shared, wider = client.empty(depth.shape, "u2"), client.empty((480, 700), "u2")
        shared[:] = wider[:, :640] = depth
        masked = np.ma.masked_equal(np.where(depth, depth, 777).astype("u2"), 777)
        for image in (depth, shared, wider[:, :640], depth.T.copy().T, masked, {"depth": depth}, png(depth)):
            np.testing.assert_array_equal(client.rasterize(image, intrinsics=KINECT, **options).array, want)

        narrow = client.empty((117, 200), "u2")[:, :163]
        narrow[:] = DEPTH
        got = client.rasterize(narrow, intrinsics=CAMERA, **options)
        np.testing.assert_array_equal(got.array, client.rasterize(POINTS, **options).array)

        want = client.rasterize(POINTS[LABELS.ravel() == 2], **options).array
        for image, fields in [
            ({"label": LABELS, "depth": DEPTH, "rgb": np.dstack([LABELS] * 3)}, None),
            (records(depth=DEPTH, label=LABELS), None),
            (np.dstack([DEPTH, LABELS]), ["depth", "label"]),
        ]:
            got = client.rasterize(image, intrinsics=CAMERA, fields=fields, classes=2, **options)
            np.testing.assert_array_equal(got.array, want)

        site = client.map("camera", intrinsics=KINECT, pose=POSE)
        assert site.add(depth).points["invalid"] == np.count_nonzero(depth == 0)
        with pytest.warns(CloudWarning, match="intrinsics"):
            client.summarize(METRES + 1)
        with pytest.raises(ValueError, match="one shape"):
            site.add({"depth": DEPTH, "label": LABELS.T})


def test_the_command(daemon, tmp_path):
    (tmp_path / "frame.png").write_bytes(png(DEPTH))
    command = [built("gridmap"), "--url", daemon.url, "rasterize", tmp_path / "frame.png", "--format=summary"]
    command += ["--intrinsics", ",".join(map(str, CAMERA)), "--depth-scale", "0.002"]
    answer = json.loads(subprocess.check_output(command))
    assert answer["stats"]["max"]["max"] == pytest.approx(DEPTH.max() / 500)
