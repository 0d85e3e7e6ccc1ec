"""Headerless binary and JSON: every way to lay out the same points."""

import json

import numpy as np
import pytest

from harness import model
from harness.workloads import scatter

NAMES = ("x", "y", "z", "intensity")
TYPES = ("i8", "u8", "i16", "u16", "i32", "u32", "f32", "f64")
OPTIONS = {"resolution": 8, "bounds": (-128, -128, 128, 128), "layers": ("count", "min", "mean", "intensity")}


def numpy_type(name, endian):
    return np.dtype(f"{'>' if endian == 'big' else '<'}{name[0]}{int(name[1:]) // 8}")


def check_layout(daemon, types, offsets, stride, endian, random):
    """Random values of each type, with random bytes in the gaps."""
    formats = [numpy_type(name, endian) for name in types]
    layout = np.dtype({"names": NAMES, "formats": formats, "offsets": offsets, "itemsize": stride})
    body = bytearray(random.bytes(5000 * stride))
    records = np.frombuffer(body, layout)
    for name, kind in zip(NAMES, formats, strict=True):
        reach = 127 if name in "xy" else 100_000
        limits = np.finfo(kind) if kind.kind == "f" else np.iinfo(kind)
        records[name] = random.uniform(max(limits.min, -reach), min(limits.max, reach), len(records))
    fields = [f"{name}:{kind}@{offset}" for name, kind, offset in zip(NAMES, types, offsets, strict=True)]
    document = daemon.rasterize(bytes(body), fields=fields, stride=stride, endian=endian, **OPTIONS)
    cloud = np.column_stack([records[name].astype(float) for name in NAMES])
    model.assert_document(document, model.rasterize(cloud, **OPTIONS))


@pytest.mark.parametrize("endian", [None, "big"])
@pytest.mark.parametrize("kind", TYPES)
def test_every_field_type(daemon, kind, endian):
    size = numpy_type(kind, endian).itemsize
    check_layout(
        daemon, [kind] * 4, [0, size, 2 * size, 3 * size], 4 * size, endian, np.random.default_rng(1)
    )


@pytest.mark.parametrize("seed", range(16))
def test_mixed_types_at_any_offset(daemon, seed):
    random = np.random.default_rng(seed)
    types, offsets, end = random.choice(TYPES, 4).tolist(), [0] * 4, 0
    for field in random.permutation(4):
        offsets[field] = end + int(random.integers(0, 6))
        end = offsets[field] + numpy_type(types[field], None).itemsize
    check_layout(
        daemon, types, offsets, end + int(random.integers(0, 40)), ["little", "big"][seed % 2], random
    )


def test_unsigned_values_past_the_signed_range(daemon):
    cloud = np.array([[4_000_000_000, 3_000_000_000, 7]], "<u4")
    document = daemon.rasterize(cloud, "fields=x:u32,y:u32,z:u32&resolution=1&bounds=auto")
    assert document["grid"]["origin"] == [4_000_000_000, 3_000_000_000]


@pytest.mark.parametrize(
    ("query", "columns"),
    [
        ("fields=xyz", [0, 1, 2]),
        ("fields=xyzi", [0, 1, 2, 3]),
        ("fields=xyzi&input=raw", [0, 1, 2, 3]),
        ("fields=xyzir", [0, 1, 2, 3, 0]),
        ("fields=xyz&stride=16", [0, 1, 2, 1]),
        ("fields=z:f32,ring:f32,intensity:f32,x:f32,y:f32", [2, 0, 3, 0, 1]),
    ],
)
def test_short_forms(daemon, query, columns):
    cloud = scatter(3000, -100, 100)
    document = daemon.rasterize(cloud[:, columns], query, **OPTIONS)
    assert document["input"]["format"] == "raw"
    model.assert_document(document, model.rasterize(cloud if 3 in columns else cloud[:, :3], **OPTIONS))


def test_records_that_straddle_every_buffer(daemon):
    cloud = scatter(700_001, -100, 100)
    records = np.zeros((len(cloud), 19), np.uint8)
    records[:, 1:17] = cloud.view(np.uint8)
    document = daemon.rasterize(
        records, "fields=x:f32@1,y:f32@5,z:f32@9,intensity:f32@13&stride=19", **OPTIONS
    )
    model.assert_document(document, model.rasterize(cloud, **OPTIONS))


JSON_FORMS = {
    "rows": lambda rows: rows,
    "objects": lambda rows: [dict(zip(NAMES, row, strict=True)) for row in rows],
    "reordered": lambda rows: [{"intensity": i, "z": z, "id": "a]", "y": y, "x": x} for x, y, z, i in rows],
    "columns": lambda rows: dict(zip(NAMES, zip(*rows, strict=True), strict=True)),
}


@pytest.mark.parametrize("wrapped", [False, True], ids=["bare", "under points"])
@pytest.mark.parametrize("form", JSON_FORMS)
def test_json_forms(daemon, form, wrapped):
    cloud = np.random.default_rng(5).uniform(-130, 130, (4000, 4))
    points = JSON_FORMS[form](cloud.tolist())
    body = json.dumps({"frame": "map", "points": points}, indent=1) if wrapped else json.dumps(points)
    model.assert_document(daemon.rasterize(body, **OPTIONS), model.rasterize(cloud, **OPTIONS))


@pytest.mark.parametrize("kind", ["application/json", "application/x-www-form-urlencoded", "text/plain"])
def test_the_content_type_does_not_matter(daemon, kind):
    document = daemon.rasterize("[[1,2,3]]", format="summary", headers={"Content-Type": kind})
    assert document["stats"]["max"]["max"] == 3
