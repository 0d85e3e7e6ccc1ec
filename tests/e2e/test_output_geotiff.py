"""GeoTIFF, read back with tifffile and with GDAL."""

import io
import json
import struct
import subprocess

import numpy as np
import pytest
import tifffile

from harness import model
from harness.georeferenced import ASCII, DOUBLES, KEYS, WKT, gdal_info, key_record, las_with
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


@pytest.mark.parametrize("code", [32633, 2154, 4326, 4087, 6318, 4979, 4978])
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
        ({KEYS: key_record((3072, 0, 1, 2263), (3076, 0, 1, 9003))}, None),
        ({KEYS: key_record((3072, 0, 1, 26917), (4099, 0, 1, 9002))}, None),
        ({KEYS: key_record((1024, 0, 1, 2), (2048, 0, 1, 4326))}, "degrees"),
        ({WKT: NAD83.encode()}, "degrees"),
        ({WKT: SITE_GRID.replace('"metre",1', '"Foot_US",0.3048006096').encode()}, None),
        ({WKT: SITE_GRID.encode()}, None),
        ({WKT: b'GEODCRS["WGS 84",CS[ellipsoidal,2],ID["EPSG",4326]]'}, "degrees"),
        ({WKT: b'GEODCRS["WGS 84",CS[Cartesian,3],ID["EPSG",4978]]'}, None),
        ({WKT: b'PROJCRS["Site",LENGTHUNIT[\n  "foot",\n  0.3048]]'}, None),
    ],
)
def test_terrain_warns_of_what_is_no_length(daemon, records, unit):
    warnings = daemon.rasterize(las_with(records), layers="slope", bounds="auto")["warnings"]
    assert [f"in {unit}," in text for text in warnings] == ([True] if unit else [])


@pytest.mark.parametrize("format", ["geotiff", "cog"])
@pytest.mark.parametrize("compress", ["none", "deflate", "lzw", "zstd"])
def test_gdal_reads_the_same_cells_however_they_are_stored(daemon, tool, tmp_path, format, compress):
    cloud, path = scatter(50_000, -12, 12), tmp_path / "a.tif"
    asked = {"fields": "xyzi", "size": "601x259", "layers": "max,count", "crs": "EPSG:32633"}
    plain = daemon.answer(cloud, format="geotiff", **asked)
    path.write_bytes(daemon.answer(cloud, format=format, compress=compress, **asked))
    subprocess.run(
        [tool("gdal_translate"), "-q", "-co", "INTERLEAVE=BAND", path, tmp_path / "b.tif"], check=True
    )
    np.testing.assert_array_equal(tifffile.imread(tmp_path / "b.tif"), tifffile.imread(io.BytesIO(plain)))
    info = gdal_info(path)
    assert info["metadata"]["IMAGE_STRUCTURE"].get("COMPRESSION", "NONE") == compress.upper()
    assert (info["bands"][1]["description"], info["geoTransform"]) == ("count", [-30, 0.1, 0, 13, 0, -0.1])
    assert "32633" in info["coordinateSystem"]["wkt"]
    assert compress == "none" or path.stat().st_size < len(plain) / 2


@pytest.mark.parametrize(("size", "layers"), [("1301x515", "max"), ("1100x3", "max,count"), ("1x1", "max")])
def test_gdal_s_validator_passes_a_cog(daemon, tmp_path, size, layers):
    validator = ["/usr/bin/python3", "-m", "osgeo_utils.samples.validate_cloud_optimized_geotiff"]
    if b"Usage" not in subprocess.run(validator, capture_output=True).stdout:
        pytest.skip("NO python3-gdal")
    body = daemon.answer(scatter(50_000, -12, 12), fields="xyzi", format="cog", size=size, layers=layers)
    (tmp_path / "a.tif").write_bytes(body)
    result = subprocess.run([*validator, tmp_path / "a.tif"], capture_output=True, text=True)
    assert (result.returncode, result.stderr, "warnings" in result.stdout) == (0, "", False), result.stdout


@pytest.mark.filterwarnings("ignore:Mean of empty slice")
def test_an_overview_is_the_mean_of_the_known_cells(daemon):
    asked = {"fields": "xyzi", "format": "cog", "size": "301x201", "layers": "max", "dtype": "float64"}
    full, half = (
        page.asarray()
        for page in tifffile.TiffFile(io.BytesIO(daemon.answer(scatter(50_000, -12, 16), **asked))).pages
    )
    blocks = np.pad(full, (0, 1), constant_values=np.nan).reshape(101, 2, 151, 2)
    np.testing.assert_allclose(half, np.nanmean(blocks, axis=(1, 3)), atol=1e-12)


@pytest.mark.parametrize(
    "accept", ["image/tiff; application=geotiff", "image/tiff; application=geotiff; profile=cloud-optimized"]
)
def test_accept_tells_a_cog_by_its_profile(daemon, accept):
    assert daemon.post([], size="2x2", headers={"Accept": accept}).headers["Content-Type"] == accept
