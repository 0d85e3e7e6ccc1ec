"""The C library, as a C++ program uses it, and as it is installed."""

import os
import re
import socket
import subprocess

import numpy as np
import pytest

from harness import ROOT, model, workloads
from harness.c_client import LibraryUser, built
from harness.relay import Relay

CLOUD = workloads.scatter(20_000)
OPTIONS = ["resolution=0.5", "bounds=-5,-4,5,3"]


def expected(cloud=CLOUD):
    return model.rasterize(cloud, resolution=0.5, bounds=(-5, -4, 5, 3))


def test_a_grid_and_a_map_on_one_connection(daemon, tmp_path):
    with Relay(daemon.address) as relay, LibraryUser(relay.url, CLOUD, tmp_path, *OPTIONS) as user:
        assert user.expect("rasterize", expected())["binned"] == expected().points["binned"]
        missing = user.call("cells")
        assert missing["status"] == 404
        assert "from-c" in missing["error"]
        assert "error" not in user.call("create")
        assert user.expect("add and read", expected())["version"] == 1
        assert relay.connections == 1

        relay.answers_to_lose = 3
        assert "error" not in user.call("add")
        assert relay.answers_to_lose == 0
        assert user.expect("cells", expected(np.vstack([CLOUD, CLOUD])))["version"] == 2
        assert "error" not in user.call("delete")
    assert daemon.get("/v1/maps/from-c").status_code == 404


IMPATIENT_USER = """
#include <gridmap.h>
#include <stdio.h>
int main(void)
{
    gridmap_client *client = gridmap_open(&(gridmap_config){.timeout = 1});
    gridmap_grid grid;
    gridmap_map_cells(client, "site", NULL, &grid);
    puts(gridmap_error(client));
}
"""


@pytest.mark.parametrize("over", ["tcp", "unix"])
def test_a_hung_daemon_costs_one_timeout(tmp_path, tool, over):
    built("gridmap")
    (tmp_path / "user.c").write_text(IMPATIENT_USER)
    flags = subprocess.check_output(
        [tool("pkg-config"), "--cflags", "--libs", "libcurl", "libcjson"], text=True
    )
    folder, user = ROOT / "clients/c", tmp_path / "user"
    sources = [tmp_path / "user.c", *folder.glob("*.c")]
    subprocess.run(
        [tool("cc"), "-D_GNU_SOURCE", "-I", folder, *sources, *flags.split(), "-o", user], check=True
    )
    place, family = (("127.0.0.1", 0), socket.AF_INET) if over == "tcp" else (f"{tmp_path}/s", socket.AF_UNIX)
    with socket.create_server(place, family=family) as hung:
        url = f"http://127.0.0.1:{hung.getsockname()[1]}" if over == "tcp" else f"unix:{place}"
        assert "silent for 1 s" in subprocess.check_output([user], env={"GRIDMAPD_URL": url}, text=True)
        hung.setblocking(False)
        hung.accept()[0].close()
        with pytest.raises(BlockingIOError):
            hung.accept()


def test_it_builds_alone_and_installs_for_cmake_and_pkg_config(cpu_daemon, tmp_path, tool):
    def run(*command, **more):
        return subprocess.run(
            command, check=True, cwd=tmp_path, stdout=subprocess.PIPE, text=True, **more
        ).stdout

    built("gridmap")
    cmake, prefix = tool("cmake"), tmp_path / "prefix"
    run(cmake, "-S", ROOT / "clients/c", "-B", "library", "-DCMAKE_INSTALL_LIBDIR=lib")
    run(cmake, "--build", "library")
    run(cmake, "--install", "library", "--prefix", prefix)
    assert "rasterize" in run(prefix / "bin/gridmap", "--help")
    exported = run(tool("nm"), "-D", "--defined-only", "--format=just-symbols", prefix / "lib/libgridmap.so")
    assert all(name.startswith("gridmap_") for name in exported.split())

    run(cmake, "-S", ROOT / "tests/client", "-B", "by-cmake", f"-DCMAKE_PREFIX_PATH={prefix}")
    run(cmake, "--build", "by-cmake")
    env = {**os.environ, "PKG_CONFIG_PATH": str(prefix / "lib/pkgconfig")}
    flags = run(tool("pkg-config"), "--cflags", "--libs", "gridmap", env=env).split()
    (tmp_path / "example.c").write_text(
        re.findall(r"(?s)```c\n(.*?)```", (ROOT / "docs/c.md").read_text())[0]
    )
    run(tool("cc"), "-Wall", "-Werror", "example.c", *flags, f"-Wl,-rpath,{prefix}/lib")
    assert run("./a.out", env={"GRIDMAPD_URL": cpu_daemon.url}) == "7\n"
    with LibraryUser(
        cpu_daemon.url, CLOUD, tmp_path, *OPTIONS, binary=tmp_path / "by-cmake/library_user"
    ) as user:
        user.expect("rasterize", expected())
