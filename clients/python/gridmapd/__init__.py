"""The client of gridmapd: point clouds in, grid maps out.

>>> grid = Client().rasterize(points, resolution=0.1, layers=["max"])
>>> grid["max"]
"""

from gridmapd.client import Client
from gridmapd.crs import CoordinateSystem
from gridmapd.device_array import DeviceArray
from gridmapd.errors import CloudWarning, DaemonError, Error, Timeout, Unreachable
from gridmapd.grid import Geometry, Grid, Summary
from gridmapd.height_scan import HeightScan
from gridmapd.maps import Event, Map
from gridmapd.planning import Verdicts
from gridmapd.serving import serve

__all__ = [
    "Client",
    "CloudWarning",
    "CoordinateSystem",
    "DaemonError",
    "DeviceArray",
    "Error",
    "Event",
    "Geometry",
    "Grid",
    "HeightScan",
    "Map",
    "Summary",
    "Timeout",
    "Unreachable",
    "Verdicts",
    "serve",
]
