"""Reads the daemon's `summary` and `arrays` formats."""

import json
import math
import re
import warnings
from functools import lru_cache
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from gridmapd.crs import CoordinateSystem
from gridmapd.device_array import DeviceArray
from gridmapd.errors import CloudWarning, Error
from gridmapd.grid import Grid, Summary
from gridmapd.transport import Reply

# NumPy's own reader runs Python's parser on this, which takes longer than the rest of a request.
NPY_HEADER = re.compile(rb"\x93NUMPY.{4}\{'descr': '(<f[48])', .*'shape': \((\d+), (\d+), (\d+)\)", re.DOTALL)
SAMPLES_HEADER = re.compile(rb"\x93NUMPY.{4}\{'descr': '<f8', .*'shape': \((\d+), (\d+)\)", re.DOTALL)
NPY_HEADER_SIZE = 128

Answer = TypeVar("Answer", bound=Summary)
parse_json = json.JSONDecoder().raw_decode


def members_of(document: NDArray[np.uint8], reply: Reply, quiet: bool = False) -> dict[str, Any]:
    parsed, version = parse_json(str(document.data, "utf-8"))[0], reply.headers["Gridmapd-Version"]
    for text in () if quiet else parsed["warnings"]:
        warnings.warn(text, CloudWarning, stacklevel=4)
    grid, units = parsed["grid"], parsed.get("units")
    x, y = grid["origin"]
    return {
        "origin": (float(x), float(y)),
        "resolution": float(grid["resolution"]),
        "width": grid["width"],
        "height": grid["height"],
        "stats": parsed["stats"],
        "points": parsed.get("points", {}),
        "warnings": parsed["warnings"],
        "version": None if version is None else int(version),
        "alignment": parsed.get("alignment"),
        "system": CoordinateSystem.of(parsed["crs"]) if "crs" in parsed else None,
        "units": (float(units["xy"]), float(units["z"])) if units else (1.0, 1.0),
    }


def made(kind: type[Answer], members: dict[str, Any]) -> Answer:
    """As unpickling does it: a frozen dataclass's __init__ is slow."""
    answer = object.__new__(kind)
    vars(answer).update(members)
    return answer


def summary_of(reply: Reply) -> Summary:
    return made(Summary, members_of(reply.content, reply))


@lru_cache(16)
def array_after(header: bytes) -> tuple["np.dtype[Any]", tuple[int, ...], int] | None:
    """Its type, shape and size."""
    found = NPY_HEADER.match(header)
    if not found:
        return None
    dtype, shape = np.dtype(found[1].decode()), tuple(map(int, found.groups()[1:]))
    return dtype, shape, math.prod(shape) * dtype.itemsize


def not_arrays(reply: Reply) -> Error:
    return Error(f"the answer is {reply.headers['Content-Type']}, not arrays; is this gridmapd?")


def grid_of(reply: Reply, quiet: bool = False) -> Grid:
    described = array_after(reply.content[:NPY_HEADER_SIZE].tobytes())
    if not described:
        raise not_arrays(reply)
    dtype, shape, size = described
    members = members_of(reply.content[NPY_HEADER_SIZE + (0 if reply.values else size) :], reply, quiet)
    array: Any
    if reply.gpu and reply.values:
        array = DeviceArray.at(reply.gpu, reply.values, reply.values.address, shape, dtype)
    elif reply.gpu:
        array = DeviceArray.empty(reply.gpu, shape, dtype)
        reply.gpu.upload(array.address, reply.content.ctypes.data + NPY_HEADER_SIZE, size)
    else:
        array = np.ndarray(shape, dtype, reply.content, NPY_HEADER_SIZE)
    members["layers"], members["array"] = tuple(members["stats"]), array
    return made(Grid, members)


def samples_of(reply: Reply) -> dict[str, NDArray[np.float64]]:
    header = SAMPLES_HEADER.match(reply.content[:NPY_HEADER_SIZE].tobytes())
    if not header:
        raise not_arrays(reply)
    shape = int(header[1]), int(header[2])
    end = NPY_HEADER_SIZE + 8 * math.prod(shape)
    names = json.loads(reply.content[end:].tobytes())["layers"]
    return dict(zip(names, reply.content[NPY_HEADER_SIZE:end].view("<f8").reshape(shape), strict=True))


def asking_for(format: str, options: dict[str, object]) -> dict[str, object]:
    if "format" in options:
        raise TypeError("this call takes no format; encode() gives the bytes of one")
    return {**options, "format": format}
