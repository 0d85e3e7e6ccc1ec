"""What a job on a cluster may ask for, and how far around a tile its terrain must look."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

# The layers that merge exactly, and do not look across a tile's edge.
EXACT = ("count", "min", "max", "mean", "variance", "stddev", "range", "intensity", "top_intensity", "color")
# Those that look only so far.
TERRAIN = ("ground", "filled", "height", "slope", "normal_x", "normal_y", "normal_z", "roughness", "step")
GRID_OPTIONS = ("size", "center", "window", "crop", "format", "value")
# Those that act on each file, whatever the layers.
FILE_OPTIONS = (
    *("input", "fields", "stride", "endian", "decimal_mark", "time", "preset", "crs", "unit", "z_unit"),
    *("pose", "end_pose", "span", "sensor", "zmin", "zmax", "ceiling", "min_range", "max_range"),
    *("exclude", "classes", "returns"),
)
# The ground grows outwards in rounds, from what is left once objects are cut away.
GROWTH_METRES, OBJECT_WIDTHS = 64, 4


def check_layers(layers: Sequence[str]) -> None:
    if inexact := [name for name in layers if name not in EXACT + TERRAIN]:
        raise ValueError(
            f"{', '.join(inexact)} cannot be made in parts; these can: {', '.join(EXACT + TERRAIN)}"
        )


def check_options(options: Mapping[str, Any], layers: Sequence[str], known: Mapping[str, Any]) -> None:
    """`known` is the daemon's /v1/layers."""
    read = {name for layer in known["layers"] if layer["name"] in layers for name in layer["options"]}
    if ignored := [name for name in options if name not in FILE_OPTIONS and name not in read]:
        raise TypeError(
            f"{', '.join(ignored)} would have no effect on {', '.join(layers)} on a cluster; "
            f"the options for those are {', '.join([*sorted(read - {'start_radius'}), *FILE_OPTIONS])}"
        )


def reach_of(layers: Sequence[str], settings: Mapping[str, Any]) -> float:
    """In metres: how far away a point can change one of these layers."""
    if float(settings["start_radius"]) > 0:
        raise TypeError(
            "start_radius casts rays from one sensor, which tiles cannot share; give start_radius=0"
        )
    reach = float(settings["fill"]) + float(settings["radius"])
    if {"ground", "height"} & set(layers):
        reach += GROWTH_METRES + OBJECT_WIDTHS * float(settings["object_size"])
    return reach


def margin_cells(reach: float, side: float) -> int:
    """The ground is found in blocks of cells, so it also looks some way in cells, however large they are."""
    return math.ceil(reach / side) + 32
