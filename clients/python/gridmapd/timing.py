"""When a sweep began and ended. No message says what unit or origin its time field has, so values tell."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

UNITS = (1e-9, 1e-6, 1e-3, 1.0)
SHORTEST, USUAL, LONGEST = 0.0005, 0.1, 2.5  # Seconds that a sweep takes.
NEAR = 0.5  # Seconds from a sweep within which a stamp is taken to be of the same clock.


class NoTimes(ValueError):
    """Why a cloud cannot be deskewed."""


@dataclass(frozen=True)
class Timing:
    span: tuple[float, float]  # The field's own values; whole numbers stay whole.
    start: float  # In seconds on the stamp's clock.
    end: float
    own_clock: bool = False  # The values do not tell where in the sweep the stamp is.


def distance(moment: float, start: float, end: float) -> float:
    return max(start - moment, moment - end, 0.0)


def anchored(low: float, high: float, has_zero: bool, stamp: float) -> Timing | None:
    """Of the readings that count from the stamp or on its clock, the one that puts it nearest the sweep."""
    readings: list[tuple[float, Timing]] = []
    for unit in UNITS:
        first, last = low * unit, high * unit
        if SHORTEST <= last - first <= LONGEST:
            span = (min(low, 0), max(high, 0)) if has_zero else (low, high)
            from_stamp = Timing(span, stamp + span[0] * unit, stamp + span[1] * unit)
            readings.append((distance(0, first, last), from_stamp))
        # Near time zero, as in a simulator, any small unit would put the points at the stamp.
        if (SHORTEST if stamp < LONGEST else 0) <= last - first <= LONGEST:
            readings.append((distance(stamp, first, last), Timing((low, high), first, last)))
    near = [reading for reading in readings if reading[0] <= NEAR]
    # Of a simulator's first sweep both may hold the stamp, to within the time between two points.
    return min(near, key=lambda reading: max(reading[0], SHORTEST))[1] if near else None


def timing_of(times: NDArray[Any], stamp: float, stamp_at_end: bool = False) -> Timing:
    """`stamp_at_end` matters only for times of a clock that is not the stamp's."""
    times = times.flatten()  # Strided, unaligned values are slow to go over more than once.
    zero = times == 0  # Padding, unless the times turn out to count from the stamp.
    given = times[~zero & np.isfinite(times)]
    low, high = (given.min().item(), given.max().item()) if given.size else (0, 0)
    if low == high:
        raise NoTimes("gives every point one time")
    if times.dtype.kind == "f" and high - low < 4 * np.spacing(np.abs(given.max())):
        raise NoTimes(f"is a {times.dtype.name}, too coarse for times near {high:g}")
    if timing := anchored(low, high, bool(zero.any()), stamp):
        return timing
    lengths = [(high - low) * unit for unit in UNITS if (high - low) * unit <= LONGEST]
    if not lengths:
        raise NoTimes(f"runs from {low} to {high}, which is over {LONGEST} s in any unit")
    length = min(lengths, key=lambda each: abs(math.log(each / USUAL)))
    start = stamp - length if stamp_at_end else stamp
    return Timing((low, high), start, start + length, own_clock=True)
