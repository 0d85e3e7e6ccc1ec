"""What a caller has, as the body of a request and the options that say how to read it."""

import io
import os
import re
import secrets
from collections.abc import Mapping, Sequence
from functools import lru_cache
from pathlib import Path
from types import MappingProxyType
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

FilePath = str | os.PathLike[str]
Part = NDArray[Any] | Path
Column = tuple[str, "np.dtype[Any]", int]  # Its name, type and offset.

XYZ, RGB = ["x", "y", "z"], ["red", "green", "blue"]
# As the daemon names the columns of a file that has no header.
COLUMNS = {6: [*XYZ, *RGB], 7: [*XYZ, "intensity", *RGB], 9: [*XYZ, *RGB]}
WIDEST_LIKELY_POINT, MOST_LIKELY_FIELDS = 32, 8
USUAL_TYPES = (np.dtype("<f4"), np.dtype("<f8"))
SHORT_NAMES = {"xyz": XYZ, "xyzi": [*XYZ, "intensity"], "xyzir": [*XYZ, "intensity", "ring"]}


class Body:
    """Arrays stand for their bytes in C order. Nothing is read or copied until it is sent."""

    def __init__(
        self,
        parts: Sequence[Part] = (),
        options: Mapping[str, object] = MappingProxyType({}),
        content_type: str = "application/octet-stream",
    ) -> None:
        self.parts, self.options, self.content_type = parts, options, content_type
        self.sizes = list(map(size_of, parts))
        self.size = sum(self.sizes)


Encoded = FilePath | Sequence[FilePath] | bytes | bytearray | memoryview | Body
Points = ArrayLike | Mapping[str, ArrayLike] | Encoded


def size_of(part: Part) -> int:
    if isinstance(part, np.ndarray):
        return part.nbytes
    if part.exists() and not part.is_file():
        raise ValueError(f"{part} is not a regular file; pass its files, or its bytes")
    with part.open("rb") as file:  # So that an unreadable file does not look like a broken connection.
        return os.fstat(file.fileno()).st_size


def bytes_of(content: bytes | bytearray | memoryview) -> NDArray[np.uint8]:
    return np.frombuffer(content, np.uint8)


def form_of(paths: Sequence[FilePath]) -> Body:
    boundary = secrets.token_hex(16)
    parts: list[Part] = []
    for path in map(Path, paths):
        name = re.sub(r"[^ -~]|[\"\\]", "_", path.name)
        head = f'--{boundary}\r\nContent-Disposition: form-data; name="file"; filename="{name}"\r\n\r\n'
        parts += [bytes_of(head.encode()), path, bytes_of(b"\r\n")]
    parts.append(bytes_of(f"--{boundary}--\r\n".encode()))
    return Body(parts, content_type=f"multipart/form-data; boundary={boundary}")


def table_of(frame: Any) -> NDArray[Any]:
    """A DataFrame's columns have names, unless it was made from a plain array."""
    if not all(str(name).isdecimal() for name in frame.columns):
        return np.asarray(frame.infer_objects().to_records(index=False))
    array = frame.to_numpy()
    return np.asarray(frame.to_numpy(float, na_value=np.nan) if array.dtype.hasobject else array)


def unmasked(values: Any) -> NDArray[Any]:
    return np.asarray(np.ma.filled(values.astype(np.result_type(values.dtype, np.float32)), np.nan))


def unmasked_records(records: Any) -> NDArray[Any]:
    columns: dict[str, NDArray[Any]] = {}
    for name in records.dtype.names:
        values, dtype = records[name], records.dtype[name]
        if not type_name(dtype):
            continue
        if not np.ma.is_masked(values):
            columns[name] = values.data
        elif name.lower() in ("rgb", "rgba") and dtype.itemsize == 4:
            # Any 32 bits are a colour, even NaN's, but a negative level is none.
            bits = values.data.view(f"{dtype.byteorder}u4")
            for channel, shift in zip(RGB, (16, 8, 0), strict=True):
                columns.setdefault(channel, np.where(values.mask, -1, (bits >> shift & 255).astype("i2")))
        elif name.lower() in (*RGB, "r", "g", "b") and dtype.kind in "iu":
            # As floats, dark levels would be taken to run to 1.
            columns[name] = values.astype("i2" if dtype.itemsize == 1 else "i4").filled(-1)
        else:
            columns[name] = unmasked(values)
    layout = [(name, column.dtype) for name, column in columns.items()]
    return np.asarray(np.rec.fromarrays(list(columns.values()), layout))


def array_of(points: Any) -> NDArray[Any]:
    if hasattr(points, "detach"):  # PyTorch
        tensor = points.detach().cpu()
        points = (tensor.float() if "bfloat" in str(tensor.dtype) else tensor).numpy()
    elif hasattr(points, "__cuda_array_interface__") and hasattr(points, "get"):  # CuPy
        points = points.get()
    elif hasattr(points, "to_records"):  # pandas
        points = table_of(points)
    elif isinstance(points, np.ma.MaskedArray):
        points = unmasked_records(points) if points.dtype.names else unmasked(points)
    return np.asarray(points)


def type_name(dtype: "np.dtype[Any]") -> str | None:
    kind = "u" if dtype.kind == "b" else dtype.kind
    return f"{kind}{8 * dtype.itemsize}" if kind in "iuf" and dtype.itemsize <= 8 else None


def column_names(count: int, fields: object) -> list[str]:
    if fields is None:
        known = COLUMNS.get(count, SHORT_NAMES["xyzi"])[:count]
        return known + [f"column{i + 1}" for i in range(len(known), count)]
    names = SHORT_NAMES.get(fields, fields.split(",")) if isinstance(fields, str) else fields
    if not isinstance(names, list | tuple) or len(names) > count or any(":" in name for name in names):
        raise ValueError(f"for an array, fields is the names of up to {count} columns, not {fields!r}")
    return list(names)


@lru_cache(64)  # A sensor's is the same in every sweep.
def layout_of(columns: tuple[Column, ...]) -> str:
    return ",".join(
        f"{re.sub('[,:@]', '_', name)}:{type_name(dtype)}@{offset}"
        for name, dtype, offset in columns
        if type_name(dtype)
    )


def raw_body(array: NDArray[Any], columns: Sequence[Column], stride: int) -> Body:
    layout = layout_of(tuple(columns))
    return Body([array], {"input": "raw", "fields": layout, "stride": stride, "endian": "little"})


def records_body(array: NDArray[Any]) -> Body:
    if array.dtype.hasobject:  # Such as a column of labels; its pointers must not be sent.
        kept = [name for name in array.dtype.names or () if not array.dtype[name].hasobject]
        array = array[kept].astype([(name, array.dtype[name]) for name in kept])
    array = array.astype(array.dtype.newbyteorder("<"), copy=False)
    columns = [(name, member[0], member[1]) for name, member in (array.dtype.fields or {}).items()]
    return raw_body(array, columns, array.itemsize)


def npy_body(array: NDArray[Any]) -> Body:
    header = io.BytesIO()
    described = {"descr": array.dtype.str, "fortran_order": False, "shape": array.shape}
    np.lib.format.write_array_header_1_0(header, described)
    return Body([bytes_of(header.getvalue()), array], {"input": "npy"})


@lru_cache(64)
def usual_layout(dtype: "np.dtype[Any]", count: int) -> Mapping[str, object]:
    return rows_body(np.empty((0, count), dtype), None).options


def rows_body(array: NDArray[Any], fields: object) -> Body:
    if array.shape == (0,):
        array = array.reshape(0, 3)
    if array.ndim not in (2, 3) or array.shape[-1] < 3 or not type_name(array.dtype):
        raise ValueError(f"points are numbers of shape (N, 3+), not {array.dtype} of shape {array.shape}")
    count = array.shape[-1]
    if array.ndim == 2 and len(array) in (3, 4) and count > 64:
        raise ValueError(f"points are rows, and the shape is {array.shape}; pass the transpose")
    if array.ndim == 2 and count > WIDEST_LIKELY_POINT and len(array) > MOST_LIKELY_FIELDS and fields is None:
        # Perhaps a depth image. The daemon knows whether a map or a preset has intrinsics, and warns if not.
        return npy_body(array)
    array = array.astype(array.dtype.newbyteorder("<"), copy=False)
    columns = [(name, array.dtype, i * array.itemsize) for i, name in enumerate(column_names(count, fields))]
    return raw_body(array, columns, count * array.itemsize)


def is_encoded(points: Any) -> bool:
    """Whether they are files, or a file's bytes."""
    if isinstance(points, list | tuple):
        return bool(points) and isinstance(points[0], str | os.PathLike)
    if isinstance(points, np.ndarray):
        return points.dtype == np.uint8 and points.ndim == 1
    return isinstance(points, str | os.PathLike | bytes | bytearray | memoryview | Body)


def body_of(points: Points, fields: object = None) -> Body:
    """`fields` names the columns of a plain array. For files and bytes the daemon reads it."""
    if (
        type(points) is np.ndarray
        and fields is None
        and points.ndim == 2
        and points.dtype in USUAL_TYPES
        and 3 <= points.shape[1] <= WIDEST_LIKELY_POINT
    ):
        return Body([points], usual_layout(points.dtype, points.shape[1]))  # As each sweep of a robot is.
    if isinstance(points, Body):
        return points
    if isinstance(points, str | os.PathLike):
        return Body([Path(points)])
    if isinstance(points, bytes | bytearray | memoryview):
        return Body([bytes_of(points)])
    if isinstance(points, list | tuple) and points and isinstance(points[0], str | os.PathLike):
        return form_of(points)
    array = array_of(points)
    if array.dtype == np.uint8 and array.ndim == 1:
        return Body([array])
    if array.dtype.names and fields is not None:
        raise ValueError("a structured array names its own fields; leave fields out")
    return records_body(array) if array.dtype.names else rows_body(array, fields)
