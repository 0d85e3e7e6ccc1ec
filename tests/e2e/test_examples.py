"""What a new user runs first: the curl walk-through, and the park."""

import os
import re
import subprocess
import sys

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


def test_the_park_blocks_a_class_and_a_zone(daemon):
    """The robot's nose is 0.4 m ahead, and both the pond and the bed begin 2 m away."""
    env = os.environ | {"PYTHONPATH": str(ROOT / "clients/python")}
    command = [sys.executable, "-W", "error", ROOT / "clients/park.py", daemon.url]
    assert subprocess.check_output(command, env=env, text=True).splitlines() == [
        "past the pond: free",
        "into the pond: blocked after pose 5",
        "into the flower bed: blocked after pose 5",
        "far away: unknown after pose 2",
    ]
