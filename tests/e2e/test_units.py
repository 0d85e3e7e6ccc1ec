"""Points in feet give the terrain that they give in metres."""

import io
import tarfile

import numpy as np
import pytest
import yaml

laspy = pytest.importorskip("laspy")

from harness import terrain  # noqa: E402
from harness.georeferenced import FOOT, KEYS, US_FOOT, WKT, key_record, las_with, wkt_of  # noqa: E402
from harness.maps import Map  # noqa: E402

SLOPE = np.degrees(np.arctan(0.1))
SCALED = f"{FOOT},0,0,0,0,{FOOT},0,0,0,0,{FOOT},0"
HEIGHTS = ["filled", "ground", "height", "roughness", "step", "floor", "max", "median"]
OTHERS = ["slope", "normal_x", "traversability", "occupancy", "cost", "seen"]
UNITS = {"m": 1, "ft": FOOT, "us-ft": US_FOOT}


def ramp(across, up):
    """One in ten, with a point in the middle of each cell of 1."""
    x, y = np.mgrid[0.5:8, 0.5:8].reshape(2, -1)
    return np.column_stack([x, y, x * across * 0.1 / up])


def slope_of(answer):
    return answer["stats"]["slope"]["min"], answer["stats"]["slope"]["max"]


def yard():
    """In metres: a tilted floor with a gap, a house, a kerb, and a bar that a robot does not fit under."""
    square = terrain.Square(12, 0.25)
    floor = 40.013 + 0.047 * square.x + np.where(square.y > 8, 0.33, 0)
    surface = np.where(square.box(-9, -9, -4, -5), 46.1, np.where(square.box(3, 3, 4.4, 4.4), np.nan, floor))
    return square.points(surface, np.where(square.box(5, -6, 6, -2), floor + 0.7, np.nan))


@pytest.mark.parametrize(("unit", "z_unit"), [("ft", None), ("us-ft", "m"), ("m", "us-ft")])
@pytest.mark.parametrize("on_a_map", [False, True])
def test_terrain_is_that_in_metres(daemon, unit, z_unit, on_a_map):
    names = [name for name in [*HEIGHTS, *OTHERS, "distance"] if not (on_a_map and name == "median")]

    def layers(across, up, **options):
        points = yard() / [across, across, up]
        options |= {"fill": 2, "resolution": 0.25 / across, "size": "96x96"}
        if not on_a_map:
            return terrain.layers(daemon, points, ",".join(names), **options)
        site = Map.create(daemon, **options)
        site.add(points.tolist())
        return site.layers(",".join(names))

    across, up = UNITS[unit], UNITS[z_unit or unit]
    for name, got, want in zip(
        names, layers(across, up, unit=unit, z_unit=z_unit), layers(1, 1), strict=True
    ):
        scale = across if name == "distance" else up if name in HEIGHTS else 1
        assert np.nanmax(want) > np.nanmin(want), name
        np.testing.assert_allclose(got * scale, want, atol=1e-3, err_msg=name)


def test_what_a_cell_in_feet_did_not_record_is_not_free(daemon):
    square = terrain.Square(3, 0.25)
    level, bar = np.zeros_like(square.x), square.box(-1, -1, 1, 1)
    points = square.points(level, np.where(bar, 1.5, np.nan), np.where(bar, 3, np.nan)) / FOOT
    grid = {"resolution": 0.25 / FOOT, "size": "24x24", "unit": "ft"}
    assert (terrain.layers(daemon, points, "occupancy", robot_height=2, **grid)[0][bar] == 100).all()
    assert (terrain.layers(daemon, points, "occupancy", robot_height=1, **grid)[0][bar] == 0).all()


def test_noise_in_feet_is_no_terrain(daemon):
    points = np.array([(0.5, 0.5, 1, 2), (1.5, 0.5, -70, 7), (1.5, 0.5, 90, 18)], "f4,f4,f4,u1")
    asked = {"fields": "x:f32,y:f32,z:f32,classification:u8", "bounds": "auto", "layers": "filled,ground"}
    answer = daemon.rasterize(points, unit="ft", resolution=1, **asked)
    assert answer["layers"] == {"filled": [[1, None]], "ground": [[1, None]]}


FILES = {
    "a code alone": ({KEYS: key_record((3072, 2263))}, US_FOOT, US_FOOT),
    "a vertical code": ({KEYS: key_record((3072, 26917), (4096, 8228))}, 1, FOOT),
    "a unit of heights": ({KEYS: key_record((3072, 26917), (4099, 9003))}, 1, US_FOOT),
    "units alone": ({KEYS: key_record((3076, 9002), (4099, 9001))}, FOOT, 1),
    "Clarke's foot": ({KEYS: key_record((3072, 2314))}, 0.3047972654, 0.3047972654),
    "WKT": ({WKT: wkt_of("EPSG:2263+5703")}, US_FOOT, 1),
    "stale keys": ({WKT: wkt_of("EPSG:26917"), KEYS: key_record((3072, 2263), (3076, 9003))}, 1, 1),
    "a stated unit": (
        {
            WKT: wkt_of("EPSG:26917+5703").replace(
                b'"metre",1,AUTHORITY["EPSG","9001"]],AXIS["G', b'"ft",0.3048],AXIS["G'
            )
        },
        1,
        FOOT,
    ),
    "a site's own grid": ({WKT: b'LOCAL_CS["Site",LOCAL_DATUM["Peg",0],UNIT["foot",0.3048]]'}, FOOT, FOOT),
    "a sketch": ({WKT: b'PROJCRS["Site",LENGTHUNIT[\n  "foot",\n  0.3048]]'}, FOOT, FOOT),
}


@pytest.mark.parametrize(("records", "across", "up"), FILES.values(), ids=FILES)
@pytest.mark.parametrize("late", [False, True])
def test_the_file_gives_the_units(daemon, records, across, up, late):
    body, asked = las_with(records, ramp(across, up), late=late), {"bounds": "auto", "layers": "slope"}
    answer = daemon.rasterize(body, resolution=1, **asked)
    assert slope_of(answer) == pytest.approx((SLOPE, SLOPE), abs=0.02)
    assert answer.get("units", {"xy": 1, "z": 1}) == pytest.approx({"xy": across, "z": up}, rel=1e-9)
    assert answer["warnings"] == []
    scaled = daemon.rasterize(body, resolution=FOOT, pose=SCALED, **asked)
    assert slope_of(scaled) == pytest.approx((SLOPE, SLOPE), abs=0.02)
    assert across != up or "units" not in scaled


def test_options_beat_the_file_and_the_map(daemon):
    body, asked = las_with(FILES["a vertical code"][0], ramp(1, 1)), {"resolution": 1, "layers": "slope"}
    right, wrong = (
        pytest.approx((angle, angle), abs=0.02) for angle in (SLOPE, np.degrees(np.arctan(0.1 * FOOT)))
    )
    assert slope_of(daemon.rasterize(body, z_unit="m", **asked)) == right
    assert slope_of(daemon.rasterize(body, crs="EPSG:26917+5703", **asked)) == right
    assert slope_of(daemon.rasterize(body, crs="none", **asked)) == wrong
    site = Map.create(daemon, resolution=1, size="20x20")
    site.add(body)
    assert slope_of(site.get("/cells", layers="slope")) == wrong
    assert slope_of(site.get("/cells", layers="slope", z_unit="m")) == right
    assert site.get("/sample", layers="slope", at=(4, 4), z_unit="m")["layers"]["slope"] == pytest.approx(
        [SLOPE], abs=0.02
    )


def test_statistics_keep_their_bytes(daemon):
    asked = {"format": "npy", "dtype": "float64", "bounds": "auto", "layers": "min,max,mean,variance,p90"}
    assert daemon.answer(yard().tolist(), unit="ft", **asked) == daemon.answer(yard().tolist(), **asked)


def test_lengths_are_checked_in_metres(daemon):
    assert "in metres: radius=20 spans 65 cells" in daemon.refusal(
        [], unit="ft", resolution=1, radius=20, layers="slope"
    )
    assert "us-ft" in daemon.refusal([], unit="us_ft")


def test_a_map_for_nav2_is_in_metres(daemon):
    archive = daemon.answer([], format="nav2", unit="ft", resolution=1, bounds=(10, 20, 12, 22))
    with tarfile.open(fileobj=io.BytesIO(archive)) as files:
        described = yaml.safe_load(files.extractfile("map.yaml"))
    assert [described["resolution"], *described["origin"]] == pytest.approx([FOOT, 3.048, 6.096, 0])


def test_terrain_on_longitude_and_latitude_gets_a_warning(daemon):
    points = ramp(1, 1) * [1e-4, 1e-4, 1] + [8.5, 47.3, 400]
    rows = "".join(f"{x},{y},{z}\n" for x, y, z in points)

    def warned(body, layers="slope", resolution=0.1, **options):
        warnings = daemon.rasterize(body, layers=layers, resolution=resolution, bounds="auto", **options)[
            "warnings"
        ]
        return any("degrees" in text for text in warnings)

    assert warned(las_with({KEYS: key_record((2048, 4326))}, points))
    assert warned(rows, crs="EPSG:4258")
    assert warned("lon,lat,alt\n" + rows)
    assert warned(rows, resolution=1e-4)
    assert not warned(rows)
    assert not warned(rows, resolution=1e-4, unit="m")
    assert not warned("lon,lat,alt\n" + rows, layers="max")


@pytest.mark.parametrize(
    ("kind", "no_data"), [("i2", -9999), ("u1", 255), ("f4", -3.4e38), ("f8", -9999), ("i8", -1)]
)
@pytest.mark.parametrize("scale", [None, 0.5])
def test_a_field_s_no_data_is_left_out(daemon, kind, no_data, scale):
    las = laspy.create(point_format=6, file_version="1.4")
    scaling = {"scales": np.array([scale]), "offsets": np.array([0.0])} if scale else {}
    las.add_extra_dim(laspy.ExtraBytesParams("hag", kind, no_data=np.array([no_data]), **scaling))
    las.x, las.y, las.z = np.zeros((3, 3))
    las.points.array["hag"] = [0, no_data, 8]
    las.write(file := io.BytesIO())
    answer = daemon.rasterize(file.getvalue(), value="hag", bounds="auto", layers="mean")
    assert (answer["points"]["invalid"], answer["layers"]["mean"]) == (1, [[4 * (scale or 1)]])
    assert daemon.rasterize(file.getvalue(), bounds="auto")["points"]["invalid"] == 0


@pytest.mark.parametrize("name", ["Elevation (ft)", "Z_ftUS", "elev_feet"])
def test_feet_in_a_header_get_a_warning_until_a_unit_is_given(daemon, name):
    body = f"x,y,{name}\n0,0,1\n".encode()
    for options, count in [({}, 1), ({"z_unit": "ft"}, 0)]:
        answer = daemon.post(body, layers="slope", format="summary", **options).json()
        assert sum("says feet" in text for text in answer["warnings"]) == count
