"""Depth images: the points that they stand for, a camera that sees a floor, and their ROS messages."""

import io
import struct
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image

Pixels = NDArray[Any]

KINECT = (585.0, 585.0, 320.0, 240.0)


def points_of(depth: Pixels, intrinsics: Sequence[float], scale: float | None = None) -> NDArray[np.float64]:
    """As REP 118 and depth_image_proc have it. A pixel with no reading gives NaN."""
    fx, fy, cx, cy = intrinsics
    z = depth.astype(float) * (scale or (1 if depth.dtype.kind == "f" else 0.001))
    z[~((z > 0) & np.isfinite(z))] = np.nan
    v, u = np.indices(depth.shape)
    return np.stack([(u - cx) * z / fx, (v - cy) * z / fy, z], axis=-1).reshape(-1, 3)


def looking_east(x: float = 0, height: float = 1, down: float = 0.5) -> NDArray[np.float64]:
    """The 3x4 pose of an optical frame that is pitched down by so many radians."""
    sin, cos = np.sin(down), np.cos(down)
    return np.array([[0, -sin, cos, x], [-1, 0, 0, 0], [0, -cos, -sin, height]])


def view(
    pose: NDArray[np.float64],
    intrinsics: Sequence[float] = KINECT,
    shape: tuple[int, int] = (480, 640),
    crate: bool = True,
) -> NDArray[np.uint16]:
    """Millimetres, up to 8 m, of the floor z = 0 and a crate from 2.05,-0.3,0 to 2.45,0.3,0.4."""
    rays = points_of(np.ones(shape), intrinsics) @ pose[:, :3].T
    with np.errstate(divide="ignore", invalid="ignore"):
        depth = np.where(rays[:, 2] < 0, -pose[2, 3] / rays[:, 2], np.inf)
        faces = (np.array([[2.05, -0.3, 0], [2.45, 0.3, 0.4]])[:, None] - pose[:, 3]) / rays
    enters, leaves = faces.min(axis=0).max(axis=1), faces.max(axis=0).min(axis=1)
    depth = np.where(crate & (enters > 0) & (enters < leaves), np.minimum(enters, depth), depth)
    return np.where(depth < 8, np.round(1000 * depth), 0).astype(np.uint16).reshape(shape)


def png(pixels: Pixels) -> bytes:
    file = io.BytesIO()
    Image.fromarray(pixels).save(file, "png")
    return file.getvalue()


def message(
    depth: Pixels,
    ros: int = 2,
    order: str = "<",
    padding: int = 0,
    encoding: str = "",
    frame: str = "optical",
    stamp: float = 1700000000,
) -> bytes:
    """A sensor_msgs/Image. `order` is that of both the message and its pixels; `padding` follows each row."""
    written = bytearray(bytes([0, order == "<", 0, 0]) if ros == 2 else bytes(4))

    def put(*numbers: int) -> None:
        written.extend(bytes(-len(written) % 4 if ros == 2 else 0))
        written.extend(struct.pack(order + "I" * len(numbers), *numbers))

    def put_text(text: str) -> None:
        put(len(text) + (ros == 2))
        written.extend(text.encode() + bytes(ros == 2))

    put(int(stamp), round(stamp % 1 * 1e9))
    put_text(frame)
    put(*depth.shape[:2])
    put_text(encoding or {"u": "16UC1", "f": "32FC1"}[depth.dtype.kind])
    written.append(order == ">")
    ordered = depth.astype(depth.dtype.newbyteorder(">" if order == ">" else "<"))
    data = b"".join(row.tobytes() + b"\xee" * padding for row in ordered)
    put(len(data) // len(depth), len(data))
    return bytes(written) + data
