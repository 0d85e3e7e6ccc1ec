"""Point-cloud files made from a structured array, with the freedoms that their formats allow."""

import io
import struct
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

Records = NDArray[Any]

PLY_TYPES = {"i1": "char", "u1": "uchar", "i2": "short", "u2": "ushort", "i4": "int", "u4": "uint"}
PLY_TYPES |= {"f4": "float", "f8": "double"}
ROS_TYPES = ["", "i1", "u1", "i2", "u2", "i4", "u4", "f4", "f8"]


def sample(count: int, seed: int = 1) -> Records:
    """Multiples of 1/8, which every format holds exactly. No two heights are equal."""
    random = np.random.default_rng(seed)
    colors = [(name, "u1") for name in ("red", "green", "blue")]
    cloud = np.zeros(count, [("x", "<f4"), ("y", "<f4"), ("z", "<f4"), ("intensity", "<u2"), *colors])
    cloud["x"], cloud["y"] = random.integers(-32, 32, (2, count)) / 8
    cloud["z"] = (random.permutation(count) - count // 2) / 8
    for name in names_of(cloud)[3:]:
        cloud[name] = random.integers(2, 256, count)
    return cloud


def names_of(cloud: Records) -> tuple[str, ...]:
    return cloud.dtype.names or ()


def code_of(cloud: Records, name: str) -> str:
    return str(cloud.dtype[name].str[1:])


def rows(cloud: Records, separator: str = " ", end: str = "\n") -> str:
    return "".join(separator.join(map(str, point)) + end for point in cloud.tolist())


def csv(cloud: Records, separator: str = ",") -> str:
    return separator.join(names_of(cloud)) + "\n" + rows(cloud, separator)


def npy(array: Records) -> bytes:
    file = io.BytesIO()
    np.save(file, array)
    return file.getvalue()


def pcd(cloud: Records, encoding: str = "binary") -> bytes:
    names = names_of(cloud)
    header = (
        f"# .PCD v0.7\nVERSION 0.7\nFIELDS {' '.join(names)}\n"
        f"SIZE {' '.join(code_of(cloud, name)[1] for name in names)}\n"
        f"TYPE {' '.join(code_of(cloud, name)[0].upper() for name in names)}\n"
        f"COUNT{' 1' * len(names)}\nWIDTH {len(cloud)}\nHEIGHT 1\nPOINTS {len(cloud)}\nDATA {encoding}\n"
    ).encode()
    if encoding != "binary_compressed":
        return header + (rows(cloud).encode() if encoding == "ascii" else cloud.tobytes())
    planes = b"".join(cloud[name].tobytes() for name in names)
    runs = (planes[at : at + 32] for at in range(0, len(planes), 32))
    block = b"".join(bytes([len(run) - 1]) + run for run in runs)  # LZF with literal runs alone.
    return header + struct.pack("<II", len(block), len(planes)) + block


def ply(cloud: Records, encoding: str = "binary_little_endian", lists: bool = False) -> bytes:
    """With `lists`, each vertex starts with one, and elements of lists come before and after."""
    listed = "property list uchar short indices\n" if lists else ""
    fields = "".join(f"property {PLY_TYPES[code_of(cloud, name)]} {name}\n" for name in names_of(cloud))
    before, after = (f"element {name} 2\n{listed}" if lists else "" for name in ("strip", "face"))
    vertices = f"element vertex {len(cloud)}\n{listed}{fields}"
    header = f"ply\nformat {encoding} 1.0\n{before}{vertices}{after}end_header\n"
    if encoding == "ascii":
        items, end = [line.encode() for line in rows(cloud).splitlines(keepends=True)], b"\n"
    else:
        ordered = cloud.astype(cloud.dtype.newbyteorder(">" if "big" in encoding else "<"))
        items, end = [ordered[i : i + 1].tobytes() for i in range(len(cloud))], b""
    if lists:
        items = [
            (f"{i % 3} {'7 ' * (i % 3)}".encode() if end else bytes([i % 3]) + b"\7\7" * (i % 3)) + item
            for i, item in enumerate([end, end, *items, end, end])
        ]
    return header.encode() + b"".join(items)


def pointcloud2(cloud: Records, ros: int = 2, order: str = "<", height: int = 1, padding: int = 0) -> bytes:
    """`order` is that of both the message and its points. `padding` follows each row."""
    message = bytearray(bytes([0, order == "<", 0, 0]) if ros == 2 else bytes(4))

    def put(code: str, *numbers: int) -> None:
        message.extend(bytes(-len(message) % 4 if ros == 2 and code == "I" else 0))
        message.extend(struct.pack(order + code * len(numbers), *numbers))

    def put_text(text: str) -> None:
        text += "\0" if ros == 2 else ""
        put("I", len(text))
        message.extend(text.encode())

    put("I", 1700000000, 5)
    put_text("lidar")
    put("I", height, len(cloud) // height, len(names_of(cloud)))
    for name, (_, offset, *_) in (cloud.dtype.fields or {}).items():
        put_text(name)
        put("I", offset)
        put("B", ROS_TYPES.index(code_of(cloud, name)))
        put("I", 1)
    ordered = cloud.astype(cloud.dtype.newbyteorder(">" if order == ">" else "<")).reshape(height, -1)
    data = b"".join(row.tobytes() + b"\xee" * padding for row in ordered)
    put("B", order == ">")
    put("I", cloud.itemsize, len(data) // height, len(data))
    return bytes(message) + data + b"\1"


def las(cloud: Records) -> bytes:
    """LAS 1.2, point format 2, in eighths."""
    stored = np.zeros(
        len(cloud), [("xyz", "<i4", 3), ("intensity", "<u2"), ("rest", "V6"), ("rgb", "<u2", 3)]
    )
    stored["xyz"] = np.stack([cloud[axis] * 8 for axis in "xyz"], axis=1)
    stored["intensity"] = cloud["intensity"]
    stored["rgb"] = np.stack([cloud[name].astype("u2") * 257 for name in ("red", "green", "blue")], axis=1)
    fields = (b"LASF", 1, 2, 227, 227, 0, 2, stored.itemsize, len(cloud), *[0.125] * 3)
    return struct.pack("<4s20xBB68xHIIBHI20x3d72x", *fields) + stored.tobytes()


def las_by_laspy(cloud: Records, point_format: int, compress: bool = False, epsg: int | None = None) -> bytes:
    """Has two extra fields. Point i is of class i % 5 and is return 1 + i % 2 of 2."""
    import laspy
    import pyproj

    header = laspy.LasHeader(point_format=point_format)
    header.scales, header.offsets = np.full(3, 0.125), np.array([100.0, -200.0, 3.0])
    scaled = {"scales": np.array([0.5]), "offsets": np.array([-7.0])}
    header.add_extra_dims(
        [laspy.ExtraBytesParams("triple", "3u1"), laspy.ExtraBytesParams("echo", "i2", **scaled)]
    )
    if epsg:
        header.add_crs(pyproj.CRS.from_epsg(epsg))
    data = laspy.LasData(header)
    data.x, data.y, data.z = (cloud[axis].astype(float) for axis in "xyz")
    data.intensity = cloud["intensity"]
    data.echo = cloud["intensity"] / 2
    index = np.arange(len(cloud))
    data.classification, data.return_number, data.number_of_returns = index % 5, 1 + index % 2, 2 + 0 * index
    for name in {"red", "green", "blue"} & set(header.point_format.dimension_names):
        data[name] = cloud[name].astype("u2") * 257
    file = io.BytesIO()
    data.write(file, do_compress=compress)
    return file.getvalue()


def form(files: Sequence[bytes], boundary: str = "edge") -> bytes:
    head = '--{}\r\nContent-Disposition: form-data; name="file"; filename="cloud{}"\r\n\r\n'
    parts = (head.format(boundary, i).encode() + file + b"\r\n" for i, file in enumerate(files))
    return b"".join(parts) + f"--{boundary}--\r\n".encode()
