"""Draws each terrain layer of the demo scene into this folder. Run it after ./run build."""

import io
import subprocess
import sys
import tempfile
from pathlib import Path

from PIL import Image

HERE = Path(__file__).resolve().parent
sys.path.insert(0, str(HERE.parents[1] / "tests"))

from harness.gridmapd import Daemon, program  # noqa: E402

# The scene has no robot in it, so there is no body for min_range to drop.
SCENE = "fields=xyzi&bounds=-30,-12,30,12&sensor=0,0,1.7&preset=wheeled&min_range=0&robot_height=1.6"
SCALES = {
    "median": ("viridis", "0,3"),
    "p95": ("viridis", "0,3"),
    "filled": ("viridis", "0,3"),
    "ground": ("viridis", "0,1.5"),
    "height": ("viridis", "0,3"),
    "floor": ("viridis", "0,3"),
    "seen": ("viridis", "0,1"),
    "upper_bound": ("viridis", "0,3"),
    "slope": ("magma", "0,45"),
    "normal_x": ("diverging", "-0.5,0.5"),
    "normal_y": ("diverging", "-0.5,0.5"),
    "normal_z": ("viridis", "0,1"),
    "roughness": ("magma", "0,0.1"),
    "step": ("magma", "0,0.3"),
    "traversability": ("viridis", "0,1"),
    "occupancy": ("magma", "-50,100"),
    "distance": ("viridis", "0,5"),
    "cost": ("magma", "0,255"),
}


def save_small(png: bytes, path: Path) -> None:
    """With a palette, and empty cells in white."""
    picture = Image.open(io.BytesIO(png)).convert("RGBA")
    on_white = Image.alpha_composite(Image.new("RGBA", picture.size, "white"), picture)
    on_white.convert("RGB").quantize(96, Image.Quantize.MAXCOVERAGE).save(path, optimize=True)


def main() -> None:
    street = subprocess.check_output([program().parent / "clients/street_scene"])
    with tempfile.TemporaryDirectory() as folder:
        daemon = Daemon(Path(folder))
        try:
            for layer, (colormap, ends) in SCALES.items():
                answer = daemon.answer(
                    street, SCENE, layers=layer, format="png", colormap=colormap, range=ends
                )
                save_small(answer, HERE / f"{layer}.png")
        finally:
            daemon.stop()


if __name__ == "__main__":
    main()
