"""A lidar and a labelled depth camera feed one map. Water and a zone block cells, and paths are checked.

Start gridmapd, and run: python clients/park.py [URL]
"""

import sys

import numpy as np
from numpy.typing import NDArray

import gridmapd

GRASS, WATER = 3, 9
HEIGHT = 0.6  # Of both sensors, over level ground.
INTRINSICS = FX, FY, CX, CY = 160, 160, 160, 120
# Level, and looking along +x. An optical frame has x right, y down and z forward.
CAMERA_POSE = (0, 0, HEIGHT, -0.5, 0.5, -0.5, 0.5)
FOOTPRINT = [(0.4, 0.25), (-0.3, 0.25), (-0.3, -0.25), (0.4, -0.25)]
GOALS = {
    "past the pond": (4, 2),
    "into the pond": (3, 0),
    "into the flower bed": (-3, 0),
    "far away": (0, 30),
}


def lidar_sweep() -> NDArray[np.float64]:
    turn, dip = np.meshgrid(np.radians(np.arange(0, 360, 0.3)), np.radians(np.arange(4, 25, 0.5)))
    away = HEIGHT / np.tan(dip)
    return np.stack([away * np.cos(turn), away * np.sin(turn), 0 * away - HEIGHT], -1).reshape(-1, 3)


def camera_frame() -> dict[str, NDArray[np.uint16]]:
    """Millimetres, with 0 past 6 m, and the class that a network gave each pixel."""
    col, row = np.meshgrid(np.arange(320), np.arange(240))
    ahead = HEIGHT * FY / np.maximum(row - CY, 1)
    left = (CX - col) * ahead / FX
    label = np.where(np.hypot(ahead - 2.5, left) < 0.5, WATER, GRASS)
    return {"depth": np.where(ahead < 6, 1000 * ahead, 0).astype(np.uint16), "label": label.astype(np.uint16)}


def main() -> None:
    with gridmapd.Client(*sys.argv[1:2]) as client:
        park = client.map("park_example", preset="wheeled", channels="label:vote", block=f"label == {WATER}")
        park.add(lidar_sweep(), pose=(0, 0, HEIGHT, 0, 0, 0, 1))
        park.add(camera_frame(), intrinsics=INTRINSICS, pose=CAMERA_POSE)
        park.put_zone("flowers", [(-2.5, -1), (-2, -1), (-2, 1), (-2.5, 1)])

        steps = np.linspace(0, 1, 11)
        paths = [[(x * step, y * step, np.arctan2(y, x)) for step in steps] for x, y in GOALS.values()]
        result = park.check(FOOTPRINT, paths)
        for name, verdict, at in zip(GOALS, result.verdict, result.at, strict=True):
            print(f"{name}: {verdict}" + (f" after pose {at}" if at >= 0 else ""))
        park.delete()


if __name__ == "__main__":
    main()
