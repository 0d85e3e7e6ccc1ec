"""Makes drive.gif and viewer.png: the viewer in Chromium, during a lap of the simulated drive.

PYTHONPATH=tests:clients:clients/python .venv/bin/python docs/draw_viewer.py build/gridmapd
"""

import io
import itertools
import shutil
import sys
from pathlib import Path

from drive import LAP, SPEED, open_map, sweeps
from PIL import Image
from selenium.webdriver.chrome.webdriver import WebDriver
from selenium.webdriver.support.wait import WebDriverWait

import gridmapd
from harness.browser import open_browser

HERE = Path(__file__).parent
SWEEPS_A_FRAME, FRAME_MS = 5, 150
POND = [(-4.2, 4.8), (-2.6, 6.2), (-3, 7.8), (-4.4, 7.6)]


def wait_for(browser: WebDriver, element: str, text: str) -> None:
    WebDriverWait(browser, 60, 0.02).until(lambda _: text in browser.find_element("id", element).text)


def resize(browser: WebDriver, width: int, height: int) -> None:
    metrics = {"width": width, "height": height, "deviceScaleFactor": 1, "mobile": False}
    browser.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", metrics)


def picture_of(browser: WebDriver, tag: str) -> Image.Image:
    return Image.open(io.BytesIO(browser.find_element("tag name", tag).screenshot_as_png)).convert("RGB")


def save_film(frames: list[Image.Image]) -> None:
    # One palette, so that a frame stores only the pixels that changed.
    palette = frames[len(frames) // 2].quantize(48, Image.Quantize.FASTOCTREE)
    first, *rest = (frame.quantize(palette=palette, dither=Image.Dither.NONE) for frame in frames)
    first.save(HERE / "drive.gif", save_all=True, append_images=rest, duration=FRAME_MS, loop=0)


def main() -> None:
    with (
        gridmapd.serve(program=sys.argv[1], listen="127.0.0.1:0") as client,
        open_browser(shutil.which("chromium") or "", shutil.which("chromedriver") or "") as browser,
    ):
        target, frames = open_map(client), []
        resize(browser, 1120, 430)
        browser.get(f"{client.url}/#map=drive&layer=cost&at=10,2,24")
        driving = enumerate(sweeps(target))
        for k, t in driving:
            if k % SWEEPS_A_FRAME == 0:
                wait_for(browser, "status", f"version {k + 1}")
                frames.append(picture_of(browser, "main"))
            if t >= LAP / SPEED:
                break
        save_film(frames)

        resize(browser, 1280, 800)
        target.put_zone("pond", POND)
        browser.get(f"{client.url}/#map=drive&layer=cost&at=8,2,32&line=2,-2.4,13,1")
        wait_for(browser, "zones", "pond")
        for k, _ in itertools.islice(driving, 110):  # Up the stairs again, for a trail.
            wait_for(browser, "status", f"version {k + 2}")
        picture_of(browser, "body").save(HERE / "viewer.png", optimize=True)


if __name__ == "__main__":
    main()
