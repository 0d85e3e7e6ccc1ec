"""Makes the client's wheel, and one of a built daemon with all that it needs. It compiles nothing."""

import argparse
import os
import platform
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from notices import write_notices

HERE = Path(__file__).resolve().parent
ROOT = HERE.parents[1]
# auditwheel leaves these to the machine.
SYSTEM_LIBRARY = re.compile(r"lib(c|m|dl|rt|pthread|resolv|gcc_s|stdc\+\+|z)\.so")
METADATA = """\
Metadata-Version: 2.1
Name: gridmapd-daemon
Version: {version}
Summary: gridmapd, a daemon that turns point clouds into grid maps, with its libraries
License: Apache-2.0, and for its libraries those in licenses/BUNDLED
Requires-Python: >=3.10
"""
WHEEL = (
    "Wheel-Version: 1.0\nGenerator: make_wheels.py\nRoot-Is-Purelib: false\nTag: py3-none-linux_{machine}\n"
)


def output_of(*command: str | Path) -> str:
    # auditwheel looks for patchelf on the PATH.
    env = {**os.environ, "PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}"}
    result = subprocess.run(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, env=env)
    if result.returncode:
        sys.exit(f"{result.stdout}\nmake_wheels: this failed: {' '.join(map(str, command))}")
    return result.stdout


def make_client_wheel(scratch: Path, out: Path) -> None:
    """From a copy, as setuptools leaves files behind and packs those of earlier builds."""
    leftovers = shutil.ignore_patterns("build", "*.egg-info", "__pycache__")
    source = shutil.copytree(ROOT / "clients/python", scratch / "client", ignore=leftovers)
    shutil.copy(ROOT / "LICENSE", source)
    output_of(sys.executable, "-m", "pip", "wheel", "--no-deps", "--no-build-isolation", "-w", out, source)


def lay_out_package(build: Path, cache: dict[str, str], package: Path) -> list[Path]:
    """As an installation, where the daemon finds LASzip and proj.db. Returns the system's files in it."""
    shutil.copytree(HERE / package.name, package, ignore=shutil.ignore_patterns("__pycache__"))
    private = package / "lib/gridmapd"
    private.mkdir(parents=True)
    (package / "bin").mkdir()
    output_of("strip", "-o", package / "bin/gridmapd", build / "gridmapd")

    database = Path(cache["GRIDMAPD_PROJ_DATABASE"])
    if not database.is_file():
        sys.exit("make_wheels: the build found no proj.db; name it with -DGRIDMAPD_PROJ_DATABASE=FILE")
    shutil.copyfile(database, private / "proj.db")
    libraries = re.findall(r"=> (/.*) \(0x", output_of("ldd", build / "gridmapd"))
    borrowed = [database, *(path for path in map(Path, libraries) if not SYSTEM_LIBRARY.match(path.name))]

    laszip = Path(cache["GRIDMAPD_LASZIP"])
    if not laszip.is_file():
        print("NO LASZIP in this build: the wheel will refuse LAZ files.", file=sys.stderr)
        return borrowed
    shutil.copyfile(laszip, private / "liblaszip.so.8")
    return [*borrowed, laszip] if laszip.is_relative_to("/usr") else borrowed  # `copyright` covers conda's.


def make_daemon_wheel(build: Path, scratch: Path, out: Path, compression: int) -> None:
    cache = dict(re.findall(r"(?m)^(\w+):\w+=(.*)", (build / "CMakeCache.txt").read_text()))
    version, tree = cache["CMAKE_PROJECT_VERSION"], scratch / "daemon"
    borrowed = lay_out_package(build, cache, tree / "gridmapd_daemon")

    about = tree / f"gridmapd_daemon-{version}.dist-info"
    licences = about / "licenses"
    licences.mkdir(parents=True)
    (about / "METADATA").write_text(METADATA.format(version=version))
    (about / "WHEEL").write_text(WHEEL.format(machine=platform.machine()))
    (about / "entry_points.txt").write_text("[console_scripts]\ngridmapd = gridmapd_daemon:main\n")
    shutil.copy(ROOT / "LICENSE", licences)
    shutil.copy(ROOT / "packaging/copyright", licences)
    write_notices(borrowed, licences)

    output_of(sys.executable, "-m", "wheel", "pack", "-d", scratch, tree)
    repair = ["-m", "auditwheel", "repair", "--plat=auto", f"--zip-compression-level={compression}"]
    output_of(sys.executable, *repair, "-w", out, *scratch.glob("*.whl"))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path, help="the CMake build folder that holds gridmapd")
    parser.add_argument("out", type=Path, help="the folder for the wheels, whose older ones are replaced")
    parser.add_argument("--compression", type=int, choices=range(10), default=6, help="zip's level")
    arguments = parser.parse_args()
    if not all((arguments.build / name).is_file() for name in ("gridmapd", "CMakeCache.txt")):
        parser.error(f"{arguments.build} is no build folder with a gridmapd in it")
    with tempfile.TemporaryDirectory() as folder:
        scratch, made = Path(folder), Path(folder, "made")
        make_client_wheel(scratch, made)
        make_daemon_wheel(arguments.build, scratch, made, arguments.compression)
        arguments.out.mkdir(parents=True, exist_ok=True)
        for wheel in sorted(made.iterdir()):
            for older in arguments.out.glob(f"{wheel.name.partition('-')[0]}-*.whl"):
                older.unlink()
            print(shutil.copy(wheel, arguments.out))


if __name__ == "__main__":
    main()
