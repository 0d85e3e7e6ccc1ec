"""The intrinsics of a depth image, from its CameraInfo."""

import struct
from typing import Any

from gridmapd.pointcloud2 import Cursor


class NoIntrinsics(ValueError):
    """Why an image cannot be turned into points."""


def size_of(image: bytes) -> tuple[int, int]:
    """The width and the height of a serialised sensor_msgs/Image."""
    read = Cursor(image, cdr=True)
    try:
        read.text()
        height = read.number()
        return read.number(), height
    except struct.error:
        raise NoIntrinsics("the Image is cut off before its size") from None


def intrinsics_of(info: Any, image: bytes) -> tuple[float, float, float, float]:
    """P is that of the rectified image, as depth_image_proc takes it, and of the whole sensor."""
    fx, fy, cx, cy = (info.p[i] for i in (0, 5, 2, 6)) if info.p[0] else (info.k[i] for i in (0, 4, 2, 5))
    if not (fx > 0 and fy > 0):
        raise NoIntrinsics("the CameraInfo has no focal length; calibrate the camera")
    across, down, roi = info.binning_x or 1, info.binning_y or 1, info.roi
    described, size = (
        ((roi.width or info.width) // across, (roi.height or info.height) // down),
        size_of(image),
    )
    if all(described) and described != size:
        raise NoIntrinsics(
            f"the image has {size[0]}x{size[1]} pixels, and its CameraInfo describes"
            f" {described[0]}x{described[1]}; set camera_info to the topic that belongs to this image"
        )
    return fx / across, fy / down, (cx - roi.x_offset) / across, (cy - roi.y_offset) / down
