"""A caller's points on a GPU, in a form that the daemon can read there."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from gridmapd.cuda import Gpu, gpu_at
from gridmapd.device_array import DeviceArray
from gridmapd.dlpack import CUDA, layout_in
from gridmapd.errors import Error

NARROW_ROW = 32  # Bytes.


def is_readable(array: DeviceArray, *, as_rows: bool) -> bool:
    """Rows may have gaps between them, as in t[:, :3], while those add little to a copy."""
    if array.is_packed:
        return True
    if not as_rows or array.ndim != 2 or array.strides[1] != array.dtype.itemsize:
        return False
    row = array.shape[1] * array.dtype.itemsize
    return row <= array.strides[0] <= max(2 * row, NARROW_ROW)


def taken_from(tensor: Any, gpu: Gpu) -> DeviceArray | None:
    """Its library makes our stream wait for the caller's current one."""
    capsule = tensor.__dlpack__(stream=gpu.stream)
    layout = layout_in(capsule)
    return layout and DeviceArray(gpu, capsule, layout)


def view_of(tensor: Any, *, as_rows: bool) -> DeviceArray | None:
    kind, ordinal = tensor.__dlpack_device__()
    if kind != CUDA:
        return None
    gpu = gpu_at(ordinal)
    if getattr(tensor, "requires_grad", False):
        tensor = tensor.detach()
    array = taken_from(tensor, gpu)
    if array is None and "bfloat" in str(tensor.dtype):
        array = taken_from(tensor := tensor.float(), gpu)
    if array is None or is_readable(array, as_rows=as_rows):
        return array
    return taken_from(tensor.contiguous() if hasattr(tensor, "contiguous") else tensor.copy(), gpu)


def on_gpu(points: Any, *, as_rows: bool) -> DeviceArray | None:
    """The values are ready once `gpu.stream` is idle. None for whatever must go by way of the host."""
    if isinstance(points, DeviceArray):
        points.gpu.wait_for_all()  # Any stream may be writing to it.
        array: DeviceArray | None = points
    elif isinstance(points, np.ndarray) or not hasattr(points, "__dlpack_device__"):
        return None
    else:
        try:
            array = view_of(points, as_rows=as_rows)
        except (Error, AttributeError, BufferError, RuntimeError, TypeError, ValueError):
            return None  # Each library refuses in its own way.
    return array if array is not None and array.size and is_readable(array, as_rows=as_rows) else None


def stand_in(array: DeviceArray) -> NDArray[Any]:
    """Has its shape and type, which are all that its layout is told from."""
    return np.ndarray(array.shape, array.dtype, bytes(8), strides=(0,) * array.ndim)
