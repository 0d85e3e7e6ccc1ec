"""CSV, Accept, compression, and what holds for every format."""

import csv
import gzip
import http.client
import io
from contextlib import closing
from decimal import Decimal

import numpy as np
import pytest

from harness import model
from harness.checks import assert_same
from harness.workloads import scatter


def test_csv_to_the_letter(daemon):
    points = [[0.2, 0.1, 1], [0.3, 0.4, 2], [-0.5, 1.5, -7.25]]
    response = daemon.post(points, "resolution=1&bounds=-1,0,1,2&layers=count,mean,intensity&format=csv")
    assert response.headers["Content-Type"] == "text/csv"
    assert response.text == "x,y,count,mean,intensity\n0.5,0.5,2,1.5,\n-0.5,1.5,1,-7.25,\n"


def test_csv_with_no_cells_is_its_header(daemon):
    assert daemon.answer([], format="csv", layers="max") == b"x,y,max\n"


@pytest.mark.parametrize("options", [{"bounds": (-4.03, -3.017, 4, 4.5)}, {"window": (-1, 0, 3, 9)}], ids=str)
def test_csv_against_the_model(daemon, options):
    cloud, options = scatter(20_000), {"layers": model.ALL_LAYERS, **options}
    body = daemon.answer(cloud, fields="xyzi", format="csv", decimals=6, **options)
    table, want = (
        np.genfromtxt(io.BytesIO(body), delimiter=",", names=True),
        model.rasterize(cloud, **options),
    )
    rows, cols = np.nonzero(want.layers["count"])
    assert table.dtype.names == ("x", "y", *model.ALL_LAYERS)
    np.testing.assert_allclose(table["x"], want.x.origin + (cols + 0.5) * 0.1, rtol=0, atol=1e-12)
    np.testing.assert_allclose(table["y"], want.y.origin + (rows + 0.5) * 0.1, rtol=0, atol=1e-12)
    for name, layer in want.layers.items():
        model.assert_layer(name, table[name], layer[rows, cols], model.rounding_of(name, 6))


def test_csv_centres_of_survey_cells_are_exact_whatever_the_decimals(daemon):
    centres = [
        (Decimal("512345.005") + i / Decimal(100), Decimal("9412345.005") + i / Decimal(100))
        for i in range(99)
    ]
    points = [[float(x), float(y), 1] for x, y in centres]
    text = daemon.post(points, "resolution=0.01&bounds=auto&format=csv&decimals=0").text
    assert [(Decimal(row["x"]), Decimal(row["y"])) for row in csv.DictReader(io.StringIO(text))] == centres


@pytest.mark.parametrize(
    ("accept", "chosen"),
    [
        ("*/*", "json"),
        ("image/png", "png"),
        ("IMAGE/TIFF", "geotiff"),
        ("image/tiff; application=geotiff", "geotiff"),
        ("text/csv", "csv"),
        ("text/plain", "text"),
        ("application/x-npy", "npy"),
        ("image/*", "png"),
        ("*/*, text/csv", "csv"),
        ("text/plain, application/json, */*", "json"),
        ("application/json;q=0.5, text/csv ; Q=0.8", "csv"),
        ("image/*, image/png;q=0", "geotiff"),
        ("text/html,application/xml;q=0.9,image/apng,*/*;q=0.8", "json"),
        ("application/pdf", "json"),
        (";;,,q=,/*," + "x" * 500, "json"),
    ],
    ids=lambda value: value[:40],
)
def test_accept(daemon, accept, chosen):
    response, named = (
        daemon.post([[0, 0, 1]], "size=2x2", headers={"Accept": accept}),
        daemon.post([[0, 0, 1]], "size=2x2", format=chosen),
    )
    assert response.status_code == 200
    assert (response.content, response.headers["Content-Type"]) == (
        named.content,
        named.headers["Content-Type"],
    )
    assert "Accept" in response.headers["Vary"].split(", ")


def test_format_beats_accept(daemon):
    assert daemon.answer([], format="csv", headers={"Accept": "image/png"}).startswith(b"x,y,")


def as_sent(daemon, body, query, accept_encoding):
    """The coding and the bytes on the wire."""
    with closing(http.client.HTTPConnection(*daemon.address)) as client:
        client.request("POST", f"/v1/rasterize?{query}", body, {"Accept-Encoding": accept_encoding})
        response = client.getresponse()
        assert response.status == 200
        return response.headers["Content-Encoding"], response.read()


@pytest.mark.parametrize(
    ("asked", "coding"),
    [
        ("gzip", "gzip"),
        ("ZSTD", "zstd"),
        ("deflate, gzip, br, zstd", "zstd"),
        ("zstd;q=0.5, gzip", "gzip"),
        ("*, zstd;q=0", "gzip"),
        ("gzip, deflate, identity;q=0", "gzip"),
        ("gzip, deflate", None),
        ("gzip, deflate, br, zstd", None),
        ("gzip;q=0", None),
        ("gzip;q=0.5, identity", None),
        ("br", None),
        ("", None),
    ],
)
def test_compression_for_a_client_on_this_machine(daemon, asked, coding):
    cloud, query = scatter(5000).tobytes(), "fields=xyzi&size=300x300"
    plain = as_sent(daemon, cloud, query, "identity")[1]
    used, body = as_sent(daemon, cloud, query, asked)
    assert used == coding
    if coding:
        assert len(body) < len(plain) / 4
        body = (gzip if coding == "gzip" else pytest.importorskip("zstandard")).decompress(body)
    assert_same(body, plain)


@pytest.mark.parametrize(
    "query", ["size=2x2", "format=png", "format=npy&dtype=float64&layers=max&size=40x40"]
)
def test_no_compression_where_it_does_not_pay(daemon, query):
    random = np.random.default_rng(1)
    cloud = random.uniform(-2, 2, (20_000, 3))
    cloud[:, 2] = -(2.0 ** random.uniform(-1000, 19, len(cloud)))
    assert as_sent(daemon, cloud.tobytes(), f"fields=x:f64,y:f64,z:f64&{query}", "gzip")[0] is None


@pytest.mark.parametrize(
    "query",
    ["format=csv", "format=geotiff&crs=EPSG:32633", "format=png&shade=true", "format=text", "format=json"],
)
def test_the_same_bytes_in_any_order_on_any_backend(daemon, cpu_daemon, query):
    cloud, query = scatter(100_000, -20, 20), f"fields=xyzi&size=431x397&{query}"
    for coding in ("identity", "gzip", "zstd"):
        want = as_sent(cpu_daemon, cloud.tobytes(), query, coding)[1]
        assert_same(as_sent(daemon, cloud[::-1].tobytes(), query, coding)[1], want)


@pytest.mark.parametrize(
    ("query", "mention"),
    [
        ("format=png&layers=min,max", "layers=min"),
        ("format=text&layers=color", "format=png"),
        ("colormap=virdis", "viridis"),
        ("range=3", "LOW,HIGH"),
        ("range=3,3", "LOW below HIGH"),
        ("range=-1e308,1e308", "finite"),
        ("shade=color", "max"),
        ("shade=maybe", "true"),
        ("columns=5", "20"),
        ("crs=32633", "EPSG:32633"),
        ("crs=EPSG:70000", "32766"),
        ("crs=", "EPSG:N"),
    ],
)
def test_bad_output_options(daemon, query, mention):
    assert mention in daemon.refusal([], query)
