"""The ways that a file is sent, and what is said when it cannot be read."""

import bz2
import gzip
import io
import json
import lzma
import struct
import subprocess
import tarfile
import zipfile
import zlib

import numpy as np
import pytest

from harness import cloud_files as files
from harness.checks import assert_serves
from harness.input_checks import GRID, assert_holds, expect_cloud, skip_without_laszip

CLOUD = files.sample(6000)
RAW = np.stack([CLOUD[axis] + np.random.default_rng(1).random(6000, "f4") for axis in "xyz"], axis=1)


def zstd(body):
    return pytest.importorskip("zstandard").compress(body)


@pytest.fixture
def curl(daemon, tool, tmp_path):
    """Writes the bodies to the files 0, 1, ... and returns the answer to curl with those arguments."""

    def run(arguments, *bodies, query=""):
        for number, body in enumerate(bodies):
            (tmp_path / str(number)).write_bytes(body)
        url = f"{daemon.url}/v1/rasterize?resolution=0.5&bounds=-4,-4,4,4{query}"
        command = [tool("curl"), "-sS", *arguments.split(), url]
        return json.loads(subprocess.run(command, cwd=tmp_path, capture_output=True, check=True).stdout)

    return run


@pytest.mark.parametrize("arguments", ["--data-binary @0", "-T 0", "-F file=@0", "-F cloud=<0"])
@pytest.mark.parametrize("wrap", [bytes, gzip.compress, zstd])
def test_curl(curl, arguments, wrap):
    assert_holds(curl(arguments, wrap(files.ply(CLOUD))), CLOUD)


def test_files_of_a_form_add_up(curl):
    parts = (
        files.las(CLOUD[:10]),
        gzip.compress(files.csv(CLOUD[10:4000]).encode()),
        files.npy(CLOUD[4000:]),
    )
    assert_holds(curl("-F a=@0 -F b=@1 -F b=@2", *parts, query="&layers=count,mean,intensity,color"), CLOUD)


def test_a_form_names_the_part_at_fault(curl):
    assert curl("-F a=@0 -F b=@1;filename=two.pcd", b"1 2 3\n", files.pcd(CLOUD)[:-1])["detail"].startswith(
        "two.pcd: PCD: cut off"
    )
    assert "in the query" in curl("-F a=@0 -F bounds=0,0,2,2", b"1 2 3\n")["detail"]


@pytest.mark.parametrize(
    ("encoding", "wrap"), [("gzip", gzip.compress), ("zstd", zstd), ("deflate", zlib.compress)]
)
def test_labelled_compression(daemon, encoding, wrap):
    fields = "x:f32,y:f32,z:f32,intensity:u16,r:u8,g:u8,b:u8"
    expect_cloud(daemon, wrap(CLOUD.tobytes()), CLOUD, fields=fields, headers={"Content-Encoding": encoding})


@pytest.mark.parametrize("wrap", [gzip.compress, zstd])
def test_unlabelled_compression_of_headerless_points(daemon, wrap):
    for points in (RAW[:1], RAW):
        joined = wrap(points.tobytes()[:7]) + wrap(points.tobytes()[7:])
        assert daemon.rasterize(joined, fields="xyz")["points"]["binned"] == len(points)


@pytest.mark.parametrize("wrap", [gzip.compress, zstd])
def test_a_body_counts_against_the_limit_as_it_expands(start_daemon, wrap):
    daemon = start_daemon(config="[limits]\nmax_body = 1M\n")
    assert daemon.rasterize(wrap(bytes(1 << 20)), fields="xyzi")["points"]["received"] == 1 << 16
    assert "expands" in daemon.refusal(wrap(bytes((1 << 20) + 16)), fields="xyzi", status=413)


def test_endless_things_are_refused(daemon):
    assert "does not end" in daemon.refusal(gzip.compress(b'{"' + b"a" * (80 << 20), 1))
    body = b"1 2 3\n"
    for _ in range(6):
        body = gzip.compress(body)
    assert "wrapped" in daemon.refusal(body)


def test_damaged_compression(daemon):
    body = bytearray(gzip.compress(files.las(CLOUD)))
    assert "gzip: cut off" in daemon.refusal(bytes(body[:-9]))
    body[-6] ^= 1
    assert "gzip: cannot be expanded" in daemon.refusal(bytes(body))
    assert "gzip or zstd" in daemon.refusal(b"1 2 3", headers={"Content-Encoding": "br"}, status=415)


MANGLED = {
    "whole numbers": b"1 2 3\n4 5 6\n",
    "comment": b"# scan\n1 2 3\n4 5 6\n",
    "csv": files.csv(CLOUD).encode(),
    "pts": b"2\r\n1.5 2.5 3.5 \r\n4.5 5.5 6.5 \r\n",
    "pcd": files.pcd(CLOUD),
    "ply": files.ply(CLOUD, "ascii"),
    "las": files.las(CLOUD),
    "npy": files.npy(CLOUD),
    "pointcloud2": files.pointcloud2(CLOUD, ros=1)[4:] + b"\nend",
    "gzip": gzip.compress(files.las(CLOUD), mtime=0),
    "raw": np.tile(RAW, (3, 1)).tobytes(),
}


@pytest.mark.parametrize("name", MANGLED)
def test_what_curl_d_mangles(curl, name):
    assert "--data-binary" in curl("-d @0", MANGLED[name], query="&fields=xyz" * (name == "raw"))["detail"]


def test_what_curl_d_leaves_whole(curl):
    assert curl("-d @0", b"[\n[1,2,3],\n[1,2,3]\n]\n")["points"]["binned"] == 2
    assert curl("-d 1,2,3")["points"]["binned"] == 1


def archived(kind):
    file = io.BytesIO()
    if kind == "zip":
        with zipfile.ZipFile(file, "w") as archive:
            archive.writestr("cloud.xyz", "1 2 3\n")
    elif kind == "npz":
        np.savez(file, points=RAW)
    else:
        with tarfile.open(fileobj=file, mode="w:gz") as archive:
            archive.addfile(tarfile.TarInfo("cloud.xyz"))
    return file.getvalue()


FOREIGN = {
    "E57": b"ASTM-E57" + bytes(40),
    "PTX": b"1\n1\n0 0 0\n1 0 0\n0 1 0\n0 0 1\n1 0 0 0\n0 1 0 0\n0 0 1 0\n0 0 0 1\n1 2 3 0.5\n",
    "ROS 1 bag": b"#ROSBAG V2.0\n" + bytes(40),
    "ROS 2 bag": b"\x89MCAP0\r\n" + bytes(40),
    "zip": archived("zip"),
    "NPZ": archived("npz"),
    "tar": archived("tar"),
    "xz": lzma.compress(b"1 2 3\n"),
    "bzip2": bz2.compress(b"1 2 3\n"),
    "OBJ": b"v 1 2 3\nvn 0 0 1\nf 1 1 1\n",
    "OFF": b"OFF\n1 0 0\n1 2 3\n",
}


@pytest.mark.parametrize("name", FOREIGN)
def test_a_known_format_that_is_not_read(daemon, name):
    cause, way_out = daemon.refusal(FOREIGN[name], status=415).split("; ", 1)
    assert name in cause
    assert way_out


def boasting(name):
    few, many = CLOUD[:7], 900_000_000
    if name == "LAS":
        return files.las(few)[:107] + struct.pack("<I", many) + files.las(few)[111:]
    if name == "NPY":
        return files.npy(np.asfortranarray(RAW[:7])).replace(b"(7, 3), }        ", b"(%d, 3), }" % many)
    if name == "PLY":
        return files.ply(few).replace(b"vertex 7", b"vertex %d" % many)
    block = struct.pack("<II", 4, 12 * 300_000_000) + bytes(4)
    return b"FIELDS x y z\nPOINTS 300000000\nDATA binary_compressed\n" + block


@pytest.mark.parametrize("name", ["LAS", "NPY", "PLY", "PCD"])
def test_a_header_that_promises_too_much(daemon, name):
    detail = daemon.refusal(boasting(name), bounds="auto")
    assert detail.startswith(f"{name}: ")
    assert "byte" in detail


@pytest.mark.parametrize(
    ("array", "advice"),
    [
        (RAW.T, "array.T"),
        (RAW.ravel(), "reshape"),
        (RAW[:, :2], "(N, 3)"),
        (RAW[:1].astype(object), "astype"),
    ],
)
def test_an_array_that_is_not_points(daemon, array, advice):
    assert advice in daemon.refusal(files.npy(array))


@pytest.fixture(params=[3, 7])
def laz(request):
    for module in ("laspy", "lazrs", "pyproj"):
        pytest.importorskip(module)
    return files.las_by_laspy(CLOUD, request.param, compress=True)


def test_damaged_laz_does_not_stop_the_daemon(daemon, laz):
    skip_without_laszip(daemon, laz)
    assert "cut off" in daemon.refusal(laz[: len(laz) // 2], **GRID)
    random = np.random.default_rng(5)
    (points_at,) = struct.unpack_from("<I", laz, 96)
    statuses = set()
    # LASzip's own record, the chunk's start and the chunk table.
    for at in [*range(points_at - 54, points_at + 110, 2), *range(len(laz) - 16, len(laz))]:
        damaged = laz[:at] + random.bytes(2) + laz[at + 2 :]
        statuses.add(daemon.post(damaged, format="summary", **GRID).status_code)
    assert statuses == {200, 400}
    assert_serves(daemon)


@pytest.mark.parametrize(
    ("ending", "status", "says"),
    [("raise(SIGKILL)", 503, "lack of memory"), ("__builtin_trap()", 400, "damaged or cut off")],
)
def test_a_killed_laszip_is_not_the_file_s_fault(start_daemon, laz, tool, tmp_path, ending, status, says):
    names = "create", "open_reader", "get_point_pointer", "read_point", "get_error"
    source = "#include <signal.h>\n" + "".join(f"void laszip_{name}(void) {{ {ending}; }}" for name in names)
    library = tmp_path / "dying.so"
    subprocess.run(
        [tool("cc"), "-shared", "-fPIC", "-xc", "-", "-o", library], input=source, text=True, check=True
    )
    daemon = start_daemon(env={"GRIDMAPD_LASZIP": str(library)})
    assert says in daemon.refusal(laz, status=status)


def test_laz_without_laszip(start_daemon, laz, tmp_path):
    daemon = start_daemon(env={"GRIDMAPD_LASZIP": str(tmp_path / "absent.so")})
    assert "conda-forge laszip" in daemon.refusal(laz, status=415)
    expect_cloud(daemon, files.las(CLOUD), CLOUD)
