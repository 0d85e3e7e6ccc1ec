"""Grids as ROS messages."""

import array
from collections.abc import Sequence
from typing import Any

import numpy as np
from grid_map_msgs.msg import GridMap
from nav_msgs.msg import OccupancyGrid
from numpy.typing import NDArray
from std_msgs.msg import Float32MultiArray, Header, MultiArrayDimension

from gridmapd import Grid


def occupancy_grid(grid: Grid, values: NDArray[Any], header: Header) -> OccupancyGrid:
    message = OccupancyGrid(header=header)
    info = message.info
    info.map_load_time = header.stamp
    info.resolution, info.width, info.height = grid.resolution, grid.width, grid.height
    info.origin.position.x, info.origin.position.y = grid.origin
    # rclpy takes an array.array as it is, and checks anything else number by number.
    message.data = array.array("b", values.astype(np.int8).tobytes())
    return message


def matrix(grid: Grid, layer: str) -> Float32MultiArray:
    """grid_map's rows run along -x and its columns along -y, stored by column: our order, reversed."""
    values = grid[layer].ravel()[::-1]
    if layer == "color":  # grid_map keeps 0xRRGGBB in a float's bits.
        values = np.where(np.isnan(values), values, np.nan_to_num(values).astype(np.uint32).view(np.float32))
    message = Float32MultiArray()
    message.layout.dim = [
        MultiArrayDimension(label="column_index", size=grid.height, stride=grid.width * grid.height),
        MultiArrayDimension(label="row_index", size=grid.width, stride=grid.width),
    ]
    message.data = array.array("f", values.tobytes())
    return message


def grid_map(grid: Grid, layers: Sequence[str], header: Header) -> GridMap:
    message = GridMap(header=header, layers=list(layers), data=[matrix(grid, layer) for layer in layers])
    message.basic_layers = [layer for layer in layers if layer == "elevation"]
    west, south, east, north = grid.bounds
    info = message.info
    info.resolution = grid.resolution
    info.length_x, info.length_y = grid.width * grid.resolution, grid.height * grid.resolution
    info.pose.position.x, info.pose.position.y = (west + east) / 2, (south + north) / 2
    return message
