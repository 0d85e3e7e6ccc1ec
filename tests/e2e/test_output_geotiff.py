"""GeoTIFF, read back with tifffile and with GDAL."""

import io
import json
import struct
import subprocess

import numpy as np
import pytest
import tifffile

from harness import model
from harness.input_checks import skip_without_laszip
from harness.workloads import scatter

NAD83 = (
    'GEOGCS["NAD83",DATUM["North_American_Datum_1983",SPHEROID["GRS 1980",6378137,298.257222101]],'
    'PRIMEM["Greenwich",0],UNIT["degree",0.0174532925199433],AUTHORITY["EPSG","4269"]]'
)
SITE_GRID = (
    f'PROJCS["Site grid ],ID[",{NAD83},PROJECTION["Transverse_Mercator"],PARAMETER["latitude_of_origin",12],'
    'PARAMETER["central_meridian",-77.125],PARAMETER["scale_factor",1],PARAMETER["false_easting",5000],'
    'PARAMETER["false_northing",0],UNIT["metre",1,AUTHORITY["EPSG","9001"]]]'
)
WKT, KEYS, DOUBLES, ASCII = 2112, 34735, 34736, 34737


@pytest.fixture
def gdal(daemon, tool, tmp_path):
    """Posts a body, and runs one of GDAL's programs on the GeoTIFF. It may not complain."""

    def run(command, body, stdin=None, **options):
        program, path = tool(command[0]), tmp_path / "answer.tif"
        path.write_bytes(daemon.answer(body, format="geotiff", **options))
        result = subprocess.run([program, *command[1:], path], input=stdin, capture_output=True, text=True)
        assert (result.returncode, result.stderr) == (0, "")
        return result.stdout

    return run


@pytest.fixture
def crs_of(gdal):
    """The coordinate system that GDAL finds, as WKT on one line; None if it finds none."""

    def find(body, **options):
        info = json.loads(gdal(["gdalinfo", "-json"], body, bounds="auto", resolution=50, **options))
        return "".join(map(str.strip, info.get("coordinateSystem", {}).get("wkt", "").splitlines())) or None

    return find


def las_with(records):
    laspy = pytest.importorskip("laspy")
    las = laspy.create(
        point_format=6 if WKT in records else 1, file_version="1.4" if WKT in records else "1.2"
    )
    las.x, las.y, las.z = np.array([[10.0], [20.0], [3.0]])
    las.header.global_encoding.wkt = WKT in records
    las.vlrs.extend(laspy.VLR("LASF_Projection", number, "", data) for number, data in records.items())
    file = io.BytesIO()
    las.write(file)
    return file.getvalue()


def key_record(*keys):
    return np.array([(1, 1, 0, len(keys)), *keys], "<u2").tobytes()


@pytest.mark.parametrize("dtype", ["float32", "float64"])
@pytest.mark.parametrize(
    ("size", "layers"), [("301x257", model.ALL_LAYERS), ("1x1", ["max"]), ("20000x3", ["min", "count"])]
)
def test_bands_against_the_model(daemon, size, layers, dtype):
    cloud = scatter(50_000, -12, 12)
    body = daemon.answer(cloud, fields="xyzi", format="geotiff", size=size, layers=layers, dtype=dtype)
    bands = tifffile.imread(io.BytesIO(body))
    assert bands.dtype == dtype
    want = model.rasterize(cloud, size=size, layers=layers).layers
    for got, (name, layer) in zip(bands.reshape(-1, *want[layers[0]].shape), want.items(), strict=True):
        model.assert_layer(name, got[::-1], layer, 0 if dtype == "float64" else 3e-7)


def test_gdal_finds_names_nodata_and_the_corner(gdal):
    options = {"bounds": (-4.03, 1, 2, 9), "resolution": 0.5, "window": (-3, 2, 99, 4), "layers": "max,count"}
    info = json.loads(gdal(["gdalinfo", "-json"], [[0, 3, 1]], **options))
    assert info["size"] == [11, 4]
    assert info["geoTransform"] == [-3.03, 0.5, 0, 4, 0, -0.5]
    bands = [(band["description"], band["type"], band["noDataValue"]) for band in info["bands"]]
    assert bands == [("max", "Float32", "NaN"), ("count", "Float32", "NaN")]


def test_gdal_finds_each_survey_point_in_its_place(gdal):
    random = np.random.default_rng(1)
    cells = np.column_stack(np.divmod(random.choice(300 * 200, 500, replace=False), 200))
    places = (cells + random.uniform(0.01, 0.99, cells.shape)) * 0.01 + (512_345, 5_412_345)
    points = np.column_stack([places, random.integers(0, 9000, len(places))]).tolist()
    options = {"bounds": "auto", "resolution": 0.01, "layers": "max", "crs": "EPSG:32633"}
    asked = "".join(f"{x} {y}\n" for x, y, _ in points)
    found = gdal(["gdallocationinfo", "-geoloc", "-valonly"], points, asked, **options)
    assert list(map(float, found.split())) == [z for _, _, z in points]


@pytest.mark.parametrize("code", [32633, 2154, 4326, 4087, 6318])
def test_the_crs_option(crs_of, code):
    assert crs_of([[10, 20, 3]], crs=f"epsg:{code}").endswith(f'ID["EPSG",{code}]]')


@pytest.mark.parametrize(("code", "key"), [(32633, "ProjectedCSTypeGeoKey"), (4326, "GeographicTypeGeoKey")])
def test_the_code_is_under_the_key_of_its_kind(daemon, code, key):
    body = daemon.answer([], format="geotiff", size="2x2", crs=f"EPSG:{code}")
    assert tifffile.TiffFile(io.BytesIO(body)).geotiff_metadata[key] == code


def test_the_option_beats_the_file(crs_of):
    las = las_with({KEYS: key_record((3072, 0, 1, 26917))})
    assert crs_of(las).endswith('ID["EPSG",26917]]')
    assert crs_of(las, crs="EPSG:25832").endswith('ID["EPSG",25832]]')
    assert crs_of(las, crs="none") is None


def test_wkt_with_a_code(crs_of):
    assert crs_of(las_with({WKT: NAD83.encode() + b"\0"})).endswith('ID["EPSG",4269]]')


def test_wkt_without_a_code_is_kept_whole(crs_of):
    wkt = crs_of(las_with({WKT: SITE_GRID.encode() + b"\0"}))
    assert wkt.startswith('PROJCRS["Site grid')
    assert "-77.125" in wkt


def test_keys_of_a_custom_projection(crs_of):
    codes = [(1024, 1), (2048, 4269), (3072, 32767), (3074, 32767), (3075, 1), (3076, 9001)]
    keys = [(key, 0, 1, value) for key, value in codes] + [(3080, DOUBLES, 1, 1), (3073, ASCII, 5, 4)]
    wkt = crs_of(
        las_with({KEYS: key_record(*keys), DOUBLES: struct.pack("<2d", 0, -77.125), ASCII: b"not|Site|\0"})
    )
    assert wkt.startswith('PROJCRS["Site"')
    assert "-77.125" in wkt


def test_broken_keys_are_left_out_and_point_pixels_shift_nothing(gdal):
    keys = [
        (3072, 0, 1, 26917),
        (0, 0, 0, 0),
        (1025, 0, 1, 2),
        (3080, DOUBLES, 9, 65535),
        (1026, ASCII, 9, 7),
    ]
    info = json.loads(
        gdal(["gdalinfo", "-json"], las_with({KEYS: key_record(*keys)}), bounds="auto", resolution=1)
    )
    assert "26917" in info["coordinateSystem"]["wkt"]
    assert info["geoTransform"] == [10, 1, 0, 21, 0, -1]


@pytest.mark.parametrize("wkt", [b"", b"''", b'PROJCS["open', b"A[" * 9000, b']]]ID["EPSG'], ids=len)
def test_broken_wkt_still_gives_the_cells(daemon, wkt):
    body = daemon.answer(las_with({WKT: wkt + b"\0"}), format="geotiff", bounds="auto", layers="max")
    assert tifffile.imread(io.BytesIO(body)).tolist() == [[3]]


@pytest.mark.parametrize(
    ("name", "parts"),
    [
        ("las10-format1.las", ['ID["EPSG",26917]']),
        ("las11-format0.las", ['ID["EPSG",26915]']),
        ("las12-format2.las", None),
        ("las13-format4.las", None),
        ("las14-withheld.las", ['ID["EPSG",26919]']),
        ("las14-evlr.las", ['ID["EPSG",2903]']),
        ("topography.laz", ['ID["EPSG",2949]']),
        ("airborne-format8.laz", ['ID["EPSG",2154]']),
        ("simple.copc.laz", ['ID["EPSG",2991]', 'ID["EPSG",6360]']),
        ("autzen-trim.laz", ["Lambert Conic Conformal", "-120.5", 'origin",400000,', "foot"]),
    ],
)
def test_real_files_keep_their_crs(daemon, crs_of, clouds, name, parts):
    if name.endswith(".laz"):
        skip_without_laszip(daemon, (clouds / name).read_bytes())
    wkt = crs_of(clouds / name)
    assert all(part in wkt for part in parts) if parts else wkt is None, wkt


@pytest.mark.parametrize(
    ("records", "unit"),
    [
        ({KEYS: key_record((3072, 0, 1, 2263), (3076, 0, 1, 9003))}, "feet"),
        ({KEYS: key_record((3072, 0, 1, 26917), (4099, 0, 1, 9002))}, "feet"),
        ({KEYS: key_record((1024, 0, 1, 2), (2048, 0, 1, 4326))}, "degrees"),
        ({WKT: NAD83.encode()}, "degrees"),
        ({WKT: SITE_GRID.replace('"metre",1', '"Foot_US",0.3048006096').encode()}, "feet"),
        ({WKT: SITE_GRID.encode()}, None),
        ({WKT: b'GEODCRS["WGS 84",CS[ellipsoidal,2],ID["EPSG",4326]]'}, "degrees"),
        ({WKT: b'GEODCRS["WGS 84",CS[Cartesian,3],ID["EPSG",4978]]'}, None),
        ({WKT: b'PROJCRS["Site",LENGTHUNIT[\n  "foot",\n  0.3048]]'}, "feet"),
    ],
)
def test_terrain_warns_of_other_units(daemon, records, unit):
    warnings = daemon.rasterize(las_with(records), layers="slope", bounds="auto")["warnings"]
    assert [f"in {unit}," in text for text in warnings] == ([True] if unit else [])
