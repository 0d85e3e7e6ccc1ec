"""What a build makes of the CUDA toolkit that it finds, and what other build tools make of the repository."""

import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest

from harness import ROOT

pytestmark = pytest.mark.usefixtures("release_build")  # Once is enough.

ROS = Path(os.environ.get("GRIDMAPD_ROS") or ROOT / ".deps/ros")


def configure(cmake, folder, *options, **env):
    return subprocess.run(
        [cmake, "--preset", "package", "-B", folder / "build", *options],
        cwd=ROOT,
        env={**os.environ, "CUDAARCHS": "", **env},
        capture_output=True,
        text=True,
    )


@pytest.fixture
def cmake(tool):
    tool("ninja")
    return tool("cmake")


@pytest.fixture
def old_nvcc(tmp_path):
    """As Ubuntu 22.04's, which cannot even compile CMake's trial with that release's GCC."""
    path = tmp_path / "nvcc"
    path.write_text(
        '#!/bin/sh\n[ "$1" = --version ] && echo "Cuda compilation tools, release 11.5, V11.5.119"\n'
    )
    path.chmod(0o755)
    return path


def test_an_old_nvcc_means_a_cpu_build_and_a_message(cmake, tmp_path, old_nvcc):
    result = configure(cmake, tmp_path, "--log-level=NOTICE", CUDACXX=str(old_nvcc))
    assert result.returncode == 0, result.stderr
    assert re.search("NO GPU BACKEND.*CUDA 12.*CUDA 11.5", result.stderr)
    assert "gpu/absent.c" in (tmp_path / "build/build.ninja").read_text()

    result = configure(cmake, tmp_path, "-DGRIDMAPD_CUDA=ON", CUDACXX=str(old_nvcc))
    assert result.returncode != 0
    assert "11.5" in result.stderr


def test_packages_are_for_every_gpu_that_the_toolkit_knows(cmake, tmp_path, tool):
    listed = subprocess.check_output([tool("nvcc"), "--list-gpu-code"], text=True)
    known = {int(gpu) for gpu in re.findall(r"sm_(\d+)", listed) if int(gpu) >= 75}
    if 90 not in known:
        pytest.skip("NO CUDA 12 or later")
    assert configure(cmake, tmp_path, CUDACXX=tool("nvcc")).returncode == 0
    codes = " ".join(re.findall(r"code=\[(.*?)\]", (tmp_path / "build/build.ninja").read_text()))
    assert set(map(int, re.findall(r"sm_(\d+)", codes))) == known
    assert set(map(int, re.findall(r"compute_(\d+)", codes))) == {max(known)}


def test_colcon_and_catkin_pass_over_the_top(tmp_path):
    if not (ROS / "installed.txt").is_file():
        pytest.skip(f"NO ROS 2: run tests/ros/install.sh {ROS}")
    top = tmp_path / "src/gridmapd"
    shutil.copytree(ROOT / "clients/ros", top / "clients/ros")
    for path in ROOT / "CMakeLists.txt", *ROOT.glob("*_IGNORE"):
        shutil.copy(path, top)

    def said(program, *arguments):
        env = {**os.environ, "COLCON_HOME": str(tmp_path)}
        return subprocess.check_output([ROS / "bin" / program, *arguments], cwd=tmp_path, env=env, text=True)

    assert (
        said("python", "-c", "import catkin_pkg.packages as p; print(p.find_package_paths('src'))") == "[]\n"
    )
    said("colcon", "build", "--paths", "src/gridmapd", "src/gridmapd/clients/ros")
    assert [path.name for path in (tmp_path / "build").iterdir() if path.is_dir()] == ["gridmapd_ros"]
