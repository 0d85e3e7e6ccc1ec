"""Bad input gets a 4xx that names the cause, and the daemon serves the next request."""

import re

import pytest

from harness.checks import assert_serves
from harness.gridmapd import detail_of
from harness.workloads import scatter

# A query, and what the answer must mention.
BAD_OPTIONS = [
    ("resolution=0", "resolution"),
    ("resolution=-1", "resolution"),
    ("resolution=nan", "resolution"),
    ("resolution=1e999", "resolution"),
    ("resolution=0.1m", "resolution"),
    ("resolution=", "resolution"),
    ("resolutoin=1", "resolution"),
    ("bounds=0,0,1", "XMIN,YMIN,XMAX,YMAX"),
    ("bounds=0,0,1,1,1", "bounds"),
    ("bounds=2,0,1,1", "bounds"),
    ("bounds=0,0,0,1", "bounds"),
    ("bounds=0,0,1,1&size=2x2", "size"),
    ("size=0x5", "size"),
    ("size=-5x5", "size"),
    ("size=2.5x5", "size"),
    ("center=1", "X,Y"),
    ("center=1e300,0", "float64"),
    ("pose=1,2,3,4", "pose"),
    ("pose=0,0,0,0,0,0,0", "pose"),
    ("pose=1,0,0,0,0,1,0,0,0,0,1,0,5,6,7,1", "pose"),
    ("sensor=1,2", "X,Y,Z"),
    ("zmin=2&zmax=1", "zmin"),
    ("min_range=5&max_range=1", "min_range"),
    ("max_range=-1", "max_range"),
    ("exclude=0,0,0,1,1", "exclude"),
    ("exclude=1,1,1,0,0,0", "exclude"),
    ("preset=nowhere", "nowhere"),
    ("layers=count,varience", "variance"),
    ("layers=", "layers"),
    ("format=jsno", "json"),
    ("decimals=10", "decimals"),
    ("dtype=int8", "float32"),
    ("window=100,100,101,101", "window"),
    ("window=1,1,0,0", "window"),
    ("input=lass", "las"),
    ("endian=middle", "big"),
    ("fields=x:f33,y:f32,z:f32", "f33"),
]


@pytest.mark.parametrize(("query", "mention"), BAD_OPTIONS)
def test_bad_options(daemon, query, mention):
    assert mention in daemon.refusal([[1, 2, 3]], query)
    assert_serves(daemon)


@pytest.mark.parametrize(
    ("body", "query", "mention"),
    [
        (scatter(10).tobytes()[:-3], "fields=xyzi", "16"),
        (scatter(10), "", "fields"),
        (scatter(10), "input=raw", "fields"),
        (scatter(10), "fields=x:f32,y:f32", "z"),
        (scatter(10), "fields=x:f32@0,y:f32@4,z:f32@14&stride=16", "stride"),
        (scatter(10), "fields=xyzi&stride=0", "stride"),
        ("[[1,2,3],[4,5", "", "json"),
        ("[[1,2,3]] junk", "", "json"),
        ("[[1,2,3],[4,5]]", "", "json"),
        ('[[1,2,"high"]]', "", "json"),
        ('[{"x":1,"y":2}]', "", "z"),
        ('{"x":[1,2],"y":[1,2],"z":[1]}', "", "z"),
        ("[" * 100_000, "input=json", "json"),
    ],
    ids=lambda value: value[:40] if isinstance(value, str) else "binary",
)
def test_bad_bodies(daemon, body, query, mention):
    assert re.search(rf"\b{mention}\b", daemon.refusal(body, query).lower())
    assert_serves(daemon)


@pytest.mark.parametrize(
    "query", ["size=100000x100000", "size=4294967297x1", "bounds=0,0,1e6,1e6", "bounds=auto&resolution=0.001"]
)
def test_a_grid_past_the_limit(daemon, query):
    assert "max_cells" in daemon.refusal([[0, 0, 0], [900, 900, 0]], query, status=413)
    assert_serves(daemon)


@pytest.mark.parametrize(("sent", "shown"), [("%22%5C%3Cb%3E%25s%25n", '"\\<b>%s%n'), ("h%C3%B6he", "höhe")])
def test_text_that_a_user_sent_stays_text(daemon, sent, shown):
    assert shown in daemon.refusal([], f"layers={sent}")


@pytest.mark.parametrize("sent", ["%FF%FE", "%01%0A", "%C3%B6" * 600, "a" + "%C3%B6" * 600], ids=len)
def test_any_bytes_in_an_option_leave_the_problem_valid_json(daemon, sent):
    assert "layers" in daemon.refusal([], f"layers={sent}")


def test_a_request_cannot_forge_a_log_line(daemon):
    daemon.request("GET", "/nowhere%0Aforged%20line")
    assert daemon.wait_for_log("forged")
    assert "\nforged line" not in daemon.log


def test_a_plus_in_an_exponent(daemon):
    assert daemon.rasterize([], "resolution=1e+3&size=1x1")["grid"]["resolution"] == 1000


def test_an_unknown_route(daemon):
    assert "/v1/rasterize" in detail_of(daemon.request("POST", "/v1/rasterise", data=b"[]"), 404)


def test_a_wrong_method(daemon):
    response = daemon.get("/v1/rasterize")
    assert "POST" in detail_of(response, 405)
    assert "POST" in response.headers["Allow"]
