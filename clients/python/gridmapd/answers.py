"""Reads the daemon's `summary` and `arrays` formats."""

import json
import math
import re
import warnings
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gridmapd.crs import CoordinateSystem
from gridmapd.errors import CloudWarning, Error
from gridmapd.grid import Geometry, Grid, Summary
from gridmapd.transport import Reply

# NumPy's own reader runs Python's parser on this, which takes longer than the rest of a request.
NPY_HEADER = re.compile(rb"\x93NUMPY.{4}\{'descr': '(<f[48])', .*'shape': \((\d+), (\d+), (\d+)\)", re.DOTALL)
SAMPLES_HEADER = re.compile(rb"\x93NUMPY.{4}\{'descr': '<f8', .*'shape': \((\d+), (\d+)\)", re.DOTALL)
NPY_HEADER_SIZE = 128


def members_of(document: bytes, reply: Reply, quiet: bool = False) -> dict[str, Any]:
    parsed, version = json.loads(document), reply.headers["Gridmapd-Version"]
    for text in () if quiet else parsed["warnings"]:
        warnings.warn(text, CloudWarning, stacklevel=4)
    return {
        **vars(Geometry.of(parsed["grid"])),
        "stats": parsed["stats"],
        "points": parsed.get("points", {}),
        "warnings": parsed["warnings"],
        "version": None if version is None else int(version),
        "alignment": parsed.get("alignment"),
        "system": CoordinateSystem.of(parsed["crs"]) if "crs" in parsed else None,
        "units": (float(parsed["units"]["xy"]), float(parsed["units"]["z"]))
        if "units" in parsed
        else (1.0, 1.0),
    }


def summary_of(reply: Reply) -> Summary:
    return Summary(**members_of(reply.content.tobytes(), reply))


def grid_of(reply: Reply, quiet: bool = False) -> Grid:
    header = NPY_HEADER.match(reply.content[:NPY_HEADER_SIZE].tobytes())
    if not header:
        raise Error(f"the answer is {reply.headers['Content-Type']}, not arrays; is this gridmapd?")
    dtype, shape = np.dtype(header[1].decode()), [int(length) for length in header.groups()[1:]]
    end = NPY_HEADER_SIZE + math.prod(shape) * dtype.itemsize
    members = members_of(reply.content[end:].tobytes(), reply, quiet)
    array = reply.content[NPY_HEADER_SIZE:end].view(dtype).reshape(shape)
    return Grid(**members, layers=tuple(members["stats"]), array=array)


def samples_of(reply: Reply) -> dict[str, NDArray[np.float64]]:
    header = SAMPLES_HEADER.match(reply.content[:NPY_HEADER_SIZE].tobytes())
    if not header:
        raise Error(f"the answer is {reply.headers['Content-Type']}, not arrays; is this gridmapd?")
    shape = int(header[1]), int(header[2])
    end = NPY_HEADER_SIZE + 8 * math.prod(shape)
    names = json.loads(reply.content[end:].tobytes())["layers"]
    return dict(zip(names, reply.content[NPY_HEADER_SIZE:end].view("<f8").reshape(shape), strict=True))


def asking_for(format: str, options: dict[str, object]) -> dict[str, object]:
    if "format" in options:
        raise TypeError("this call takes no format; encode() gives the bytes of one")
    return {**options, "format": format}
