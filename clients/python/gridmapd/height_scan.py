"""The heights around a legged robot, as a walking policy was trained to read them."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from gridmapd.frames import Floats, matrix_of
from gridmapd.points import array_of

SPACING, ALONG, ACROSS = 0.1, 17, 11
CLIP = 1.0


class HeightScan(NamedTuple):
    values: NDArray[np.float32]  # The policy's 187 inputs, never NaN.
    known: NDArray[np.bool_]  # Where the map had a surface. The other values are guesses.


@dataclass(frozen=True)
class Style:
    offsets: Floats  # (187, 2): ahead and to the left, in the policy's order.
    scale: float
    yaw_of: Callable[[Floats], float]  # From a rotation. The two differ once the base both rolls and pitches.


def offsets(x_first: bool) -> Floats:
    axes = [SPACING * (np.arange(count) - count // 2) for count in (ALONG, ACROSS)]
    return np.stack(np.meshgrid(*axes, indexing="xy" if x_first else "ij"), axis=-1).reshape(-1, 2)


def heading(turn: Floats) -> float:
    """Where the base's x axis points."""
    return math.atan2(turn[1, 0], turn[0, 0])


def twist(turn: Floats) -> float:
    """The turn of the quaternion with its x and y dropped."""
    return math.atan2(turn[1, 0] - turn[0, 1], turn[0, 0] + turn[1, 1])


STYLES = {
    "isaac_lab": Style(offsets(x_first=True), 1.0, heading),
    "legged_gym": Style(offsets(x_first=False), 5.0, twist),
}


def base_of(pose: ArrayLike, style: Style) -> tuple[Floats, float]:
    """Its position and its yaw."""
    numbers = array_of(pose).astype(np.float64).ravel()
    if numbers.size not in (4, 7, 12, 16) or not np.isfinite(numbers).all():
        raise ValueError("pose is finite x, y, z, yaw; or x, y, z, qx, qy, qz, qw; or a 3x4 or 4x4 matrix")
    if numbers.size == 4:
        return numbers[:3], float(numbers[3])
    if numbers.size == 7 and not numbers[3:].any():
        raise ValueError("the pose's quaternion is all zeros; no turn is 0, 0, 0, 1")
    matrix = matrix_of(numbers) if numbers.size == 7 else numbers.reshape(-1, 4)
    return matrix[:3, 3], style.yaw_of(matrix)


def corners_of(at: Floats) -> Floats:
    """The three vertices of legged_gym's height field that stand for each position."""
    # The margins keep a vertex that is on a cell's edge in the cell that starts there.
    return np.asarray(
        (np.floor(at / SPACING + 1e-9) + np.array([[[0, 0]], [[1, 0]], [[0, 1]]]) + 1e-6) * SPACING
    )


def guessed(ground: Floats, bound: Floats, at: Floats, level: float) -> Floats:
    """An unknown place is as high as the nearest known one, but no higher than a ray that passed over it."""
    known = ~np.isnan(ground)
    guess = np.full_like(ground, level)
    if known.any():
        apart = np.square(at[~known, None] - at[known]).sum(axis=-1)
        # Of those that are equally near, the lowest, whatever their order.
        is_nearest = apart <= apart.min(axis=1, keepdims=True) + 1e-9
        guess[~known] = np.where(is_nearest, ground[known], np.inf).min(axis=1)
    return np.where(known, ground, np.fmin(guess, bound))


def scan_heights(
    sample: Callable[[Floats], tuple[Floats, Floats]],
    pose: ArrayLike,
    style: str,
    offset: float,
    unknown: float | None,
    lowest_of_three: bool,
) -> HeightScan:
    """`sample` gives the surface and its upper bound at positions."""
    if style not in STYLES:
        raise ValueError(f"style is {' or '.join(STYLES)}, not {style!r}")
    if not math.isfinite(offset) or not math.isfinite(unknown or 0):
        raise ValueError("offset and unknown must be finite")
    chosen = STYLES[style]
    base, yaw = base_of(pose, chosen)
    cos, sin = math.cos(yaw), math.sin(yaw)
    at = base[:2] + chosen.offsets @ np.array([[cos, sin], [-sin, cos]])
    surfaces, bounds = sample(corners_of(at) if lowest_of_three else at[None])
    ground, level = surfaces.min(axis=0), base[2] - offset
    known = ~np.isnan(ground)
    if not known.all():
        ground = guessed(ground, np.fmin.reduce(np.where(np.isnan(surfaces), bounds, surfaces)), at, level)
    values = level - ground if unknown is None else np.where(known, level - ground, unknown)
    return HeightScan((chosen.scale * np.clip(values, -CLIP, CLIP)).astype(np.float32), known)
