"""Errors and warnings must point the right way."""

import pytest

from harness.gridmapd import detail_of
from harness.maps import Map

FEET = "0.3048,0,0,0,0,0.3048,0,0,0,0,0.3048,0"


@pytest.mark.parametrize(
    ("query", "says"),
    [
        ("format=tif", "did you mean 'geotiff'"),
        ("format=TIFF", "did you mean 'geotiff'"),
        ("preset=car&preset=kitti", "keep one"),
        ("layers=min&layers=max", "commas"),
        ("clear_rays=true", "for maps"),
        ("follow=true", "for maps"),
        ("stamp=1", "for maps"),
    ],
)
def test_mistakes_in_a_query(daemon, query, says):
    assert says in daemon.refusal([], query)


def test_an_option_of_another_route_says_what_it_is_for(daemon):
    site = Map.create(daemon, size="4x4")
    assert "window=" in detail_of(site.call("GET", "/cells", bounds="auto"))
    assert "bring points" in detail_of(site.call("GET", "/cells", zmax=1))
    assert "/cells" in detail_of(site.call("PUT", layers="max"))


@pytest.mark.parametrize(("follow", "remedy"), [(False, "follow=true"), (True, "sensor")])
def test_a_map_that_is_missed_offers_what_a_map_can_do(daemon, follow, remedy):
    (warning,) = Map.create(daemon, size="4x4", follow=follow).add([[100, 50, 0]])["warnings"]
    assert remedy in warning
    assert "bounds" not in warning


def test_files_in_different_systems(daemon, clouds):
    def warnings_for(*names):
        files = [("file", (name, (clouds / name).read_bytes())) for name in names]
        answer = daemon.request("POST", "/v1/rasterize?format=summary&size=1x1", files=files).json()
        return [text for text in answer["warnings"] if "reprojected" in text]

    assert warnings_for("topography.laz", "autzen-trim.laz")
    assert warnings_for("autzen-trim.laz", "topography.laz")
    assert not warnings_for("autzen-trim.laz", "autzen-trim.laz")


def test_feet_need_no_warning(daemon, clouds):
    feet, asked = clouds / "autzen-trim.laz", {"bounds": "auto", "resolution": 10, "format": "summary"}
    answer = daemon.rasterize(feet, layers="slope", **asked)
    assert (answer["units"], answer["warnings"]) == ({"xy": 0.3048, "z": 0.3048}, [])
    assert "feet" not in " ".join(Map.create(daemon, size="4x4").add(feet.read_bytes())["warnings"])
    assert not daemon.rasterize(feet, layers="max,median", **asked)["warnings"]
    assert not daemon.rasterize(feet, layers="slope", pose=FEET, **asked)["warnings"]
    assert not daemon.rasterize(clouds / "topography.laz", layers="slope", **asked)["warnings"]
