"""The viewer, in Chromium. What it draws is checked on screenshots."""

import io
import json
import re
import subprocess
import tarfile

import numpy as np
import pytest
import tifffile
from PIL import Image

webdriver = pytest.importorskip("selenium.webdriver", reason="NO selenium")

from selenium.webdriver.common.actions.wheel_input import ScrollOrigin  # noqa: E402
from selenium.webdriver.support.select import Select  # noqa: E402

from harness import model  # noqa: E402
from harness.browser import open_browser  # noqa: E402
from harness.clients import free_address  # noqa: E402
from harness.maps import Map  # noqa: E402
from harness.operating import eventually  # noqa: E402

# At UTM coordinates, which a float32 cannot tell apart. Low in the south-west, high in the north-east.
X, Y = 500_000, 5_000_000
POINTS = np.array(
    [[X + 0.5, Y + 0.5, 1], [X + 3.5, Y + 2.5, 3], [X + 3.5, Y + 2.5, 2], [X + 1.5, Y + 1.5, 2]]
)
LOW, HIGH = (68, 1, 84), (253, 231, 37)  # The ends of viridis.
FREE, INSCRIBED, BLOCKED, UNKNOWN = (238, 241, 244), (240, 212, 66), (200, 64, 10), (22, 26, 34)
ROBOT = (255, 60, 180)


YARD_VIEW = "at=4,3,80"


def pixel_of(x, y):
    return round((x - 4) * 80), round((3 - y) * 80)


class Page:
    def __init__(self, browser):
        self.browser = browser

    def __getitem__(self, name):
        return self.browser.find_element("id", name)

    def wait(self, name, text):
        eventually(
            lambda: text in self[name].text, explain=lambda: [self[each].text for each in (name, "error")]
        )

    def type(self, name, text):
        self[name].send_keys(webdriver.Keys.CONTROL, "a", webdriver.Keys.NULL, text, webdriver.Keys.TAB)

    def pick(self, name, value):
        eventually(lambda: self[name].find_elements("css selector", f"[value='{value}']"))
        Select(self[name]).select_by_value(value)

    def drop(self, *paths):
        for kind in ("dragEnter", "dragOver", "drop"):
            data = {"items": [], "files": list(map(str, paths)), "dragOperationsMask": 1}
            self.browser.execute_cdp_cmd(
                "Input.dispatchDragEvent", {"type": kind, "x": 700, "y": 300, "data": data}
            )

    def find(self, color, canvas="flat"):
        """The middle of a colour, in pixels right and down from the canvas's middle, and its area."""
        pixels = np.array(Image.open(io.BytesIO(self[canvas].screenshot_as_png)).convert("RGB"), int)
        found = np.abs(pixels - color).max(axis=2) <= 2
        legend = self["legend"].rect
        found[int(legend["y"]) :, -int(legend["width"]) - 20 :] = False
        rows, cols = np.nonzero(found)
        assert len(rows) > 100, f"nothing is {color}"
        return int(cols.mean() - found.shape[1] / 2), int(rows.mean() - found.shape[0] / 2), len(rows)

    def colors_at(self, x, y):
        """Those of 8 x 8 pixels around a place, in the view that YARD_VIEW sets."""
        pixels = np.array(Image.open(io.BytesIO(self["flat"].screenshot_as_png)).convert("RGB"))
        col, row = (
            size // 2 + offset for size, offset in zip(pixels.shape[1::-1], pixel_of(x, y), strict=True)
        )
        return set(map(tuple, pixels[row - 4 : row + 4, col - 4 : col + 4].reshape(-1, 3).tolist()))

    def click_at(self, *places):
        for place in places:
            self.point(*pixel_of(*place)).click().perform()

    def legend(self):
        """The legend's texts, each with its colour if it has just one."""
        swatches = self.browser.execute_script(
            "return [...arguments[0].children]"
            ".map(row => [row.textContent, row.firstChild.style.backgroundColor])",
            self["keys"],
        )
        return {text: tuple(map(int, re.findall(r"\d+", color))) for text, color in swatches}

    def point(self, right, down, canvas="flat"):
        return webdriver.ActionChains(self.browser, 0).move_to_element_with_offset(self[canvas], right, down)


@pytest.fixture(scope="module")
def browser(tool):
    with open_browser(tool("chromium"), tool("chromedriver")) as opened:
        yield opened


@pytest.fixture
def visit(browser):
    def go(url):
        browser.get(url)
        return Page(browser)

    yield go
    browser.get("about:blank")
    # A failed request is the page's to explain. A script's error, or a blocked load, is a bug.
    assert [
        entry
        for entry in browser.get_log("browser")
        if entry["level"] == "SEVERE" and entry["source"] != "network"
    ] == []


@pytest.fixture
def page(visit, daemon, tmp_path):
    np.save(tmp_path / "cloud.npy", POINTS)
    opened = visit(daemon.url)
    opened.type("resolution", "1")
    opened.drop(tmp_path / "cloud.npy")
    opened.wait("status", "4 x 3 cells of 1, 4 of 4 points")
    return opened


def test_a_dropped_file_is_drawn_north_up_with_a_legend_and_values(page, daemon):
    assert [page[name].text for name in ("caption", "low", "high")] == ["max (m)", "1", "3"]
    low, high = page.find(LOW), page.find(HIGH)
    assert low[0] < 0 < high[0]
    assert high[1] < 0 < low[1]
    page.point(*high[:2]).perform()
    place, *values = page["readout"].text.split("\n")
    assert (place, values) == ("x 500003.5, y 5000002.5", ["max 3", "min 2", "count 2"])

    page.pick("layer", "range")
    page.wait("caption", "range (m)")
    assert (page["low"].text, page["high"].text) == ("0", "1")
    loaded = page.browser.execute_script("return performance.getEntriesByType('resource').map(e => e.name)")
    assert all(name.startswith(f"{daemon.url}/") for name in loaded)


def test_pan_and_zoom(page):
    fitted = page.find(HIGH)
    page["farther"].click()  # Clear of the buttons.
    right, down, area = page.find(HIGH)
    origin = ScrollOrigin.from_element(page["flat"], right, down)
    webdriver.ActionChains(page.browser).scroll_from_origin(origin, 0, 400).perform()
    eventually(lambda: page.find(HIGH)[2] < area)
    assert page.find(HIGH) == pytest.approx((right, down, area / 4), rel=0.03)
    page.point(0, 0).click_and_hold().move_by_offset(-200, 100).release().perform()
    assert page.find(HIGH)[:2] == pytest.approx((right - 200, down + 100), abs=2)
    page.point(right - 200, down + 100).perform()
    assert "max 3" in page["readout"].text
    page["fit"].click()
    assert page.find(HIGH) == fitted


def test_the_3d_view_shows_heights_and_turns(page, tmp_path):
    # In one place, as seen from any side; only the height differs.
    floor = [[x + 0.5, y + 0.5, 0] for x in range(7) for y in range(7)]
    tops = []
    page["solid"].click()
    for height in (1, 3):
        np.save(tmp_path / f"{height}.npy", [*floor, [3.5, 3.5, height]])
        page.drop(tmp_path / f"{height}.npy")
        page.wait("status", f"{height}.npy\n7 x 7")
        tops.append(page.find(HIGH, "relief"))
    assert tops[1][0] == pytest.approx(0, abs=3)
    assert tops[1][1] < tops[0][1] - 100 < -100
    page.point(0, 0, "relief").click_and_hold().move_by_offset(0, 250).release().perform()
    assert page.find(HIGH, "relief")[:2] == pytest.approx((0, 0), abs=3)


@pytest.mark.parametrize("names", [["it's <img src=x> $(touch oops).npy"], ['a";type=b,c.npy', "-"]])
def test_the_copied_command_makes_the_same_request(page, daemon, tmp_path, tool, names):
    tool("curl")
    for name, part in zip(names, np.split(POINTS, len(names)), strict=True):
        with (tmp_path / name).open("wb") as file:
            np.save(file, part)
    page.drop(*(tmp_path / name for name in names))
    page.wait("status", f"{', '.join(names)}\n4 x 3")
    page.browser.set_permissions("clipboard-read", "granted")
    page["copy"].click()
    command = page.browser.execute_script("return navigator.clipboard.readText()")
    subprocess.run(["sh", "-c", command], cwd=tmp_path, check=True, capture_output=True)
    want = model.rasterize(POINTS, resolution=1, bounds="auto", layers=["max", "min", "count"])
    model.assert_document(json.loads((tmp_path / "grid.json").read_text()), want)
    assert not (tmp_path / "oops").exists()


def test_a_refusal_is_shown_as_text_and_can_be_put_right(page):
    page.type("options", "<b>zmax</b>=1")
    page.wait("error", "'<b>zmax</b>'")
    page.type("options", "zmax=2.5")
    page.wait("status", "3 of 4 points")
    assert page["error"].text == ""


@pytest.mark.parametrize("span", [0.1, 100, 300_000])
def test_the_resolution_fits_the_cloud(visit, daemon, tmp_path, span):
    np.save(tmp_path / "a.npy", np.random.default_rng(1).uniform(0, span, (10_000, 3)))
    page = visit(daemon.url)
    page["files"].send_keys(str(tmp_path / "a.npy"))
    page.wait("status", "10000 of 10000 points")
    assert 50 <= int(re.search(r"(\d+) x", page["status"].text)[1]) <= 300


def test_a_map_is_watched_through_a_restart_until_it_is_deleted(visit, start_daemon, tmp_path):
    flags, address = ("--state-dir", tmp_path), free_address()
    daemon = start_daemon(*flags, listen=address)
    site = Map.create(daemon, "site", resolution=1, bounds=(0, 0, 4, 3))
    page = visit(daemon.url)
    page.pick("maps", "site")
    page.wait("status", "version 0")
    site.add([[0.5, 0.5, 1], [3.5, 2.5, 3]])
    page.wait("status", "version 1")
    assert page.find(HIGH)[0] > 0
    daemon.kill()
    page.wait("error", "Cannot reach")
    start_daemon(*flags, listen=address)
    site.add([[0.5, 2.5, 9]])
    page.wait("status", "version 2")
    assert page.find(HIGH)[0] < 0
    page.browser.refresh()
    page.wait("status", "version 2")
    site.call("DELETE")
    page.wait("error", "site")


def test_the_token_opens_files_and_maps_and_stays_out_of_sight(visit, start_daemon, tmp_path):
    token = "reader-0123456789abcdef"
    (tmp_path / "tokens").write_text(f"read {token}\n")
    np.save(tmp_path / "cloud.npy", POINTS)
    page = visit(start_daemon("--token-file", tmp_path / "tokens", config="[map site]\nsize = 4x4\n").url)
    page.wait("error", "needs a token")
    page.drop(tmp_path / "cloud.npy")
    page.type("token", token)
    page.wait("status", "4 of 4 points")
    page.pick("maps", "site")
    page.wait("status", "version 0")
    assert "Bearer $GRIDMAPD_TOKEN" in page["curl"].text
    assert token not in page.browser.page_source + page.browser.current_url


@pytest.fixture
def yard(daemon):
    """Level ground of 8 x 6 m, of class 2 but for class 9 past x = 6. It has a post 1 m high at 2,4, a narrow
    gap at x = 4, and nothing north of y = 5."""
    x, y = (axis.ravel() for axis in np.meshgrid(np.arange(0.05, 8, 0.1), np.arange(0.05, 5, 0.1)))
    points = np.column_stack([x, y, (abs(x - 2) < 0.1) & (abs(y - 4) < 0.1), np.where(x > 6, 9, 2)])
    options = {"fill": 0.6, "robot_radius": 0.5, "inflation_radius": 1, "cost_scaling_factor": 3}
    made = Map.create(daemon, bounds=(0, 0, 8, 6), channels="kind=intensity:vote", **options)
    made.add(points[abs(x - 4) > 0.2])
    yield made
    made.call("DELETE")


@pytest.fixture
def watch(visit, daemon, yard):
    def go(layer):
        page = visit(f"{daemon.url}/#map={yard.name}&layer={layer}&{YARD_VIEW}")
        page.wait("caption", layer)
        return page

    return go


def test_codes_and_classes_have_the_colours_of_their_legend(watch):
    page = watch("cost")
    keys = page.legend()
    places = {
        "0 free": (1, 1),
        "253 the robot would touch": (2.3, 4),
        "254 blocked": (2, 4),
        "255 unknown": (2, 5.6),
    }
    assert [keys[text] for text in places] == [FREE, INSCRIBED, BLOCKED, UNKNOWN]
    assert [page.colors_at(*place) for place in places.values()] == [{keys[text]} for text in places]
    assert all(blue > red + 40 for red, _, blue in page.colors_at(2, 3.15)), "inflated is blue"

    page.pick("layer", "occupancy")
    page.wait("caption", "occupancy")
    assert [page.legend()[text] for text in ("free", "blocked", "unknown")] == [FREE, BLOCKED, UNKNOWN]
    assert [page.colors_at(*place) for place in places.values()] == [{FREE}, {FREE}, {BLOCKED}, {UNKNOWN}]
    assert "guessed, not seen" in page.legend()
    assert {FREE} < page.colors_at(4, 2), "the gap is free, and striped"

    page.pick("layer", "kind")
    page.wait("caption", "kind")
    keys = page.legend()
    assert (list(keys), len(set(keys.values()))) == (["class 2", "class 9"], 2)
    assert [page.colors_at(x, 3) for x in (1, 7)] == [{color} for color in keys.values()]


def test_the_robot_its_trail_and_the_map_s_pulse(watch, yard):
    page = watch("elevation")
    assert ROBOT not in page.colors_at(0, 0), "a batch with no pose has no robot"
    assert (page["scale"].text, page["scale"].rect["width"]) == ("2 m", 160)
    for version, (x, y) in enumerate([(1, 1), (5, 1), (5, 3)], 2):
        yard.add([[0, 0, -1]], pose=[x, y, 1, 0, 0, 0, 1])
        page.wait("status", f"version {version}")
    assert page.colors_at(5, 3) == {ROBOT}
    assert [ROBOT in page.colors_at(*place) for place in ((3, 1), (5, 2), (3, 2))] == [True, True, False]
    pulse = r"Last batch [\d.]+ s ago, [\d.]+ changes a second"
    eventually(lambda: yard.add([[1, 1, 0]]) and re.fullmatch(pulse, page["pulse"].text))


def test_a_profile_and_the_view_come_back_from_the_address(watch, visit):
    page = watch("filled")
    page["measure"].click()
    page.click_at((1, 4), (5, 4))
    summary = "filled along 4 m: 0 to 1 m (orange is guessed)"
    page.wait("summary", summary)
    chart = np.array(Image.open(io.BytesIO(page["chart"].screenshot_as_png)).convert("RGB"))
    post, gap = (np.nonzero((chart == color).all(axis=2)) for color in ((86, 180, 233), (230, 159, 0)))
    assert post[1][post[0] < 20].mean() / chart.shape[1] == pytest.approx(0.29, abs=0.03)
    assert gap[1].mean() / chart.shape[1] == pytest.approx(0.76, abs=0.03)

    page.pick("preset", "car")
    page.type("options", "fill=0")
    page["closer"].click()
    eventually(lambda: "at=4,3,120" in page.browser.current_url)
    address = page.browser.current_url
    visit("about:blank")
    page = visit(address)
    page.wait("summary", "filled along 4 m")
    assert "fill=0&preset=car" in page["curl"].text
    assert (page["scale"].text, page["scale"].rect["width"]) == ("1 m", 120)
    page["dismiss"].click()
    assert not page["profile"].is_displayed()
    assert "line=" not in page.browser.current_url


def test_a_zone_is_drawn_and_removed_by_mouse(watch, yard):
    page = watch("occupancy")
    page["fence"].click()
    page.click_at((1, 1), (1, 2), (2, 2))
    webdriver.ActionChains(page.browser).send_keys(webdriver.Keys.ESCAPE).perform()
    page["fence"].click()
    corners = [(5, 2), (7, 2), (7, 4), (5, 2)]
    page.click_at(*corners)
    page.wait("zones", "zone-")
    (zone,) = yard.get("/zones")["features"]
    assert np.array(zone["geometry"]["coordinates"][0]) == pytest.approx(np.array(corners), abs=0.02)
    eventually(lambda: FREE not in page.colors_at(6.5, 2.5))
    page["zones"].find_element("tag name", "button").click()
    eventually(lambda: page.colors_at(6.5, 2.5) == {FREE})
    assert yard.get("/zones")["features"] == []


def test_a_zone_that_is_refused_says_why(visit, start_daemon, tmp_path):
    token = "reader-0123456789abcdef"
    (tmp_path / "tokens").write_text(f"read {token}\n")
    daemon = start_daemon("--token-file", tmp_path / "tokens", config="[map site]\nsize = 4x4\n")
    page = visit(f"{daemon.url}/#map=site&{YARD_VIEW}")
    page.type("token", token)
    page.wait("pulse", "No batch yet")
    page["fence"].click()
    page.click_at((5, 2), (7, 2), (7, 4), (5, 2))
    page.wait("error", "token")
    assert token not in page.browser.current_url


def test_the_example_with_each_preset_and_its_downloads(visit, start_daemon, tmp_path):
    daemon = start_daemon(config="[preset goat]\nmax_step = 0.25\nmax_slope = 45\nmax_roughness = 1\n")
    page = visit(daemon.url)
    folder = tmp_path / "downloads"
    page.browser.execute_cdp_cmd(
        "Browser.setDownloadBehavior", {"behavior": "allow", "downloadPath": str(folder)}
    )

    def download(button, name):
        page[button].click()
        eventually(lambda: (folder / name).exists() and not list(folder.glob("*.crdownload")))
        return (folder / name).rename(tmp_path / name)

    page["example"].click()
    page.wait("status", "garden.ply\n240 x 160")
    page.pick("layer", "occupancy")
    page.wait("caption", "occupancy")
    stairs = np.s_[48:58, 145:160]  # From the north.
    assert (tifffile.imread(download("geotiff", "garden-occupancy.tif"))[stairs] == 100).any()
    page.pick("preset", "goat")
    page.wait("curl", "preset=goat")
    cells = tifffile.imread(download("geotiff", "garden-occupancy.tif"))
    assert (cells[stairs] == 0).all()
    assert set(np.unique(cells)) == {-1, 0, 100}

    picture = np.array(Image.open(download("png", "garden-occupancy.png")))
    assert np.array_equal((picture == (*BLOCKED, 255)).all(axis=2), cells == 100)
    assert np.array_equal(picture[..., 3] == 0, cells == -1)
    with tarfile.open(download("nav2", "garden-nav2.tar")) as archive:
        assert np.array_equal(np.array(Image.open(archive.extractfile("map.pgm"))) == 254, cells == 0)
    assert (
        daemon.rasterize(download("points", "garden.ply").read_bytes(), bounds="auto")["grid"]["width"] == 240
    )
    page.browser.refresh()
    page.wait("curl", "preset=goat")
    assert page["caption"].text.startswith("occupancy")


def test_the_example_shows_its_preset_and_keeps_it_to_itself(visit, daemon, tmp_path):
    page = visit(daemon.url)
    page["example"].click()
    page.wait("curl", "preset=wheeled")
    assert page["preset"].get_attribute("value") == "wheeled"
    np.save(tmp_path / "cloud.npy", POINTS)
    page.drop(tmp_path / "cloud.npy")
    page.wait("curl", "cloud.npy")
    assert (page["preset"].get_attribute("value"), "preset" in page["curl"].text) == ("", False)


def test_an_upload_shows_its_progress_to_the_end(visit, daemon, tmp_path):
    np.save(tmp_path / "a.npy", np.random.default_rng(1).uniform(0, 9, (100_000, 3)))
    page = visit(daemon.url)
    page.browser.execute_script(
        "window.stages = [];"
        "new MutationObserver(changes => stages.push(...changes.map(each => each.addedNodes[0].data)))"
        ".observe(arguments[0], {childList: true})",
        page["stage"],
    )
    page.drop(tmp_path / "a.npy")
    page.wait("status", "100000 of 100000 points")
    stages = "\n".join(page.browser.execute_script("return stages"))
    assert "Sending: 100% of 2.4 MB\nComputing...\nReceiving" in stages
    assert not page["working"].is_displayed()


def test_a_wrong_address_is_shown_as_text(visit, daemon, yard):
    page = visit(f"{daemon.url}/#map={yard.name}&preset=<img src=x>&layer=<b>&at=1,2,x&line=1,2")
    page.wait("error", "preset=<img src=x>")
    assert not page.browser.find_elements("css selector", "img, b")
    page.pick("preset", "")
    page.wait("caption", "elevation")
