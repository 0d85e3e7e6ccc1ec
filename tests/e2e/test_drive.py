"""The simulated drive of `./run drive`: the map that it makes, and the program's start and end."""

import os
import re
import runpy
import signal
import subprocess
import sys
from types import SimpleNamespace

import numpy as np
import pytest

from gridmapd import Client, Unreachable
from harness import ROOT
from harness.gridmapd import program
from harness.maps import Map
from harness.operating import eventually
from simulator.runs import BLOCKED, FREE, Cells
from simulator.world import Box

PROGRAM = ROOT / "clients/drive.py"
drive = SimpleNamespace(**runpy.run_path(str(PROGRAM)))


def test_the_pit_is_never_free_the_stairs_are_and_walkers_leave_no_trail(start_daemon):
    daemon = start_daemon()
    with Client(daemon.url) as client:
        for k, t in enumerate(drive.sweeps(drive.open_map(client))):
            if k % 5:
                continue
            cells = Cells(Map(daemon, "drive").content("/cells", format="arrays", layers="occupancy,filled"))
            assert not (cells.occupancy[cells.inside([drive.PIT], -0.1)] == FREE).any(), t
            if k == 30:  # Beside the walkers, of whom the first has come 3 m.
                walker = drive.walkers(t)[0]
                behind = walker._replace(x=(drive.walkers(0)[0].x[0], drive.walkers(t - 1)[0].x[0]))
                assert (cells.occupancy[cells.inside([walker], 0.1)] == BLOCKED).any()
                assert (cells.occupancy[cells.inside([behind], 0.1)] == FREE).all()
            if k == 90:  # On the terrace.
                break
    way = cells.inside([Box((0, 11), (-0.5, 0.5), None)])
    assert (cells.occupancy[way] == FREE).all()
    # The ground that was mapped first has risen with the odometry, so the drift has left no step.
    risen = drive.drift(t)[2]
    assert risen > 0.08
    for x, height in ((1, 0), (7, 0), (10.6, 0.85)):
        assert np.median(cells.filled[cells.near((x, 0), 0.4)]) == pytest.approx(height + risen, abs=0.03)


@pytest.mark.parametrize("stop", ["Ctrl-C", "kill"])
def test_it_prints_the_viewer_s_address_and_takes_its_daemon_with_it(stop):
    env = os.environ | {"PYTHONPATH": f"{ROOT}/tests:{ROOT}/clients/python"}
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    # A test run in the background inherits an ignored SIGINT, which a terminal's job does not.
    command = ["env", "--default-signal=INT", sys.executable, PROGRAM, program()]
    with subprocess.Popen(command, env=env, start_new_session=True, **pipes) as process:
        try:
            client = Client(re.search(r"(http://\S+)/#map=drive", process.stdout.readline())[1], retries=0)
            eventually(lambda: client.map("drive").describe()["version"] >= 2)
        finally:
            if stop == "Ctrl-C":
                os.killpg(process.pid, signal.SIGINT)
            else:
                process.terminate()
        assert (process.communicate()[1], process.returncode) == ("", 0)
    with pytest.raises(Unreachable):
        client.health()
