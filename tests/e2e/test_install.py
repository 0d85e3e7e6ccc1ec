"""What `cmake --install` and the .deb put on a machine. tests/systemd tries the units under systemd."""

import re
import shlex
import subprocess
from pathlib import Path

import pytest

from harness import ROOT, cloud_files
from harness.gridmapd import Daemon, document_of, program
from harness.input_checks import expect_cloud

pytestmark = pytest.mark.usefixtures("release_build")

CLOUD = cloud_files.sample(500)
BUILD = program().parent
UNITS = ["gridmapd.service", "gridmapd@0.service"]


def output_of(*command):
    result = subprocess.run(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)
    assert result.returncode == 0, result.stdout
    return result.stdout


@pytest.fixture(scope="module")
def prefix(tmp_path_factory, tool):
    folder = tmp_path_factory.mktemp("prefix")
    output_of(tool("cmake"), "--install", BUILD, "--prefix", folder)
    return folder


@pytest.fixture(scope="module")
def package(tmp_path_factory, tool):
    """The .deb, unpacked, with its control files in DEBIAN/."""
    tool("dpkg-shlibdeps")
    folder = tmp_path_factory.mktemp("package")
    output_of(tool("cpack"), "--config", BUILD / "CPackConfig.cmake", "-B", folder)
    output_of("dpkg-deb", "--raw-extract", *folder.glob("*.deb"), folder / "root")
    return folder / "root"


@pytest.fixture(params=["prefix", "package"])
def tree(request):
    return request.getfixturevalue(request.param)


@pytest.fixture
def installed(tree, tmp_path):
    """The daemon, started as its unit says."""
    unit = next(tree.rglob("gridmapd.service")).read_text()
    binary, _, config, *_ = shlex.split(re.findall(r"(?m)^ExecStart=(.*)", unit)[0])
    root = tree if (tree / "DEBIAN").is_dir() else ""
    binary, config = Path(f"{root}{binary}"), Path(f"{root}{config}")
    assert tree in binary.parents
    no_hints = {"GRIDMAPD_LASZIP": "", "LD_LIBRARY_PATH": ""}
    daemon = Daemon(
        tmp_path, "--config", config, "--state-dir", tmp_path / "maps", binary=binary, env=no_hints
    )
    yield daemon
    assert daemon.stop() == 0


def mapped_files(daemon):
    return set(map(Path, re.findall(r"(?m) (/.*)$", Path(f"/proc/{daemon.process.pid}/maps").read_text())))


def test_the_installed_daemon_works_without_the_checkout(installed, tree, tmp_path):
    binary = installed.process.args[0]
    assert not re.search("RPATH|RUNPATH", output_of("readelf", "-d", binary))
    assert b".deps/laszip" not in binary.read_bytes()
    expect_cloud(installed, cloud_files.pcd(CLOUD), CLOUD)
    assert installed.request("PUT", "/v1/maps/yard?preset=wheeled").status_code == 201
    assert document_of(installed.request("POST", "/v1/maps/yard/points", json=[[1, 1, 0]]))["version"] == 1
    assert document_of(installed.get("/openapi.json"))["paths"]
    assert not [path for path in mapped_files(installed) if ROOT in path.parents and tree not in path.parents]
    assert installed.stop() == 0
    assert (tmp_path / "maps/yard.sqlite").is_file()


def test_the_installed_daemon_reads_laz_if_the_build_found_laszip(installed, tree):
    found = re.findall(r"(?m)^GRIDMAPD_LASZIP:\w+=(/.*)", (BUILD / "CMakeCache.txt").read_text())
    if not found:
        pytest.skip("NO LASZIP in this build, so none was installed")
    expect_cloud(installed, cloud_files.las_by_laspy(CLOUD, 3, compress=True), CLOUD)
    [loaded] = [path for path in mapped_files(installed) if "liblaszip" in path.name]
    # The system's own library is not copied.
    is_the_systems = loaded.samefile(found[0]) and found[0].startswith(("/lib", "/usr/lib"))
    assert tree in loaded.parents or is_the_systems


def test_installing_again_keeps_an_edited_configuration(prefix):
    config = prefix / "etc/gridmapd/gridmapd.conf"
    config.write_text(config.read_text() + "# edited\n")
    output_of("cmake", "--install", BUILD, "--prefix", prefix)
    assert config.read_text().endswith("# edited\n")


def test_the_package_declares_its_configuration_and_libraries(package):
    conffiles = (package / "DEBIAN/conffiles").read_text().split()
    assert conffiles == [f"/{path.relative_to(package)}" for path in package.glob("etc/*/*")]
    depends = re.findall(r"(?m)^Depends: (.*)", (package / "DEBIAN/control").read_text())[0]
    for library in "libmicrohttpd", "libsqlite3", "libsystemd", "libuv":
        assert library in depends
    # The CUDA runtime and a bundled LASzip need it. A package with neither may not.
    needed = output_of("readelf", "-d", package / "usr/bin/gridmapd", *package.glob("usr/lib/gridmapd/*"))
    assert ("libstdc++" in depends) == ("libstdc++" in needed)
    assert "cuda" not in depends
    assert (package / "usr/lib/sysusers.d/gridmapd.conf").is_file()


def test_the_installed_docs_have_no_dead_links(tree):
    [docs] = tree.glob("**/share/doc/gridmapd")
    links = [
        (page, link)
        for page in docs.rglob("*.md")
        for link in re.findall(r"\]\((?!\w+:)([^)#\s]+)", re.sub(r"(?s)```.*?```", "", page.read_text()))
    ]
    assert len(links) > 50
    assert [f"{page.name}: {link}" for page, link in links if not (page.parent / link).is_file()] == []


def test_each_program_has_a_manual_page_with_its_flags(prefix, tool):
    for binary in (prefix / "bin").iterdir():
        page = output_of(tool("man"), "--warnings", "-l", prefix / f"share/man/man1/{binary.name}.1")
        assert "warning:" not in page
        flags = re.findall(r"(?m)^  (?:-\w, )?(--[a-z-]+)", output_of(binary, "--help"))
        assert flags
        assert [flag for flag in flags if flag not in page] == []


@pytest.mark.parametrize("unit", [*UNITS, "gridmapd.socket"])
def test_a_unit_is_valid(prefix, tool, unit):
    said = output_of(tool("systemd-analyze"), "verify", "--man=no", prefix / "lib/systemd/system" / unit)
    assert "gridmapd" not in said


@pytest.mark.parametrize("unit", UNITS)
def test_a_service_is_confined(prefix, tool, unit):
    report = output_of(
        tool("systemd-analyze"), "security", "--offline=yes", prefix / "lib/systemd/system" / unit
    )
    assert float(re.findall(r"Overall exposure level for \S+ ([\d.]+)", report)[0]) <= 2.5


def test_the_services_share_their_settings():
    single, template = (
        (ROOT / "systemd" / name).read_text().split("# The rest is the same")[1]
        for name in ("gridmapd.service", "gridmapd@.service")
    )
    assert single == template


def test_the_demo_builds_all_that_is_installed(tool):
    if not (BUILD / "build.ninja").is_file():
        pytest.skip("NO NINJA BUILD to ask")
    targets = re.search(r"--target (.*)\n +exec clients/demo.sh", (ROOT / "run").read_text())[1].split()
    commands = output_of(tool("ninja"), "-C", BUILD, "-t", "commands", *targets)
    built = {Path(path).name for path in re.findall(r" -o (\S+)", commands)}
    scripts = "".join(path.read_text() for path in BUILD.rglob("cmake_install.cmake"))
    installed = re.findall(r'TYPE (?:EXECUTABLE|SHARED_LIBRARY) FILES\s+"([^"]+)"', scripts)
    assert len(installed) >= 3
    assert {Path(path).resolve().name for path in installed} <= built
