"""The wheels of `./run wheel`, made from the build under test and installed alone in a new environment."""

import json
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from harness import ROOT
from harness.gridmapd import Daemon, document_of, program

pytestmark = pytest.mark.usefixtures("release_build")

BUILD = program().parent
# What every Linux has, and so a wheel may count on.
SYSTEM = re.compile(r"ld-linux|lib(c|m|dl|rt|pthread|resolv|gcc_s|stdc\+\+|z)[.-]")
SURVEY = """if True:
    import gridmapd, json, os, pathlib, re
    with gridmapd.serve() as client:
        grid = client.rasterize("survey.laz", bounds="auto", resolution=1, layers=["max"], crs="EPSG:2263")
        me = os.getpid()
        children = pathlib.Path(f"/proc/{me}/task/{me}/children").read_text().split()
        daemon = pathlib.Path("/proc", children[-1])
        files = re.findall(r"(?m) (/.*\\.so.*)$", (daemon / "maps").read_text())
        files += [name for name in map(os.path.realpath, daemon.glob("fd/*")) if name.endswith(".db")]
    print(json.dumps([grid["max"].item(), grid.units[0], files]))"""


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    """NumPy is lent, so that nothing is downloaded."""
    folder = tmp_path_factory.mktemp("wheels")
    make = [ROOT / "packaging/wheel/make_wheels.py", BUILD, folder, "--compression=1"]
    subprocess.run([sys.executable, *make], check=True)
    wheels = sorted(folder.glob("*.whl"))
    assert [wheel.name.split("-")[0] for wheel in wheels] == ["gridmapd", "gridmapd_daemon"]
    assert "manylinux" in wheels[1].name
    home = folder / "a new home"
    subprocess.run([sys.executable, "-m", "venv", home], check=True)
    subprocess.run(
        [home / "bin/python", "-m", "pip", "install", "--no-index", "--no-deps", *wheels], check=True
    )
    [site] = home.glob("lib/*/site-packages")
    for part in Path(np.__file__).parents[1].glob("numpy*"):
        (site / part.name).symlink_to(part)
    return home


@pytest.mark.parametrize("env", [{}, {"PROJ_DATA": "/absent", "PROJ_LIB": "/absent"}], ids=["bare", "misled"])
def test_serve_reads_laz_and_knows_coordinate_systems(home, tmp_path, env):
    if "GRIDMAPD_LASZIP-NOTFOUND" in (BUILD / "CMakeCache.txt").read_text():
        pytest.skip("NO LASZIP in this build, so none was installed")
    survey = pytest.importorskip("laspy").create(point_format=3)
    survey.x, survey.y, survey.z = np.array([[0.25, 0.5], [0.25, 0.5], [3, 7]])
    survey.write(tmp_path / "survey.laz")
    command = [home / "bin/python", "-W", "error", "-c", SURVEY]
    top, unit, files = json.loads(subprocess.check_output(command, cwd=tmp_path, env=env))
    assert top == 7
    assert unit == pytest.approx(1200 / 3937, rel=1e-9)  # Only the database says so.
    own = {Path(file).name for file in files if home in Path(file).parents}
    assert {"liblaszip.so.8", "proj.db"} <= own
    others = {Path(file).name for file in files} - own
    assert [
        name for name in others if not SYSTEM.match(name) and not name.startswith(("libcuda", "libnv"))
    ] == []


def test_gridmapd_is_a_command(home, tmp_path, cpu_daemon):
    daemon = Daemon(tmp_path, binary=home / "bin/gridmapd", backend="cpu")
    try:
        assert document_of(daemon.get("/healthz"))["version"] == cpu_daemon.get("/healthz").json()["version"]
        assert daemon.get("/").content == cpu_daemon.get("/").content
    finally:
        assert daemon.stop() == 0


def test_each_bundled_file_has_its_licence(home, tool):
    tool("dpkg-query")
    [licences] = home.glob("lib/*/site-packages/gridmapd_daemon-*/licenses")
    listed = dict(re.findall(r"(?m)^([^.\s]+)\S*  (\S+)  \S+=\S+$", (licences / "BUNDLED").read_text()))
    libraries = [path.name for path in home.glob("lib/*/site-packages/gridmapd_daemon.libs/*")]
    assert len(libraries) > 10
    for name in ["proj.db", *libraries]:
        assert (licences / listed[re.sub(r"-[0-9a-f]{8}$", "", name.split(".")[0])]).stat().st_size
