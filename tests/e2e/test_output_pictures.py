"""PNG, read back with Pillow, and the text heat map."""

import io
import re

import numpy as np
import pytest
from PIL import Image

from harness import model
from harness.workloads import scatter

SYMBOLS = ".:-=+*#%@"


def terrain(heights):
    """A point in the middle of each unit cell, and the options for its grid."""
    rows, cols = np.indices(np.shape(heights))
    cloud = np.column_stack([cols.ravel() + 0.5, rows.ravel() + 0.5, np.ravel(heights)])
    return cloud, {"fields": "x:f64,y:f64,z:f64", "resolution": 1, "bounds": (0, 0, *rows.shape[::-1])}


def picture(daemon, body, **options):
    return Image.open(io.BytesIO(daemon.answer(body, format="png", **options)))


def picture_of(daemon, heights, **options):
    cloud, grid = terrain(heights)
    return picture(daemon, cloud, **grid, **options)


def heat_map_of(daemon, heights, **options):
    cloud, grid = terrain(heights)
    return daemon.answer(cloud, format="text", **grid, **options).decode("ascii")


def map_rows(text):
    return [line[1:-1] for line in text.splitlines() if line.startswith("|")]


def test_north_is_up_and_empty_cells_are_transparent(daemon):
    image = picture_of(daemon, [[0, np.nan, 4], [8, 4, np.nan]])
    purple, teal, yellow, clear = [68, 1, 84, 255], [33, 145, 140, 255], [253, 231, 37, 255], [0, 0, 0, 0]
    assert np.array(image).tolist() == [[yellow, teal, clear], [purple, clear, teal]]
    assert image.text == {"layers": "max", "bounds": "0,0,3,2", "range": "0,8"}


@pytest.mark.parametrize(("layer", "low", "high"), [("mean", -1, 1), ("count", 0, 5)])
def test_gray_levels_follow_the_model_within_the_range(daemon, layer, low, high):
    cloud, options = scatter(20_000), {"window": (-6, -3, 4, 2), "layers": [layer, "count"]}
    want = model.rasterize(cloud, **options).layers
    options["layers"] = layer
    pixels = np.array(picture(daemon, cloud, fields="xyzi", colormap="gray", range=(low, high), **options))[
        ::-1
    ]
    filled = want["count"] > 0
    assert np.array_equal(pixels[..., 3], 255 * filled)
    levels = 255 * np.clip((want[layer][filled] - low) / (high - low), 0, 1)
    np.testing.assert_allclose(pixels[filled][:, 0], levels, rtol=0, atol=1.01)


@pytest.mark.parametrize("colormap", ["viridis", "magma", "gray"])
def test_sequential_colour_maps_get_lighter(daemon, colormap):
    lightness = np.array(picture_of(daemon, [np.arange(30)], colormap=colormap).convert("L"), int)[0]
    assert (np.diff(lightness) > 0).all()


def test_the_scale_spans_a_ramp_but_not_a_stray_point(daemon):
    heights = np.linspace(0, 10, 10_000).reshape(100, 100)
    assert picture_of(daemon, heights).text["range"] == "0,10"
    heights[50, 50] = -5000
    low, high = map(float, picture_of(daemon, heights).text["range"].split(","))
    assert (-3 < low < 0, high) == (True, 10)


def test_a_small_box_on_a_level_floor_sets_the_scale(daemon):
    heights = np.zeros((50, 50))
    heights[9, 9] = 2
    assert picture_of(daemon, heights).text["range"] == "0,2"


def test_a_picture_of_nothing(daemon):
    assert not np.array(picture(daemon, [], size="3x2", shade="true")).any()


def test_a_picture_wider_than_a_million_pixels(daemon):
    assert picture(daemon, [[0, 0, 0]], size="1000001x1").size == (1_000_001, 1)


@pytest.mark.parametrize(("east", "north"), [(0, 0), (0.5, 0), (-0.5, 0), (0, 0.5), (0.3, -0.8), (-3, 3)])
@pytest.mark.parametrize(
    "drawn", [{"shade": "true"}, {"shade": "max", "layers": "count"}], ids=["own", "other"]
)
def test_a_plane_is_shaded_evenly_by_a_sun_in_the_north_west(daemon, east, north, drawn):
    rows, cols = np.indices((7, 8))
    heights = east * cols + north * rows + 0.0
    heights[3, 4] = np.nan
    pixels = np.array(picture_of(daemon, heights, colormap="gray", range=(-1e9, 1e9), **drawn))

    normal = np.array([-east, -north, 1]) / np.linalg.norm([east, north, 1])
    sun = np.array([-0.5, 0.5, np.sqrt(0.5)])
    want = 128 * (0.35 + 0.65 * max(normal @ sun, 0) / sun[2])
    np.testing.assert_allclose(pixels[pixels[..., 3] > 0][:, 0], np.full(55, want), rtol=0, atol=1)


def test_the_color_layer_is_drawn_as_it_is(daemon):
    layout = [("position", "<f4", 3), ("color", "u1", 3)]
    low, top, black = ((0.5, 0.5, 1), (9, 9, 9)), ((0.5, 0.5, 2), (250, 128, 3)), ((2.5, 0.5, 0), (0, 0, 0))
    options = {"fields": "x:f32,y:f32,z:f32,red:u8,green:u8,blue:u8", "resolution": 1, "bounds": "auto"}
    for shade in ("false", "true"):
        image = picture(daemon, np.array([low, top, black], layout), layers="color", shade=shade, **options)
        assert np.array(image).tolist() == [[[250, 128, 3, 255], [0, 0, 0, 0], [0, 0, 0, 255]]]


def test_a_small_heat_map_to_the_letter(daemon):
    assert heat_map_of(daemon, [[0, np.nan, 4.5], [9, 1.5, np.nan]]).splitlines() == [
        "max: 0 to 9 in 4 cells",
        "+------+",
        "|@@::  |",
        "|..  ++|",
        "+------+",
        ". 0  : 1  - 2  = 3  + 4  * 5  # 6  % 7  @ 8",
        "",
        "3 x 2 cells of 1; x 0 to 3, y 0 to 2 (up)",
        "6 points: 4 binned, 0 outside, 0 filtered, 2 invalid",
    ]


@pytest.mark.parametrize("columns", [None, 20, 133])
@pytest.mark.parametrize("shape", [(600, 600), (1, 5000), (5000, 1), (39, 39), (40, 79)], ids=str)
def test_a_heat_map_fits_the_terminal_and_keeps_a_thin_pole(daemon, shape, columns):
    heights = np.full(shape, -123456.789)
    heights[-1, -1] = 123456.789
    text = heat_map_of(daemon, heights, columns=columns)
    rows = map_rows(text)
    assert max(map(len, text.splitlines())) <= (columns or 80)
    assert len(rows) <= (columns or 80) / 2
    assert rows[0].endswith("@")
    assert "".join(rows).replace(".", "") in ("@", "@@")


def test_the_legend_says_where_each_symbol_starts(daemon):
    heights = np.random.default_rng(1).uniform(800, 800.3, (10, 10))
    text = heat_map_of(daemon, heights)
    starts = [float(start) for start in re.findall(r"(?:^|  )[^\w\s] (800[.\d]*)", text, re.MULTILINE)]
    levels = np.array([[SYMBOLS.index(symbol) for symbol in row[::2]] for row in map_rows(text)[::-1]])
    assert len(starts) == len(SYMBOLS)
    assert (heights > np.array(starts)[levels] - 0.001).all()
    assert (heights < np.array([*starts[1:], np.inf])[levels] + 0.001).all()


def test_a_colour_map_adds_only_colour(daemon):
    heights = [[0, 1, np.nan], [2, 3, 4]]
    coloured = heat_map_of(daemon, heights, colormap="viridis")
    assert "48;2;253;231;37m@" in coloured
    assert re.sub(r"\033\[[\d;]*m", "", coloured) == heat_map_of(daemon, heights)


def test_each_layer_gets_a_map(daemon):
    text = heat_map_of(daemon, [[1, 2]], layers="count,min")
    assert re.findall(r"^(\w+): ", text, re.MULTILINE) == ["count", "min"]
    assert map_rows(text) == ["++++", "..@@"]


def test_a_heat_map_of_nothing_shows_the_warning(daemon):
    text = daemon.post([[5000, 5000, 1]], format="text").text
    assert "no cell has a value" in text
    assert "bounds=auto" in text


@pytest.mark.parametrize(("layer", "unknown", "blocked"), [("occupancy", -1, 100), ("cost", 255, 254)])
def test_unknown_cells_are_not_drawn(daemon, layer, unknown, blocked):
    heights = np.zeros((8, 12))
    heights[:, 8:], heights[3, 2] = np.nan, 0.9
    cloud, grid = terrain(heights)
    known = np.array(daemon.rasterize(cloud, layers=layer, **grid)["layers"][layer])[::-1] != unknown
    assert 0 < known.sum() < known.size
    image, text = picture_of(daemon, heights, layers=layer), heat_map_of(daemon, heights, layers=layer)
    assert (np.array(image)[..., 3] == 255 * known).all()
    assert image.text["range"] == f"0,{blocked}"
    assert [[symbol != " " for symbol in row[::2]] for row in map_rows(text)] == known.tolist()
    assert f"0 to {blocked} in {known.sum()} cells" in text
    assert "no cell has a value" in heat_map_of(daemon, [[np.nan]], layers=layer)
