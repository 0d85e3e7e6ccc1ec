"""The Python client: what it takes, what it gives, and how it is installed."""

import dataclasses
import io
import json
import re
import shutil
import subprocess
import sys

import numpy as np
import pytest

import gridmapd
from gridmapd import Client
from harness import ROOT, cloud_files, model, workloads
from harness.clients import assert_grid, fresh_name

CLOUD = workloads.scatter(20_000)
GRID = {"resolution": 0.5, "bounds": (-5, -4, 5, 3)}
LAYERS = ["count", "max", "mean", "intensity"]


def needs(module):
    return pytest.importorskip(module, reason=f"NO {module}")


@pytest.fixture(params=[True, False], ids=["shared", "socket"])
def client(daemon, request):
    with Client(daemon.url, shared_memory=request.param) as opened:
        yield opened


@pytest.fixture
def grid(daemon):
    with Client(daemon.url) as client:
        return client.rasterize(
            [[10.5, 20.5, 1], [12.5, 21.5, 7]], resolution=1, bounds="auto", layers="max,count"
        )


def records(dtype):
    cloud = np.zeros(len(CLOUD), dtype)
    for column, name in enumerate(["x", "y", "z", "intensity"]):
        cloud[name] = CLOUD[:, column]
    return cloud


FLOATS = [(name, "<f4") for name in ("intensity", "z", "y", "x")]
FORMS = {
    "float32": lambda: CLOUD,
    "float64": lambda: CLOUD.astype(float),
    "big-endian": lambda: CLOUD.astype(">f4"),
    "by columns": lambda: np.asfortranarray(CLOUD),
    "reversed": lambda: CLOUD[::-1],
    "organised": lambda: CLOUD.reshape(100, 200, 4),
    "five columns": lambda: np.column_stack([CLOUD, CLOUD[:, 0]]),
    "lists": CLOUD.tolist,
    "records": lambda: records([("a,b:c", "u1"), *FLOATS, ("label", "S3"), ("normal", "f4", 3)]),
    "mixed byte order": lambda: records([("x", ">f8"), *FLOATS[:3]]),
    "some fields": lambda: records([("t", "f8"), *FLOATS])[["x", "y", "z", "intensity"]],
    "data frame": lambda: needs("pandas").DataFrame(records(FLOATS)).assign(label="tree"),
    "numbered data frame": lambda: needs("pandas").DataFrame(CLOUD),
    "nullable data frame": lambda: needs("pandas").DataFrame(CLOUD).astype("Float64"),
    "file content": lambda: cloud_files.npy(CLOUD),
}


@pytest.mark.parametrize("form", FORMS)
def test_every_form_of_points_gives_the_model_s_grid(client, form):
    want = model.rasterize(CLOUD, layers=LAYERS, **GRID)
    grid = client.rasterize(FORMS[form](), layers=LAYERS, **GRID)
    assert_grid(grid, want)
    assert grid.points == want.points
    assert grid.stats["max"]["max"] == pytest.approx(np.nanmax(want.layers["max"]), abs=1e-4)


def test_a_tensor(client):
    torch = needs("torch")
    tensor = torch.tensor(CLOUD, device="cuda" if torch.cuda.is_available() else "cpu", requires_grad=True)
    grid = client.rasterize(tensor, pose=torch.eye(4), **GRID)
    assert_grid(grid, model.rasterize(CLOUD, **GRID))


def test_a_cupy_array(client):
    cupy = needs("cupy")
    assert_grid(client.rasterize(cupy.asarray(CLOUD), **GRID), model.rasterize(CLOUD, **GRID))


def test_files_alone_and_together(client, tmp_path):
    paths = [tmp_path / 'a "b"\r\n.npy', tmp_path / "é.csv"]
    np.save(paths[0], CLOUD[:9000])
    np.savetxt(paths[1], CLOUD[9000:], "%.17g", ",")
    assert_grid(client.rasterize(str(paths[0]), **GRID), model.rasterize(CLOUD[:9000], **GRID))
    assert_grid(client.rasterize(paths, **GRID), model.rasterize(CLOUD, **GRID))
    with pytest.raises(FileNotFoundError):
        client.rasterize(tmp_path / "absent.pcd")


def test_options_take_python_values(client):
    pose = np.array([[0, -1, 0, 1.25], [1, 0, 0, 0], [0, 0, 1, 1e-7], [0, 0, 0, 1]])
    options = {"resolution": np.float32(0.25), "max_range": 1e22, "zmax": 1}
    grid = client.rasterize(CLOUD, pose=pose, size=(30, 20), zmin=None, **options)
    assert_grid(
        grid, model.rasterize(CLOUD, pose=pose.ravel(), size="30x20", max_range=1e22, zmax=1, resolution=0.25)
    )


def test_fields_name_an_array_s_columns(client):
    grid = client.rasterize(
        CLOUD[:, [2, 0, 1]].astype(float), fields=["z", "x", "y"], dtype="float64", **GRID
    )
    assert grid["max"].dtype == np.float64
    assert_grid(grid, model.rasterize(CLOUD, **GRID))


def test_no_points_and_masked_points(client):
    with pytest.warns(gridmapd.CloudWarning, match="no points"):
        assert client.rasterize(CLOUD[:0], **GRID)["count"].sum() == 0
    masked = np.ma.masked_greater(CLOUD[:, :3], 4)
    assert client.summarize(masked).points["invalid"] == (CLOUD[:, :3] > 4).any(axis=1).sum()


def test_masked_fields_of_records(client):
    fields = [("x", "f4"), ("y", "f4"), ("z", "i2"), ("intensity", "u1"), ("rgb", "u4"), ("label", "S3")]
    cloud = np.ma.array([(x + 0.5, 0.5, 1, 7, 0x010001, "oak") for x in range(4)], fields)
    cloud["z"][1] = cloud["intensity"][2] = cloud["rgb"][3] = np.ma.masked
    grid = client.rasterize(cloud, resolution=1, bounds="auto", layers="max,intensity,color")
    assert grid.points["invalid"] == 1
    want = [[1, np.nan, 1, 1], [7, np.nan, np.nan, 7], [0x010001, np.nan, 0x010001, np.nan]]
    np.testing.assert_array_equal(grid.array[:, 0], want)


@pytest.mark.parametrize("kind", ["u1", "u2"])
def test_a_masked_level_leaves_other_colours_as_they_are(client, kind):
    fields = [(name, "f4") for name in "xyz"] + [(name, kind) for name in ("red", "green", "blue")]
    cloud = np.ma.array([(0, 0, 1, 1, 0, 1), (1, 0, 1, 1, 0, 1)], fields)
    cloud["red"][1] = np.ma.masked
    grid = client.rasterize(cloud, resolution=1, bounds="auto", layers="color")
    np.testing.assert_array_equal(grid["color"], [[0x010001, np.nan]])


def test_a_map_is_sampled_at_a_data_frame_s_x_and_y(client):
    frame = pytest.importorskip("pandas").DataFrame({"y": [0.5, 1.5], "x": [1.5, 0.5], "z": [3, 4]})
    yard = client.map("framed", resolution=1, bounds=(0, 0, 2, 2))
    yard.add(frame.astype(object))
    assert yard.sample(frame, "max")["max"].tolist() == [3, 4]
    with pytest.raises(ValueError, match="NaN"):
        yard.sample([[np.nan, 0]])
    yard.delete()


@pytest.mark.parametrize("points", [CLOUD[:, :2], CLOUD.T, CLOUD[0], CLOUD.astype(complex)])
def test_what_is_no_cloud_is_refused_before_it_is_sent(points):
    with pytest.raises(ValueError, match="shape"):
        Client("unix:/nonexistent").rasterize(points)


def test_errors_and_warnings_carry_the_daemon_s_words(client):
    with pytest.raises(gridmapd.DaemonError, match="did you mean 'resolution'") as raised:
        client.rasterize(CLOUD, resolutoin=1)
    assert raised.value.status == 400
    with pytest.raises(gridmapd.DaemonError, match="max&size=1x1"):
        client.rasterize(CLOUD, layers="max&size=1x1")
    with pytest.warns(gridmapd.CloudWarning, match="bounds") as caught:
        client.rasterize(CLOUD, center=(500, 500))
    assert caught[0].filename == __file__


def test_arrays_is_npy_and_then_summary(daemon):
    answers = {
        name: daemon.answer(CLOUD, fields="xyzi", format=name) for name in ("npy", "summary", "arrays")
    }
    assert answers["arrays"] == answers["npy"] + answers["summary"]


def test_the_daemon_s_own_formats(client):
    assert needs("PIL.Image").open(io.BytesIO(client.encode(CLOUD, "png", **GRID))).size == (20, 14)


def test_a_grid_knows_where_it_is(grid):
    assert (grid.shape, grid.bounds) == ((2, 3), (10, 20, 13, 22))
    with pytest.raises(KeyError, match="max, count"):
        grid["min"]
    needs("xarray")
    assert grid.to_xarray()["max"].sel(x=12.5, y=21.5) == 7


def test_plot_is_north_up(grid):
    needs("matplotlib").use("agg")
    ax = grid.plot(cmap="gray")
    ax.figure.canvas.draw()
    pixels = np.asarray(ax.figure.canvas.buffer_rgba())[::-1]
    x, y = ax.transData.transform((10.5, 20.5)).astype(int)
    assert pixels[y, x].tolist() == [0, 0, 0, 255]


@pytest.mark.parametrize(("layer", "values"), [("occupancy", [-1, 0, 100]), ("cost", [255, 0, 254])])
def test_pictures_leave_unknown_cells_out(grid, tmp_path, layer, values):
    needs("matplotlib").use("agg")
    driving = dataclasses.replace(grid, layers=(layer,), array=np.array([[values] * 2], np.float32))
    (image,) = driving.plot().images
    assert (image.get_clim(), image.get_array().mask[0].tolist()) == ((0, values[2]), [True, False, False])
    driving.save(tmp_path / "a.png")
    assert needs("matplotlib.image").imread(tmp_path / "a.png")[0, :, 3].tolist() == [0, 1, 1]


def test_saved_files_read_back(grid, tmp_path, tool):
    xarray = needs("xarray")
    for extension in ("npz", "npy", "tif", "nc", "png"):
        grid.save(tmp_path / f"a.{extension}")
    stored = np.load(tmp_path / "a.npz")
    assert (stored["origin"].tolist(), stored["resolution"], stored["max"][1, 2]) == ([10, 20], 1, 7)
    assert np.load(tmp_path / "a.npy")[1].tolist() == [[1, 0, 0], [0, 0, 1]]
    assert xarray.load_dataset(tmp_path / "a.nc")["max"].sel(x=10.5, y=20.5) == 1
    assert (np.array(needs("PIL.Image").open(tmp_path / "a.png"))[..., 3] > 0).tolist() == [
        [0, 0, 1],
        [1, 0, 0],
    ]
    with pytest.raises(ValueError, match=r"\.npz"):
        grid.save(tmp_path / "a.doc")
    read = [tool("gdallocationinfo"), "-valonly", "-geoloc", tmp_path / "a.tif", "12.5", "21.5"]
    assert subprocess.check_output(read).split() == [b"7", b"1"]


def test_a_map_s_life(client):
    name, pose = fresh_name(), (1, 0, 2, 0, 0, 1, 0)
    site = client.map(name, **GRID)
    assert site.add(CLOUD[:5000], pose=pose).version == 1
    want = model.rasterize(CLOUD, pose=pose, layers=LAYERS, **GRID)
    assert_grid(site.add(CLOUD[5000:], pose=pose, layers=LAYERS), want)
    assert client.map(name).cells().version == 2
    assert name in [each["name"] for each in client.maps()]
    with pytest.raises(gridmapd.DaemonError, match="409"):
        client.map(name, resolution=2)

    values = site.sample([[[-4.9, -3.9], [4.9, -3.4], [50, 0]]], "max")["max"]
    np.testing.assert_allclose(
        values, [[want.layers["max"][0, 0], want.layers["max"][1, 19], np.nan]], atol=1e-8
    )

    copy = client.map(fresh_name(), **GRID)
    copy.merge(site.state())
    assert_grid(copy.cells(LAYERS), want)
    assert (copy.move((10, 10)), copy.clear()) == (2, 3)
    assert copy.cells("count").origin == (5, 6.5)
    for each in (site, copy):
        each.delete()
    with pytest.raises(gridmapd.DaemonError, match="404"):
        site.cells()


def test_a_name_stays_a_name(client):
    with pytest.raises(gridmapd.DaemonError, match="name"):
        client.map("a/clear?", resolution=1)


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_it_installs(cpu_daemon, tmp_path, tool, source):
    def run(*command, **more):
        return subprocess.run(command, check=True, cwd=tmp_path, stdout=subprocess.PIPE, **more).stdout

    pip, offline = [sys.executable, "-m", "pip", "-q"], ["--no-index", "--no-deps", "--no-build-isolation"]
    shutil.copytree(ROOT / "clients/python", tmp_path / "clients/python")
    if source == "wheel":
        run(*pip, "wheel", *offline, "./clients/python")
        wanted = next(tmp_path.glob("gridmapd-*.whl"))
    else:
        git = [tool("git"), "-c", "user.name=a", "-c", "user.email=a@example.org"]
        for command in (["init", "-q"], ["add", "clients"], ["commit", "-qm", "a"]):
            run(*git, *command)
        wanted = f"git+file://{tmp_path}#subdirectory=clients/python"
    run(*pip, "install", *offline, "--target", "site", wanted)
    assert (tmp_path / "site/gridmapd/py.typed").is_file()
    script = """if True:
        import json, sys, numpy
        before = set(sys.modules)
        import gridmapd
        top = gridmapd.Client().rasterize([[0, 0, 3]], bounds="auto")["max"].item()
        new = {name.split(".")[0] for name in set(sys.modules) - before} - sys.stdlib_module_names - {"numpy"}
        print(json.dumps([top, sorted(new)]))"""
    env = {"PYTHONPATH": "site", "GRIDMAPD_URL": cpu_daemon.url}
    assert json.loads(run(sys.executable, "-c", script, env=env)) == [3, ["gridmapd"]]
    assert b"KITTI" in run(sys.executable, "site/bin/gridmapd-replay", "--help", env=env)


def test_the_manual_s_examples_run(daemon, monkeypatch, capsys):
    monkeypatch.setenv("GRIDMAPD_URL", daemon.url)
    exec("".join(re.findall(r"(?s)```python\n(.*?)```", (ROOT / "docs/python.md").read_text())), {})
    assert capsys.readouterr().out.startswith("(20, 20) (-5.0, -5.0)")
