"""Real files, with the results that their own readers give."""

import json

import numpy as np
import pytest

from harness.input_checks import skip_without_laszip


def heights(daemon, body, query, axis):
    """Takes one coordinate as the value, on a grid of a few cells that holds any cloud."""
    options = {"resolution": 1e7, "bounds": "auto", "layers": "count,min,max,mean", "decimals": 9}
    return daemon.rasterize(body, query, value=axis, **options)


@pytest.mark.parametrize("kind", ["raw", "pointcloud2", "pcd", "ply", "las", "laz", "text", "npy"])
def test_manifest(daemon, clouds, kind):
    entries = [
        entry for entry in json.loads((clouds / "manifest.json").read_text()) if entry["format"] == kind
    ]
    assert entries
    for entry in entries:
        body = (clouds / entry["file"]).read_bytes()
        if kind == "laz":
            skip_without_laszip(daemon, body)
        for index, axis in enumerate("xyz"):
            document = heights(daemon, body, entry["query"], axis)
            withheld = entry.get("withheld", 0)
            assert document["points"] == {
                "received": entry["points"],
                "binned": entry["finite"],
                "outside": 0,
                "filtered": withheld,
                "invalid": entry["points"] - entry["finite"] - withheld,
            }, entry["file"]
            assert document["input"]["format"] == kind.replace("laz", "las")
            assert all("0,0,0" in warning for warning in document["warnings"]), entry["file"]
            layers = {name: np.array(layer, float) for name, layer in document["layers"].items()}
            mean = np.nansum(layers["mean"] * layers["count"]) / entry["finite"]
            # The readers of ascii PCD and PLY round to float32, which gridmapd does not.
            margin = 1e-7 if "ascii" in document["input"]["detail"] else 1e-9
            for name, got in (("min", np.nanmin(layers["min"])), ("max", np.nanmax(layers["max"]))):
                assert got == pytest.approx(entry[name][index], rel=0, abs=margin), (entry["file"], axis)
            assert mean == pytest.approx(entry["mean"][index], rel=0, abs=2e-6), (entry["file"], axis)


@pytest.mark.parametrize("folder", ["cases", "misread"])
def test_cases(daemon, clouds, folder):
    cases = json.loads((clouds / folder / "cases.json").read_text())
    assert cases
    for case in cases:
        response = daemon.post(clouds / folder / case["file"], case["query"])
        assert response.status_code == case["status"], (case["file"], response.text)
        for section, expected in case["expect"].items():
            assert {key: response.json()[section][key] for key in expected} == expected, case["file"]


@pytest.mark.parametrize(
    ("name", "right", "wrong"),
    [
        ("kitti-000000.bin", "xyzi", "xyz"),
        ("kitti-000001.bin", "xyzi", "xyzir"),
        ("nuscenes-sweep.pcd.bin", "xyzir", "xyzi"),
        ("nuscenes-sweep.pcd.bin", "xyzir", "xyz"),
    ],
)
@pytest.mark.parametrize("shuffled", [False, True])
def test_a_wrong_layout_is_doubted(daemon, clouds, name, right, wrong, shuffled):
    cloud = np.fromfile(clouds / name, "<f4").reshape(-1, len(right))[:30000]
    if shuffled:
        cloud = np.random.default_rng(1).permutation(cloud)

    def doubts(fields):
        warnings = daemon.rasterize(cloud, fields=fields, format="summary")["warnings"]
        return [warning for warning in warnings if "repeats" in warning]

    assert doubts(right) == []
    assert [f"fields={right}," in doubt for doubt in doubts(wrong)] == [True]
