"""A fresh daemon's peak memory after an upload of 2M points and of 20M, in each format that streams."""

import gzip
import io
import itertools
import json
import re
import struct
from collections.abc import Callable
from pathlib import Path

import numpy as np

from measure import argument_parser, print_table, processor, running_daemon

from harness import cloud_files as files
from harness.operating import process_status

BLOCK = files.sample(100_000)
BLOCK["x"] *= 7
BLOCK["y"] *= 7
RECORDS = BLOCK.tobytes()
ROWS = files.rows(BLOCK).encode()
FIELDS = "x:f32,y:f32,z:f32,intensity:u16,r:u8,g:u8,b:u8"


def recount(empty_file: bytes, count: int) -> bytes:
    return re.sub(rb"(POINTS|WIDTH|vertex) 0", rb"\1 %d" % count, empty_file)


def npy_header(count: int) -> bytes:
    file = io.BytesIO()
    np.lib.format.write_array_header_1_0(
        file, {"descr": BLOCK.dtype.descr, "fortran_order": False, "shape": (count,)}
    )
    return file.getvalue()


def las_header(count: int) -> bytes:
    header = files.las(BLOCK[:0])
    return header[:107] + struct.pack("<I", count) + header[111:]


def message_header(count: int) -> bytes:
    header = files.pointcloud2(BLOCK[:1])[: -BLOCK.itemsize - 9]
    sizes = struct.pack("<I", count * BLOCK.itemsize) * 2
    return header.replace(struct.pack("<III", 1, 1, 7), struct.pack("<III", 1, count, 7)) + sizes


# What starts a file of so many points, and the bytes of BLOCK in it.
FORMATS: dict[str, tuple[Callable[[int], bytes], bytes]] = {
    "raw": (lambda _: b"", RECORDS),
    "raw, gzip": (lambda _: b"", gzip.compress(RECORDS)),
    "text": (lambda _: b"", ROWS),
    "JSON Lines": (lambda _: b"", "".join(f"{json.dumps(point)}\n" for point in BLOCK.tolist()).encode()),
    "PCD ascii": (lambda count: recount(files.pcd(BLOCK[:0], "ascii"), count), ROWS),
    "PCD binary": (lambda count: recount(files.pcd(BLOCK[:0]), count), RECORDS),
    "PLY ascii": (lambda count: recount(files.ply(BLOCK[:0], "ascii"), count), ROWS),
    "PLY binary": (lambda count: recount(files.ply(BLOCK[:0]), count), RECORDS),
    "LAS": (las_header, files.las(BLOCK)[227:]),
    "NPY": (npy_header, RECORDS),
    "PointCloud2": (message_header, RECORDS),
}


def peak_megabytes(programs: Path, name: str, count: int) -> float:
    header, block = FORMATS[name]
    body = itertools.chain([header(count)], itertools.repeat(block, count // len(BLOCK)))
    with running_daemon(programs, "cpu") as daemon:
        document = daemon.rasterize(body, format="summary", fields=FIELDS if "raw" in name else None)
        if document["points"]["binned"] != count:
            raise SystemExit(f"{name}: the daemon did not bin every point")
        return process_status(daemon, "VmHWM") * 1024 / 1e6


def main() -> None:
    programs = argument_parser(__doc__).parse_args().programs
    rows = [
        {"format": name}
        | {f"{m}M points": f"{peak_megabytes(programs, name, m * 10**6):.1f}" for m in (2, 20)}
        for name in FORMATS
    ]
    print_table(f"{processor()}; peak resident MB", rows)


if __name__ == "__main__":
    main()
