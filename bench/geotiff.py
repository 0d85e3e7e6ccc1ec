"""Times a 2M-point LAS file to a GeoTIFF file: gridmapd's CPU backend beside PDAL's writers.gdal."""

import json
import shutil
import subprocess
import tempfile
from collections.abc import Sequence
from pathlib import Path
from urllib.parse import urlencode

import laspy
import numpy as np
import tifffile

import measure

from harness import model, workloads
from harness.gridmapd import Daemon, query_of

WEST, SOUTH, SIDE = 512_000, 5_412_000, 600
# In the order of PDAL's bands, with its names.
LAYERS = {"min": "min", "max": "max", "mean": "mean", "count": "count", "stddev": "stdev"}


def write_survey(path: Path) -> model.Floats:
    """Rolling ground under a canopy, in the order in which an aircraft's scanner sweeps it."""
    random = np.random.default_rng(1)
    x, y = random.uniform(0.01, SIDE - 0.01, (2, workloads.POINTS))
    order = np.lexsort((x, np.floor(y * 2)))
    x, y = x[order], y[order]
    z = 300 + 20 * np.sin(x / 70) * np.cos(y / 90) + random.exponential(1.5, len(x))
    header = laspy.LasHeader(point_format=1, version="1.2")
    header.scales, header.offsets = np.full(3, 0.001), np.array([WEST, SOUTH, 0])
    las = laspy.LasData(header)
    las.x, las.y, las.z = WEST + x, SOUTH + y, z
    las.write(path)
    return np.column_stack([las.x, las.y, las.z])


def pdal_pipeline(las: Path, answer: Path, resolution: float) -> bytes:
    """With the grid given, PDAL streams the file and never grows its raster."""
    cells = round(SIDE / resolution)
    writer = {
        "type": "writers.gdal",
        "filename": str(answer),
        "binmode": True,
        "output_type": ",".join(LAYERS.values()),
        "data_type": "float32",
        "resolution": resolution,
        **{"origin_x": WEST, "origin_y": SOUTH, "width": cells, "height": cells},
    }
    return json.dumps([str(las), writer]).encode()


def bands_of(path: Path) -> dict[str, model.Floats]:
    with tifffile.TiffFile(path) as file:
        series = file.series[0]
        bands = np.moveaxis(series.asarray(), series.axes.index("S"), 0)
    return dict(zip(LAYERS, bands[:, ::-1].astype(np.float64), strict=True))


def write_anew(answer: Path, command: Sequence[str | Path], stdin: bytes = b"") -> None:
    """Overwriting the last round's file would make ext4 wait for the disk."""
    answer.unlink(missing_ok=True)
    subprocess.run(command, input=stdin, check=True)


def compare(
    programs: Path, pdal: str | None, las: Path, points: model.Floats, resolution: float, rounds: int
) -> dict[str, str]:
    folder, bounds = las.parent, (WEST, SOUTH, WEST + SIDE, SOUTH + SIDE)
    ours, theirs = folder / "gridmapd.tif", folder / "pdal.tif"
    options = {"format": "geotiff", "resolution": resolution, "bounds": bounds, "layers": list(LAYERS)}
    query = urlencode(query_of(options))

    def post(daemon: Daemon) -> None:
        write_anew(
            ours,
            ["curl", "-sSf", "--noproxy", "*", "-T", las, "-o", ours, f"{daemon.url}/v1/rasterize?{query}"],
        )

    def start_post_and_stop() -> None:
        with measure.running_daemon(programs, "cpu") as daemon:
            post(daemon)

    running: Daemon
    contenders = {"running": lambda: post(running), "cold": start_post_and_stop}
    if pdal:
        contenders["pdal"] = lambda: write_anew(
            theirs, [pdal, "pipeline", "--stdin"], pdal_pipeline(las, theirs, resolution)
        )
    with measure.running_daemon(programs, "cpu") as running:
        measure.in_turns(contenders, 1)
        times = measure.in_turns(contenders, rounds)

    want = model.rasterize(points, resolution=resolution, bounds=bounds, layers=list(LAYERS))
    for name, band in bands_of(ours).items():
        model.assert_layer(name, band, want.layers[name], rounding=2e-5)
    same = np.mean(bands_of(theirs)["count"] == want.layers["count"]) if pdal else None
    return {
        "cells": f"{want.x.length}x{want.y.length}",
        "gridmapd": measure.milliseconds(times["running"]),
        "PDAL": measure.milliseconds(times.get("pdal")),
        "PDAL / gridmapd": measure.ratio(times.get("pdal"), times["running"]),
        "with start and stop": measure.milliseconds(times["cold"]),
        "PDAL / that": measure.ratio(times.get("pdal"), times["cold"]),
        "same counts": "-" if same is None else f"{same:.2%}",
    }


def main() -> None:
    parser = measure.argument_parser(__doc__)
    parser.add_argument("--pdal", default="pdal", help="the pdal program")
    parser.add_argument("--rounds", type=int, default=7)
    arguments = parser.parse_args()
    programs, pdal = arguments.programs, shutil.which(arguments.pdal)
    print(f"Host: {measure.processor()}.")
    if pdal:
        print(subprocess.check_output([pdal, "--version"], text=True).strip("-\n"))
    else:
        print("SKIPPED PDAL: micromamba create -p DIR -c conda-forge pdal, then give --pdal DIR/bin/pdal")
    with tempfile.TemporaryDirectory() as folder:
        las = Path(folder) / "survey.las"
        points = write_survey(las)
        rows = [compare(programs, pdal, las, points, resolution, arguments.rounds) for resolution in (1, 0.5)]
    measure.print_table("2M points from a LAS file to a GeoTIFF file of five bands (median ms)", rows)


if __name__ == "__main__":
    main()
