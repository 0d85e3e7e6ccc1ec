"""What a new user runs first: the curl walk-through, the demo and the systemd unit."""

import re
import subprocess

import pytest

from harness import ROOT
from harness.gridmapd import program

# A command with its continuation lines, then what it prints.
EXAMPLE = re.compile(r"^\$ ((?:.*\\\n)*.*)\n((?:(?!\$ |```).*\n)*)", re.MULTILINE)


@pytest.fixture
def build():
    if not (program().parent / "clients/street_scene").is_file():
        pytest.skip("NO street_scene: GRIDMAPD_BIN is not in a whole build folder")
    return program().parent


def test_the_walk_through_prints_what_it_shows(daemon, tool, build, tmp_path):
    tool("curl")
    (tmp_path / "build").symlink_to(build)
    examples = EXAMPLE.findall((ROOT / "clients/curl.md").read_text())
    assert len(examples) > 5
    for command, shown in examples:
        typed = command.replace("localhost:8600", daemon.url)
        printed = subprocess.check_output(["bash", "-ec", typed], cwd=tmp_path, text=True)
        parts = "".join(shown.split()).split("...")
        assert re.fullmatch(".*".join(map(re.escape, parts)), "".join(printed.split())), command


def test_the_unit_is_valid(tool, tmp_path):
    unit = tmp_path / "gridmapd.service"
    text = (ROOT / "systemd/gridmapd.service").read_text()
    unit.write_text(text.replace("/usr/local/bin/gridmapd", str(program())))
    result = subprocess.run([tool("systemd-analyze"), "verify", unit], capture_output=True, text=True)
    assert result.returncode == 0, result.stderr
    assert "gridmapd.service" not in result.stdout + result.stderr
