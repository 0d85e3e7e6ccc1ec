"""The service on machines whose GPU is late, unusable or absent: made-up devices, in a mount namespace."""

import re
import subprocess

import pytest

from harness import ROOT
from harness.gridmapd import Daemon, program
from harness.process import StartError

UNIT = (ROOT / "systemd/gridmapd.service").read_text()
CARD = "echo pci:v{}d00002330sv000010DEsd000016C1bc{}sc02i00 >/sys/bus/pci/devices/0/modalias"
DEVICES = {
    "node": "touch /dev/nvidia0",
    "jetson": "touch /dev/nvhost-gpu",
    "card": CARD.format("000010DE", "03"),
    "bridge": CARD.format("000010DE", "06"),
    "other card": CARD.format("00008086", "03"),
    "none": "true",
}
HIDE = """for place in /dev /sys/bus /proc/driver; do mount -t tmpfs none $place; done
mkdir -p /sys/bus/pci/devices/0"""
NOT_READY, READY = 802, 0  # What cuInit says before the fabric manager runs, and after.


@pytest.fixture
def boot(tmp_path, tool):
    """Starts the daemon with the unit's variables, and gives the backend that it took."""
    isolated = [tool("unshare"), "--map-root-user", "--mount", "sh", "-ec"]
    if subprocess.run([*isolated, HIDE], capture_output=True).returncode:
        pytest.skip("NO MOUNT NAMESPACES here")

    def start(device, driver, *flags, as_service=True):
        library = tmp_path / "libcuda.so.1"
        if driver is None:
            library.write_text("Hides the machine's own, and cannot be loaded.")
        else:
            source = f"int cuInit(unsigned flags) {{ return {driver}; }}"
            subprocess.run(
                [tool("cc"), "-shared", "-xc", "-o", library, "-"], input=source.encode(), check=True
            )
        env = dict(re.findall(r"(?m)^Environment=(GRIDMAPD_\w+)=(.*)", UNIT)) if as_service else {}
        script = f'{HIDE}\n{DEVICES[device]}\nexec "$0" "$@"'
        daemon = Daemon(
            tmp_path,
            *[*isolated[1:], script, program(), "--listen=127.0.0.1:0", *flags],
            binary=isolated[0],
            listen=None,
            env={**env, "LD_LIBRARY_PATH": str(tmp_path)},
        )
        try:
            return daemon.get("/healthz").json()["backend"]
        finally:
            assert daemon.stop() == 0

    return start


@pytest.mark.parametrize(
    ("device", "driver"), [("node", NOT_READY), ("node", None), ("jetson", NOT_READY), ("card", NOT_READY)]
)
def test_the_service_is_restarted_while_the_gpu_is_not_ready(boot, device, driver):
    if b"this build has no GPU backend" in program().read_bytes():
        assert boot(device, driver) == "cpu"  # It has nothing to wait for.
        return
    with pytest.raises(StartError, match=r"GPU is not ready.*backend = cpu") as failure:
        boot(device, driver)
    assert failure.value.status == 1
    assert re.search(r"(?m)^Restart=on-failure$", UNIT)
    assert "1" not in re.findall(r"(?m)^RestartPreventExitStatus=(.*)", UNIT)[0].split()


@pytest.mark.parametrize(
    ("device", "driver"),
    [("none", NOT_READY), ("bridge", NOT_READY), ("other card", NOT_READY), ("card", None), ("node", READY)],
)
def test_it_takes_the_cpu_where_waiting_would_not_help(boot, device, driver):
    assert boot(device, driver) == "cpu"


def test_it_does_not_wait_in_a_shell_or_if_told_to_take_the_cpu(boot):
    assert boot("node", NOT_READY, as_service=False) == "cpu"
    assert boot("node", NOT_READY, "--backend=cpu") == "cpu"
