"""The viewer, in Chromium. What it draws is checked on screenshots."""

import io
import json
import re
import subprocess

import numpy as np
import pytest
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
