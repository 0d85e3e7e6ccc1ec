"""gridmapd.dask on a real scheduler, with two worker processes that each have a daemon of their own."""

import os
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager

import numpy as np
import pytest

distributed = pytest.importorskip("distributed", reason="NO Dask")

import gridmapd.dask  # noqa: E402
from gridmapd import Client, DaemonError  # noqa: E402
from harness import ROOT, model, workloads  # noqa: E402
from harness.checks import assert_same  # noqa: E402
from harness.clients import assert_grid  # noqa: E402
from harness.georeferenced import FOOT, WKT, codes_of, las_with, system_in, wkt_of  # noqa: E402
from harness.gridmapd import Daemon  # noqa: E402
from harness.operating import eventually  # noqa: E402

LAYERS = ["count", "min", "max", "mean", "variance", "intensity", "top_intensity"]
ASKED = {"resolution": 0.3, "layers": LAYERS, "dtype": "float64"}
# Overlapping patches along a diagonal, on multiples of 0.05 so that many points lie on the edges of cells.
CLOUDS = [(workloads.scatter(3000, i - 3, i + 3, seed=i).astype(float) * 20).round() / 20 for i in range(18)]


class Cluster:
    def __init__(self, stack, folders, backend):
        scheduler = distributed.LocalCluster(
            n_workers=0, host="127.0.0.1", dashboard_address=None, processes=False, protocol="tcp"
        )
        self.client = stack.enter_context(distributed.Client(stack.enter_context(scheduler)))
        self.stack, self.workers, self.daemons = stack, [], []
        for _ in range(2):
            # Too small for the tiled grid as a whole.
            config = "[limits]\nmax_cells = 8000\n"
            self.daemons.append(Daemon(folders.mktemp("node"), backend=backend, config=config))
            stack.callback(self.daemons[-1].stop)
            self.workers.append(self.start_worker(self.daemons[-1]))
        self.client.wait_for_workers(2, 60)

    def start_worker(self, daemon):
        command = [sys.executable, "-m", "dask", "worker", self.client.scheduler.address]
        flags = ["--nthreads=1", "--no-nanny", "--no-dashboard", "--host=127.0.0.1"]
        env = {**os.environ, "GRIDMAPD_URL": daemon.url, "PYTHONPATH": str(ROOT / "clients/python")}
        worker = self.stack.enter_context(subprocess.Popen([*command, *flags], env=env))
        self.stack.callback(worker.kill)
        return worker

    @contextmanager
    def holding(self, folder, passes):
        """Each worker finishes so many tasks, and waits in the middle of its next until the block ends.
        Gives a function that says whether all are waiting."""
        allowed = {worker.pid: count for worker, count in zip(self.workers, passes, strict=True)}

        def install():
            state, left = gridmapd.Map.state, [allowed[os.getpid()]]

            def held_state(self):
                left[0] -= 1
                if left[0] < 0:
                    gridmapd.Map.state = state
                    (folder / str(os.getpid())).touch()
                    while not (folder / "go").exists():
                        time.sleep(0.01)
                return state(self)

            gridmapd.Map.state = held_state

        self.client.run(install)
        try:
            yield lambda: all((folder / str(pid)).exists() for pid in allowed)
        finally:
            (folder / "go").touch()

    def maps(self):
        return [daemon.get("/v1/maps").json()["maps"] for daemon in self.daemons]


@pytest.fixture(scope="module")
def cluster(backend, tmp_path_factory):
    with ExitStack() as stack:
        yield Cluster(stack, tmp_path_factory, backend)


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    paths = [tmp_path_factory.mktemp("part") / "part.npy" for _ in CLOUDS]
    for path, cloud in zip(paths, CLOUDS, strict=True):
        np.save(path, cloud)
    return paths


def assert_as_one_daemon(grid, daemon, **options):
    want = Client(daemon.url).rasterize(np.vstack(CLOUDS), **{**ASKED, **options})
    assert grid.geometry == want.geometry
    assert_same(np.asarray(grid.array).tobytes(), want.array.tobytes())
    return want


@pytest.mark.parametrize("options", [{"bounds": "auto"}, {"bounds": (-0.85, 0.3, 12.05, 2.4), "zmax": 1}])
def test_the_cluster_gives_one_daemon_s_bits(cluster, files, daemon, tmp_path, options):
    # Or one worker might do it all.
    with ThreadPoolExecutor() as pool, cluster.holding(tmp_path, passes=(0, 0)) as both_wait:
        work = pool.submit(gridmapd.dask.rasterize, files, files_per_task=1, **ASKED, **options)
        eventually(both_wait)
        assert all(cluster.maps()), "each worker uses its own daemon"
    grid = work.result()
    want = assert_as_one_daemon(grid, daemon, **options)
    assert (grid.stats, grid.points) == (want.stats, want.points)
    assert_grid(grid, model.rasterize(np.vstack(CLOUDS), resolution=0.3, layers=LAYERS, **options))
    assert cluster.maps() == [[], []]


@pytest.mark.parametrize("bounds", ["auto", (-3.05, -2.85, 19.9, 17)])
def test_a_grid_too_large_for_a_daemon_comes_in_tiles(cluster, files, daemon, bounds):
    options = {**ASKED, "resolution": 0.1, "bounds": bounds}
    with pytest.raises(DaemonError, match="413"):
        Client(cluster.daemons[0].url).rasterize(files, **options)
    grid = gridmapd.dask.rasterize(files, tile=75, **options)
    assert grid["max"].chunksize == grid.to_xarray()["max"].data.chunksize == (75, 75)
    assert_as_one_daemon(grid, daemon, **options)


def test_a_tiled_grid_is_saved(cluster, files, tmp_path):
    grid = gridmapd.dask.rasterize(files[:2], tile=20, **ASKED)
    grid.save(tmp_path / "survey.nc")
    saved = pytest.importorskip("xarray").load_dataset(tmp_path / "survey.nc")
    assert saved["count"].sum() == 6000


def test_only_missing_the_whole_grid_is_worth_a_warning(cluster, daemon, tmp_path, recwarn):
    """The file's extent covers tiles that hold none of its points."""
    np.save(path := tmp_path / "corners.npy", [[0.5, 0.5, 1], [29.5, 29.5, 2]] + [[0, 0, 0]] * 10)
    job = gridmapd.dask.Job(daemon.url, gridmapd.Geometry((0, 0), 1, 30, 30), ("count",), "float32", {})
    _, counts = gridmapd.dask.bin_files(job, gridmapd.dask.Tile(10, 10, 10, 10), [str(path)])
    assert counts["outside"] == 12
    assert not [each for each in recwarn if "misses" in str(each.message)]
    gridmapd.dask.bin_files(job, gridmapd.dask.Tile(0, 0, 10, 10), [str(path)])
    assert "exactly 0,0,0" in str(recwarn.pop(gridmapd.CloudWarning).message)
    with pytest.warns(gridmapd.CloudWarning, match="no file"):
        gridmapd.dask.rasterize([path], resolution=1, bounds=(100, 100, 130, 130), tile=10)


def test_a_bad_file_is_named_and_inexact_layers_are_refused(cluster, files, tmp_path):
    (tmp_path / "cut.npy").write_bytes(files[0].read_bytes()[:1000])
    with pytest.raises(DaemonError, match=r"cut\.npy"):
        gridmapd.dask.rasterize([tmp_path / "cut.npy"], bounds=(0, 0, 1, 1))
    with pytest.raises(ValueError, match="median"):
        gridmapd.dask.rasterize(files, layers="max,median")
    assert cluster.maps() == [[], []]


def town(folder, system="EPSG:2222+8228"):
    """Hills with houses and lakes that lie across the edges of tiles and files, as nine LAS files in feet."""
    random = np.random.default_rng(2)
    x, y = random.uniform(0, 420, (2, 150_000))
    z = (
        9 * np.sin(x / 45) * np.cos(y / 60)
        + 7 * ((x % 47 < 14) & (y % 39 < 15))
        + random.normal(0, 0.03, x.size)
    )
    points = np.column_stack([x, y, z])[np.hypot(x % 90 - 45, y % 70 - 35) > 8]
    parts = (points[:, 0] // 140 * 3 + points[:, 1] // 140).astype(int)
    for part in range(9):
        (folder / f"{part}.las").write_bytes(las_with({WKT: wkt_of(system)}, points[parts == part] / FOOT))
    return sorted(folder.glob("*.las"))


@pytest.mark.parametrize(
    ("layers", "options"),
    [
        ("ground,filled,height,slope,count", {"fill": 20, "tile": 110, "resolution": 4}),
        (
            "ground,height",
            {"tile": 200, "resolution": 1.1, "bounds": (100.3, 90.7, 760, 520), "object_size": 8},
        ),
        ("filled,slope", {"fill": 20, "radius": 3, "tile": 170, "resolution": 3}),
        ("ground,max", {"fill": 20, "resolution": 4}),
    ],
)
def test_terrain_has_no_seams(cluster, daemon, tmp_path, layers, options):
    paths, asked = town(tmp_path), {"bounds": "auto", "layers": layers, "dtype": "float64", **options}
    grid = gridmapd.dask.rasterize(paths, url=daemon.url, **asked)
    asked.pop("tile", None)
    want = Client(daemon.url).rasterize(paths, **asked)
    assert (grid.geometry, grid.crs, grid.units) == (want.geometry, "EPSG:2222+8228", (FOOT, FOOT))
    np.testing.assert_array_equal(np.asarray(grid.array), want.array)


@pytest.mark.parametrize("tile", [20, 80])
def test_the_result_keeps_the_system(cluster, tool, tmp_path, tile):
    tool("gdalinfo")
    paths, asked = town(tmp_path), {"resolution": 40, "layers": "max", "tile": tile, "files_per_task": 2}
    grid = gridmapd.dask.rasterize(paths, **asked)
    for name in ("a.tif", "a.nc"):
        grid.save(tmp_path / name)
        assert codes_of(system_in(tmp_path / name)) == [2222, 8228]
    assert gridmapd.dask.rasterize(paths[:1], crs="EPSG:32633", **asked).crs == "EPSG:32633"
    paths[-1].write_bytes(las_with({WKT: wkt_of("EPSG:2223")}))
    with pytest.warns(gridmapd.CloudWarning, match="the files .* not reprojected"):
        gridmapd.dask.rasterize(paths, **asked)


@pytest.mark.parametrize(
    ("layers", "option"),
    [
        ("max", {"fill": 2}),
        ("max", {"noise": "depth"}),
        ("max", {"colormap": "gray"}),
        ("max", {"clear_rays": True}),
        ("ground", {"robot_radius": 1}),
        ("ground", {"radius": 1}),
        ("ground", {"start_radius": 1}),
    ],
)
def test_an_option_that_would_do_nothing_is_refused(cluster, files, layers, option):
    with pytest.raises(TypeError, match=f"^{next(iter(option))}"):
        gridmapd.dask.rasterize(files, layers=layers, **option)
    assert cluster.maps() == [[], []]


def test_a_worker_killed_in_mid_task_changes_nothing(cluster, files, daemon, tmp_path):
    victim, node, options = cluster.workers[0], cluster.daemons[0], {"bounds": (-3, -3, 21, 21)}
    with ThreadPoolExecutor() as pool, cluster.holding(tmp_path, passes=(1, 0)) as both_wait:
        work = pool.submit(
            gridmapd.dask.rasterize, files, client=cluster.client, files_per_task=1, **ASKED, **options
        )
        eventually(both_wait)
        assert cluster.maps()[0], "the victim has a scratch map, and a finished task's result"
        victim.kill()
        victim.wait()
    assert assert_as_one_daemon(work.result(), daemon, **options).points == work.result().points

    cluster.workers[0] = cluster.start_worker(node)
    cluster.client.wait_for_workers(2, 60)
    gridmapd.dask.rasterize(files[:1], **ASKED)
    assert cluster.maps() == [[], []]


def test_progress_counts_files_while_the_work_goes_on(cluster, files, tmp_path):
    heard = []
    asked = {**ASKED, "bounds": (-3, -3, 21, 21), "files_per_task": 1}
    with ThreadPoolExecutor() as pool, cluster.holding(tmp_path, passes=(0, 0)):
        work = pool.submit(gridmapd.dask.rasterize, files, progress=lambda *told: heard.append(told), **asked)
        eventually(lambda: (2, 19) in heard)  # Each worker has binned one file, and waits.
        assert heard == [(0, 19), (1, 19), (2, 19)]
    work.result()
    assert heard[-1] == (19, 19)
    assert heard == sorted(set(heard))


@pytest.mark.parametrize("layers", ["max", "slope"])
def test_a_lazy_grid_shows_its_progress_when_it_is_computed(cluster, files, capsys, layers):
    grid = gridmapd.dask.rasterize(files[:2], tile=20, resolution=0.3, layers=layers, progress=True)
    shown = capsys.readouterr()
    assert "surveying: 100%" in shown.err
    assert "rasterizing" not in shown.err
    np.asarray(grid.array)
    later = []
    eventually(lambda: later.append(capsys.readouterr()) or "rasterizing: 100%" in later[-1].err)
    assert not any(each.out for each in (shown, *later))
