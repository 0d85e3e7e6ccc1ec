"""The README's example and the guides: their code runs as it stands, and gives what its scene should."""

import os
import re
import subprocess
from functools import partial

import numpy as np
import pytest
import tifffile

import gridmapd
from harness import ROOT
from harness.gridmapd import program

pytestmark = pytest.mark.filterwarnings("error::gridmapd.CloudWarning")


def blocks_of(page):
    """Each block's language and code, but for the sections whose heading says "(needs ...)"."""
    sections = re.split(r"(?m)^(?=## )", (ROOT / page).read_text())
    text = "".join(section for section in sections if "(needs " not in section.partition("\n")[0])
    return re.findall(r"(?s)```(\w*)\n(.*?)```", text)


def follow(blocks, url=None):
    """Runs the blocks, with the daemon at `url` for the usual one. Gives the Python blocks' variables."""
    variables = {}
    with pytest.MonkeyPatch.context() as patch:
        if url:
            patch.setenv("GRIDMAPD_URL", url)
        for language, code in blocks:
            if language == "python":
                exec(code, variables)
            else:
                assert language == "sh"
                typed = code.replace("localhost:8600", url) if url else code
                subprocess.run(["bash", "-e", "-o", "pipefail", "-c", typed], check=True)
    return variables


@pytest.fixture(autouse=True)
def desk(backend, tmp_path, monkeypatch):
    """An empty folder, and the programs under test as the installed ones."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", str(program().parent), prepend=os.pathsep)
    monkeypatch.setattr(gridmapd, "serve", partial(gridmapd.serve, program=program(), backend=backend))


def test_the_readme_makes_a_living_map_in_ten_lines(capfd):
    [code] = [code for language, code in blocks_of("README.md") if language == "python"]
    assert len([line for line in code.splitlines() if line]) <= 10
    follow([("python", code)])
    assert capfd.readouterr().out.endswith("{'occupancy': array([  0., 100.,  -1.])}\n")


def test_the_robot_passes_the_crate_and_stays_on_the_quay(start_daemon, tmp_path):
    daemon = start_daemon("--state-dir", tmp_path / "maps")
    made = follow(blocks_of("docs/guides/robot.md"), daemon.url)
    assert (made["ahead"], made["crate"], made["water"]) == (0, 100, -1)
    assert list(made["result"].verdict) == ["free", "blocked", "unknown"]

    grid = made["grid"]
    assert (grid.shape, grid.origin) == ((200, 200), (-8, -10))
    x, y = np.meshgrid(grid.x, grid.y)
    by_the_crate = (abs(x - 4.5) < 0.8) & (abs(y) < 0.8)
    assert np.nanmax(grid["elevation"][by_the_crate]) == pytest.approx(0.5, abs=0.02)
    assert np.nanmax(abs(grid["elevation"][~by_the_crate])) < 0.01
    assert (grid["cost"][~by_the_crate] != 254).all()
    assert (grid["cost"][y < -3] == 255).all()


def test_the_survey_gives_the_hillside_the_tree_and_the_barn(daemon, capfd):
    follow(blocks_of("docs/guides/survey.md"), daemon.url)
    assert "The tallest thing is 15 m tall" in capfd.readouterr().out
    ground, surface, canopy, by_command = (
        tifffile.imread(f"{name}.tif").squeeze()[::-1][:80, :120]
        for name in ("ground", "surface", "canopy", "dtm")
    )
    y, x = np.mgrid[:80, :120] + 0.5
    from_tree = np.hypot(x - 60, y - 40)
    barn = np.maximum(abs(x - 90) - 6, abs(y - 20) - 4)
    assert abs(ground - (200 + 0.1 * x)).max() < 0.15
    assert canopy[from_tree < 1] == pytest.approx(15, abs=0.3)
    assert canopy[barn < 0] == pytest.approx(6, abs=0.2)
    assert canopy[(from_tree > 7) & (barn > 1)].max() < 0.2
    assert canopy == pytest.approx((surface - ground).clip(min=0), abs=1e-3)
    assert np.array_equal(by_command, ground)
    with tifffile.TiffFile("canopy.tif") as file:
        assert file.geotiff_metadata["ProjectedCSTypeGeoKey"] == 25832
        assert file.geotiff_metadata["ModelTiepoint"][3] == 500_000


def test_the_fleet_s_maps_join_and_the_dashboard_only_reads(start_daemon, tool, tmp_path, capfd):
    tool("curl")
    tool("openssl")
    configure, *rest = blocks_of("docs/guides/fleet.md")
    follow([configure])
    made = follow(rest, start_daemon("--config", tmp_path / "fleet.conf").url)
    printed = capfd.readouterr().out
    assert "cart-2 is at [12, 0, 0.6] after 1 changes" in printed
    assert 'gridmapd_map_version{map="cart-2"} 1' in printed
    assert made["pallets"]["elevation"] == pytest.approx([0.3, 0.3], abs=0.01)
    assert list(made["pallets"]["occupancy"]) == [100, 100]
    assert list(made["site"].sample([(0, 2), (12, 2), (25, 0)], "occupancy")["occupancy"]) == [0, 0, -1]
    with pytest.raises(gridmapd.DaemonError, match="403"):
        made["dashboard"].delete_map("cart-1")
