"""The answer's shape, on clouds small enough to work out on paper."""

import io
import json
import re

import numpy as np
import pytest

from harness import model
from harness.gridmapd import document_of
from harness.workloads import scatter

POINTS = [[0.2, 0.1, 1], [0.3, 0.4, 2], [1.5, 0.5, 7], [9, 9, 9]]
GRID = "resolution=1&bounds=0,0,2,2"
ONE_CELL = "resolution=1&bounds=0,0,1,1"


def test_the_whole_document(daemon):
    document = daemon.rasterize(POINTS, GRID, layers="count,mean")
    assert document.pop("input")["format"] == "json"
    assert document == {
        "grid": {"origin": [0, 0], "resolution": 1, "width": 2, "height": 2},
        "points": {"received": 4, "binned": 3, "outside": 1, "filtered": 0, "invalid": 0},
        "stats": {
            "count": {"cells": 2, "min": 1, "max": 2, "mean": 1.5, "stddev": 0.5},
            "mean": {"cells": 2, "min": 1.5, "max": 7, "mean": 4.25, "stddev": 2.75},
        },
        "warnings": [],
        "layers": {"count": [[2, 1], [0, 0]], "mean": [[1.5, 7], [None, None]]},
    }


def test_every_layer_of_one_cell(daemon):
    points = [[0.5, 0.5, z, intensity] for z, intensity in ((1, 10), (3, 40), (3, 20), (1, 90))]
    layers = daemon.rasterize(points, ONE_CELL, layers=model.ALL_LAYERS)["layers"]
    want = [4, 1, 3, 2, 1, 1, 2, 40, 40]
    assert layers == {name: [[value]] for name, value in zip(model.ALL_LAYERS, want, strict=True)}


def test_defaults(daemon):
    document = daemon.rasterize(POINTS, format="summary")
    assert document["grid"] == {"origin": [-30, -30], "resolution": 0.1, "width": 600, "height": 600}
    assert list(document["stats"]) == ["count", "min", "max", "mean", "variance"]


def test_headers_name_the_backend_and_the_time(daemon, backend):
    headers = daemon.post(POINTS, GRID).headers
    assert headers["Content-Type"].startswith("application/json")
    assert headers["Gridmapd-Backend"] == backend
    assert re.search(r"\w+;dur=\d", headers["Server-Timing"])


def test_health(daemon, backend):
    health = document_of(daemon.get("/healthz"))
    assert (health["status"], health["backend"]) == ("ok", backend)


def test_summary_is_the_document_without_layers(daemon):
    document = daemon.rasterize(POINTS, GRID)
    del document["layers"]
    assert daemon.rasterize(POINTS, GRID, format="summary") == document


@pytest.mark.parametrize("layers", [("count",), ("max",), model.ALL_LAYERS], ids=len)
def test_sparse_lists_cells_by_row_and_column(daemon, layers):
    cloud, options = scatter(3000), {"size": "130x70", "layers": layers}
    document = daemon.rasterize(cloud, fields="xyzi", format="sparse", **options)
    want = model.rasterize(cloud, **options)
    model.assert_summary(document, want)
    rows, cols = np.nonzero(model.rasterize(cloud, size="130x70").layers["count"])
    assert "layers" not in document
    assert list(document["cells"]) == ["col", "row", *layers]
    assert (document["cells"]["col"], document["cells"]["row"]) == (cols.tolist(), rows.tolist())
    for name, layer in want.layers.items():
        model.assert_layer(name, document["cells"][name], layer[rows, cols], model.rounding_of(name, None))


def test_sparse_with_no_cells(daemon):
    cells = daemon.rasterize([[9, 9, 9]], GRID, format="sparse", layers="max")["cells"]
    assert cells == {"col": [], "row": [], "max": []}


@pytest.mark.parametrize("dtype", [None, "float32", "float64"])
def test_npy(daemon, dtype):
    cloud, options = scatter(20_000), {"size": "37x53", "layers": model.ALL_LAYERS}
    response = daemon.post(cloud, fields="xyzi", format="npy", dtype=dtype, **options)
    array = np.load(io.BytesIO(response.content))
    assert (array.shape, array.dtype) == ((9, 53, 37), np.dtype(dtype or "float32"))
    for got, (name, want) in zip(array, model.rasterize(cloud, **options).layers.items(), strict=True):
        model.assert_layer(name, got, want, 0 if dtype == "float64" else 3e-7)


@pytest.mark.parametrize("decimals", range(10))
def test_numbers_round_as_printf_does(daemon, decimals):
    random = np.random.default_rng(decimals)
    ties = (np.arange(-200, 200) + 0.5) / 10**decimals
    spread = random.uniform(-1, 1, 600) * 10.0 ** random.integers(-10, 6, 600)
    heights = np.concatenate([ties, spread, [0.0, -0.0, 0.9999999999, -99999.9999999996]])
    cloud = np.column_stack([np.arange(len(heights)), np.zeros_like(heights), heights])
    grid = {"resolution": 1, "bounds": (0, 0, len(heights), 1)}
    response = daemon.post(cloud, fields="x:f64,y:f64,z:f64", layers="max", decimals=decimals, **grid)

    def printed(height):
        text = f"{height:.{decimals}f}"
        text = text.rstrip("0").rstrip(".") if decimals else text
        return "0" if text == "-0" else text

    row = json.loads(response.text, parse_int=str, parse_float=str)["layers"]["max"][0]
    assert row == [printed(height) for height in heights]


def test_variance_has_more_decimals_by_default(daemon):
    layers = daemon.rasterize([[0, 0, 0], [0, 0, 0.02468]], ONE_CELL, layers="mean,variance")["layers"]
    assert layers == {"mean": [[0.0123]], "variance": [[0.00015228]]}


def test_an_ordinary_cloud_brings_no_warning(daemon):
    assert daemon.rasterize(scatter(5000), fields="xyzi", format="summary")["warnings"] == []


def test_warns_where_a_cloud_lies_that_misses_the_grid(daemon):
    document = daemon.rasterize([[500123, 4100456, 12], [500125, 4100458, 13]], format="summary")
    (warning,) = document["warnings"]
    assert all(part in warning for part in ("500123", "4100456", "bounds=auto")), warning


def test_warns_of_no_return_points_until_they_are_dropped(daemon):
    cloud = scatter(2000)
    cloud[::2] = 0
    (warning,) = daemon.rasterize(cloud, fields="xyzi", format="summary")["warnings"]
    assert "min_range" in warning
    assert daemon.rasterize(cloud, fields="xyzi", format="summary", min_range=0.01)["warnings"] == []


def test_warns_when_fields_look_wrong(daemon):
    doubles = np.random.default_rng(1).uniform(-5, 5, (4000, 3))
    warnings = daemon.rasterize(doubles, fields="xyz", format="summary")["warnings"]
    assert any("fields" in warning for warning in warnings), warnings


def test_intensity_of_points_that_have_none(daemon):
    document = daemon.rasterize([[0.5, 0.5, 1]], ONE_CELL, layers="count,intensity,top_intensity")
    assert document["layers"] == {"count": [[1]], "intensity": [[None]], "top_intensity": [[None]]}
    assert any("intensity" in warning for warning in document["warnings"])


@pytest.mark.parametrize("points", [[], [[None, 0, 0]]], ids=["none", "invalid"])
def test_automatic_bounds_with_no_usable_point(daemon, points):
    document = daemon.rasterize(points, bounds="auto", layers="count,max")
    assert document["layers"] == {"count": [[0]], "max": [[None]]}
    assert document["warnings"]
