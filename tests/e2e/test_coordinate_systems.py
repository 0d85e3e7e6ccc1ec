"""Which system a file's records and the options give, as GDAL and pyproj read the answer."""

import re
import struct
from concurrent.futures import ThreadPoolExecutor
from random import Random

import pytest

pyproj = pytest.importorskip("pyproj")
pytest.importorskip("laspy")

import gridmapd  # noqa: E402
from harness.georeferenced import (  # noqa: E402
    DOUBLES,
    FOOT,
    KEYS,
    US_FOOT,
    WKT,
    WKT_2,
    codes_of,
    gdal_info,
    key_record,
    las_with,
    on_earth,
    system_in,
    wkt_of,
)
from harness.gridmapd import detail_of  # noqa: E402
from harness.input_checks import skip_without_laszip  # noqa: E402
from harness.maps import Map  # noqa: E402

GRID = {"bounds": "auto", "resolution": 50, "layers": "max"}
UTM, BOTH = wkt_of("EPSG:25832"), wkt_of("EPSG:25832+5799")
NO_CODES = re.sub(rb',AUTHORITY\["EPSG","\d+"\]', b"", UTM)
STALE = key_record((1024, 1), (3072, 26917))
SCALED = f"{FOOT},0,0,0,0,{FOOT},0,0,0,0,{FOOT},0"


@pytest.fixture
def system_of(tool, tmp_path):
    tool("gdalinfo")

    def read(tiff):
        (tmp_path / "a.tif").write_bytes(tiff)
        return system_in(tmp_path / "a.tif")

    return read


CODES = {
    "WKT beats stale keys": ({KEYS: STALE, WKT: UTM}, [25832]),
    "record 4224 beats keys": ({KEYS: STALE, WKT_2: wkt_of("EPSG:25832", "WKT2_2019")}, [25832]),
    "and record 2112": ({WKT: wkt_of("EPSG:26917"), WKT_2: wkt_of("EPSG:25832", "WKT2_2019")}, [25832]),
    "unless it is broken": ({WKT: UTM, WKT_2: b"PROJCRS[oops"}, [25832]),
    "keys stand in for broken WKT": ({KEYS: STALE, WKT: b'PROJCS["open'}, [26917]),
    "compound WKT": ({WKT: BOTH}, [25832, 5799]),
    "a code for the whole": ({WKT: wkt_of("EPSG:7415", "WKT2_2019")}, [28992, 5709]),
    "vertical keys": ({KEYS: key_record((3072, 25832), (4096, 5799))}, [25832, 5799]),
    "keys add heights": ({KEYS: key_record((3072, 26917), (4096, 5799)), WKT: UTM}, [25832, 5799]),
    "but replace none": ({KEYS: key_record((3072, 26917), (4096, 5703)), WKT: BOTH}, [25832, 5799]),
    "a code in other units": ({KEYS: key_record((3072, 26917), (4096, 5703), (4099, 9003))}, [26917, 6360]),
    "a bracket too many": ({WKT: UTM + b"]"}, [25832]),
    "a bracket too few": ({WKT: UTM[:-1]}, [25832]),
    "one between the parts": ({WKT: BOTH.replace(b",VERT_CS", b"],VERT_CS")}, [25832, 5799]),
    "two between the parts": ({WKT: BOTH.replace(b",VERT_CS", b"]],VERT_CS")}, [25832, 5799]),
    "an open compound": ({WKT: BOTH[:-1]}, [25832, 5799]),
    "one in the middle": ({WKT: UTM.replace(b",PROJECTION", b"],PROJECTION")}, [25832]),
    "a second system": ({WKT: UTM + b"]," + wkt_of("EPSG:26917")}, [25832]),
    "only a code": ({WKT: b'PROJCS["UTM",AUTHORITY["EPSG","25832"]]'}, [25832]),
}


@pytest.mark.parametrize(("records", "codes"), CODES.values(), ids=CODES)
def test_the_codes_of_a_file(daemon, system_of, records, codes):
    assert codes_of(system_of(daemon.answer(las_with(records), format="geotiff", **GRID))) == codes
    answer = daemon.rasterize(las_with(records, late=True), **GRID)
    assert (answer["crs"]["code"], answer["warnings"]) == ("EPSG:" + "+".join(map(str, codes)), [])
    assert codes_of(pyproj.CRS(answer["crs"]["wkt"])) == codes


IN_FEET = UTM.replace(b'UNIT["metre",1,AUTHORITY["EPSG","9001"]]', b'UNIT["foot",0.3048]')
PLACES = {
    "no code": ({KEYS: STALE, WKT: NO_CODES}, NO_CODES),
    "a unit against its code": ({WKT: IN_FEET}, re.sub(rb',AUTHORITY\["EPSG","25832"\]', b"", IN_FEET)),
    "ESRI's dialect": ({WKT: wkt_of("EPSG:2263", "WKT1_ESRI")}, b"EPSG:2263"),
    "keys in feet": (
        {KEYS: key_record((1024, 1), (3072, 25832), (3076, 9002))},
        b"+proj=utm +zone=32 +ellps=GRS80 +units=ft",
    ),
    "a projection in keys": (
        {
            KEYS: key_record(
                (1024, 1),
                (2048, 4269),
                (3072, 32767),
                (3075, 1),
                (3076, 9003),
                (3080, DOUBLES, 1, 0),
                (3082, DOUBLES, 1, 1),
                (3092, DOUBLES, 1, 2),
            ),
            DOUBLES: struct.pack("<3d", -81, 656166.667, 0.999941177),
        },
        b"+proj=tmerc +lon_0=-81 +k=0.999941177 +x_0=200000.0001016 +ellps=GRS80 +units=us-ft",
    ),
}


@pytest.mark.parametrize(("records", "meant"), PLACES.values(), ids=PLACES)
def test_a_system_with_no_code_is_in_its_place(daemon, system_of, records, meant):
    want = pytest.approx(on_earth(pyproj.CRS(meant.decode()), 900_000, 3_000_000), abs=1e-8)
    body = las_with(records)
    assert on_earth(system_of(daemon.answer(body, format="geotiff", **GRID)), 900_000, 3_000_000) == want
    assert on_earth(pyproj.CRS(daemon.rasterize(body, **GRID)["crs"]["wkt"]), 900_000, 3_000_000) == want


@pytest.mark.parametrize(
    ("records", "datum", "unit"),
    [
        ({WKT: NO_CODES, KEYS: key_record((4096, 6360))}, "North American Vertical Datum 1988", US_FOOT),
        (
            {KEYS: key_record((3072, 25832), (4096, 5799), (4099, 9002))},
            "Dansk Vertikal Reference 1990",
            FOOT,
        ),
        (
            {KEYS: key_record((3072, 26917), (4096, 5103), (4099, 9003))},
            "North American Vertical Datum 1988",
            US_FOOT,
        ),
    ],
)
def test_heights_are_kept_where_a_part_has_no_code(daemon, system_of, records, datum, unit):
    vertical = system_of(daemon.answer(las_with(records), format="geotiff", **GRID)).sub_crs_list[1]
    assert vertical.datum.name.startswith(datum)
    assert vertical.axis_info[0].unit_conversion_factor == pytest.approx(unit, rel=1e-9)


def test_unflagged_wkt_with_no_code_yields_to_keys(daemon):
    assert (
        daemon.rasterize(las_with({KEYS: STALE, WKT: NO_CODES}, flagged=False), **GRID)["crs"]["code"]
        == "EPSG:26917"
    )


def test_wkt_that_means_nothing_gets_a_warning(daemon):
    answer = daemon.rasterize(las_with({WKT: b"NONSENSE[1]"}), **GRID)
    assert "crs" not in answer
    assert "WKT" in answer["warnings"][0]


@pytest.mark.parametrize("text", ["EPSG:25832+5799", "EPSG:25832%2B5799", "epsg:25832%2BEPSG:5799"])
def test_the_option_takes_a_vertical_system(daemon, system_of, text):
    assert codes_of(system_of(daemon.answer([[1, 2, 3]], f"crs={text}", format="geotiff"))) == [25832, 5799]


def test_a_system_that_only_wkt_2_can_say(daemon):
    answer = daemon.rasterize([[1, 2, 3]], crs="EPSG:4979", **GRID)
    assert pyproj.CRS(answer["crs"]["wkt"]).equals(pyproj.CRS(4979))


def test_no_records_fail_a_request(daemon):
    """Sound records, with bytes changed, dropped and repeated."""
    random = Random(1)
    sound = [records for records, _ in [*CODES.values(), *PLACES.values()]]
    for _ in range(300):
        records = {number: bytearray(record) for number, record in random.choice(sound).items()}
        for record in random.choices(list(records.values()), k=random.randint(1, 3)):
            at = random.randrange(len(record) + 1)
            record[at : at + random.choice([0, 1, 1, 8])] = random.choice(
                [b"]", b"[", b'"', b"", b"e99", random.randbytes(1)]
            )
        body = las_with({number: bytes(record) for number, record in records.items()})
        assert daemon.rasterize(body, **{**GRID, "layers": "count,slope"})["layers"]["count"] == [[1]]


def test_codes_that_proj_does_not_know_are_kept_and_wrong_ones_refused(daemon):
    answer = daemon.rasterize([[1, 2, 3]], "crs=EPSG:1234+1235", **{**GRID, "layers": "slope"})
    assert answer["crs"]["geotiff"]["keys"][-8:] == [3072, 0, 1, 1234, 4096, 0, 1, 1235]
    assert "does not know EPSG:1234" in answer["warnings"][0]
    assert "no system of heights" in daemon.refusal([], "crs=EPSG:25832+4326")
    assert "EPSG:5799 is a system of heights" in daemon.refusal([], "crs=EPSG:5799+25832")
    assert "EPSG:N" in daemon.refusal([], "crs=EPSG:25832%2B")
    assert "heights" in detail_of(Map(daemon, "never").call("PUT", crs="EPSG:5799"))


def test_a_pose_into_metres_leaves_the_raster_in_its_place(daemon, system_of, tmp_path):
    body = las_with({KEYS: key_record((3072, 2222))}, [[700_050, 1_000_050, 3]])
    system = system_of(daemon.answer(body, format="geotiff", pose=SCALED, bounds="auto", resolution=0.01))
    middle = gdal_info(tmp_path / "a.tif")["cornerCoordinates"]["center"]
    assert on_earth(system, *middle) == pytest.approx(
        on_earth(pyproj.CRS(2222), 700_050, 1_000_050), abs=2e-7
    )
    assert "crs" not in daemon.rasterize(body, pose=SCALED.replace(",0,0,0,", ",0,0,5,", 1), **GRID)


def test_a_map_keeps_its_system(start_daemon, system_of, tmp_path):
    daemon = start_daemon("--state-dir", tmp_path / "maps")
    site = Map.create(daemon, "site", resolution=1)
    site.add([[1, 2, 3]])
    assert "crs" not in site.get()
    site.add(las_with({WKT: wkt_of("EPSG:2263+6360")}))
    site.add([[1, 2, 3]])
    assert "EPSG:2263+6360 and EPSG:26917" in site.add(las_with({KEYS: STALE}))["warnings"][0]
    assert site.call("PUT", body=site.get()).status_code == 200
    daemon.stop()

    site = Map(start_daemon("--state-dir", tmp_path / "maps"), "site")
    copy = Map.create(site.daemon, resolution=1)
    copy.post("/state", site.content("/state"))
    for each in (site, copy):
        assert codes_of(system_of(each.content("/cells", format="geotiff"))) == [2263, 6360]
        assert each.get()["units"] == {"xy": US_FOOT, "z": US_FOOT}
    assert codes_of(system_of(site.content("/cells", format="geotiff", crs="EPSG:32633"))) == [32633]
    assert system_of(site.content("/cells", format="geotiff", crs="none")) is None


def test_a_map_may_be_made_with_a_system(daemon, system_of):
    site = Map.create(daemon, resolution=1, crs="EPSG:25832+5799")
    assert codes_of(system_of(site.content("/cells", format="geotiff"))) == [25832, 5799]
    assert not site.add(las_with({WKT: UTM}))["warnings"]
    assert "not reprojected" in site.add(las_with({KEYS: STALE}))["warnings"][0]
    other = Map.create(daemon, resolution=1)
    other.add([[1, 2, 3]], crs="EPSG:32633")
    assert "not reprojected" in other.post("/state", site.content("/state"))["warnings"][0]
    assert other.get()["crs"]["code"] == "EPSG:32633"


def test_without_the_database(start_daemon, tmp_path):
    (tmp_path / "proj.db").write_text("This hides the real one.")
    daemon = start_daemon(env={"PROJ_LIB": str(tmp_path), "PROJ_DATA": str(tmp_path)})
    assert daemon.rasterize([[1, 2, 3]], **GRID)["warnings"] == []
    answer = daemon.rasterize(las_with({KEYS: STALE}), **GRID)
    assert (answer["crs"]["code"], "proj.db" in answer["warnings"][0]) == ("EPSG:26917", True)
    answer = daemon.rasterize(las_with({WKT: wkt_of("EPSG:2263")}), **GRID)
    assert (answer["crs"]["code"], answer["units"]["xy"]) == ("EPSG:2263", US_FOOT)


def test_many_systems_at_once(daemon):
    codes = list(range(32601, 32641))
    bodies = [las_with({WKT: wkt_of(f"EPSG:{code}")}) for code in codes]
    with ThreadPoolExecutor(8) as pool:
        found = list(pool.map(lambda body: daemon.rasterize(body, **GRID)["crs"]["code"], bodies))
    assert found == [f"EPSG:{code}" for code in codes]


@pytest.mark.parametrize("name", ["a.tif", "a.nc"])
@pytest.mark.parametrize(
    "system",
    [None, "EPSG:25832+5799", "EPSG:2263", "EPSG:4326", NO_CODES.decode()],
    ids=lambda text: str(text)[:15],
)
def test_python_saves_the_place_and_the_system(daemon, tool, tmp_path, name, system):
    pytest.importorskip("xarray")
    tool("gdalinfo")
    records = {WKT: wkt_of(system)} if system else {}
    grid = gridmapd.Client(daemon.url).rasterize(
        las_with(records, [[10, 20, 3], [12.2, 21.2, 4]]), **{**GRID, "resolution": 0.5}
    )
    grid.save(tmp_path / name, **({"compress": "deflate"} if name == "a.tif" else {}))
    assert gdal_info(tmp_path / name)["geoTransform"] == [10, 0.5, 0, 21.5, 0, -0.5]
    found = system_in(tmp_path / name)
    if system:
        is_same = found.equals(pyproj.CRS(system), ignore_axis_order=True)
        assert is_same or (system == "EPSG:25832+5799" and codes_of(found) == [25832, 5799])
        assert pyproj.CRS(grid.crs).equals(pyproj.CRS(system))
    else:
        assert (found, grid.crs) == (None, None)


def test_real_keys_give_the_wkt_that_the_file_also_has(daemon, clouds):
    skip_without_laszip(daemon, body := (clouds / "autzen-trim.laz").read_bytes())
    own = pyproj.CRS(re.search(rb"PROJCS[^\0]*", body)[0].decode())
    found = pyproj.CRS(daemon.rasterize(body, **GRID)["crs"]["wkt"])
    assert on_earth(found, 636_000, 849_000) == pytest.approx(on_earth(own, 636_000, 849_000), abs=1e-8)
    assert found.datum == own.datum
