"""A time field of dates or durations, as the numbers that the daemon deskews by."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gridmapd.points import Points


def nanoseconds_of(times: Any) -> NDArray[Any]:
    """One unit for all, so that a span need not have its field's. A missing time is NaN."""
    missing = np.ma.getmaskarray(times) | np.isnat(np.ma.getdata(times))
    counts = np.ma.getdata(times).astype(f"{times.dtype.kind}8[ns]").astype(np.int64)
    return np.asarray(np.where(missing, np.nan, counts) if missing.any() else counts)


def number_of(time: Any) -> Any:
    time = time.to_numpy() if hasattr(time, "to_numpy") else time  # pandas
    if hasattr(time, "total_seconds"):
        time = np.timedelta64(time)
    elif hasattr(time, "isoformat"):
        time = np.datetime64(time)
    return nanoseconds_of(np.asarray(time)) if isinstance(time, np.datetime64 | np.timedelta64) else time


def numeric_table(table: Any) -> Any:
    dated = [name for name, dtype in table.dtypes.items() if dtype.kind in "Mm"]
    table = table.copy(deep=False)
    for name in dated:
        table[name] = nanoseconds_of(table[name].to_numpy(f"{table[name].dtype.kind}8[ns]"))
    return table


def numeric_records(records: Any) -> Any:
    names = records.dtype.names
    dated = {name: nanoseconds_of(records[name]) for name in names if records.dtype[name].kind in "Mm"}
    if not dated:
        return records  # Not copied, as it may lie in shared memory.
    layout = [(name, dated[name].dtype if name in dated else records.dtype[name]) for name in names]
    numeric = np.ma.empty(records.shape, layout)
    for name in names:
        numeric[name] = dated.get(name, records[name])
    return numeric


def with_numeric_times(points: Any, options: Mapping[str, Any]) -> tuple[Points, Mapping[str, object]]:
    if hasattr(points, "to_records"):  # pandas
        points = numeric_table(points)
    elif isinstance(points, np.ndarray) and points.dtype.names:
        points = numeric_records(points)
    span = options.get("span")
    if isinstance(span, list | tuple | np.ndarray):
        options = {**options, "span": [number_of(time) for time in span]}
    return points, options
