"""Drives tests/client/library_user.cpp, a program on the C library."""

import json
import os
import subprocess
from pathlib import Path
from typing import Any

import numpy as np
import pytest

from harness import model
from harness.gridmapd import program
from harness.workloads import Cloud


def built(name: str) -> Path:
    path = program().with_name(name)
    if not path.is_file():
        pytest.skip(f"NO {name} beside the daemon: it needs libcurl and GRIDMAPD_TESTS")
    return path


class LibraryUser:
    def __init__(
        self, url: str, cloud: Cloud, folder: Path, *options: str, binary: Path | None = None, **env: str
    ) -> None:
        cloud.tofile(folder / "points")
        self.output = folder / "layers"
        self.process = subprocess.Popen(
            [binary or built("library_user"), folder / "points", self.output, "fields=xyzi", *options],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env={**os.environ, "GRIDMAPD_URL": url, **env},
            text=True,
        )

    def __enter__(self) -> "LibraryUser":
        return self

    def __exit__(self, *_: object) -> None:
        self.process.communicate()
        assert self.process.returncode == 0

    def call(self, name: str) -> Any:
        assert self.process.stdout
        print(name, file=self.process.stdin, flush=True)
        return json.loads(self.process.stdout.readline())

    def expect(self, name: str, want: model.Expected) -> Any:
        """Makes a call that gives a grid, which must be the model's."""
        result = self.call(name)
        assert "error" not in result, result
        assert result["origin"] == [want.x.origin, want.y.origin]
        assert (result["resolution"], result["first"]) == (want.x.resolution, next(iter(want.layers)))
        layers = np.fromfile(self.output, np.float32).reshape(result["shape"])
        for got, (layer, values) in zip(layers, want.layers.items(), strict=True):
            model.assert_layer(layer, got, values, 1e-6 * (layer not in model.EXACT_LAYERS))
        return result
