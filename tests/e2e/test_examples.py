"""What a new user runs first: the curl walk-through."""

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
