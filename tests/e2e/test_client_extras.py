"""The Python client without its optional libraries. No daemon is started."""

import sys

import numpy as np
import pytest

from gridmapd import Grid

GRID = Grid((0, 0), 1, 1, 1, {}, {}, [], None, layers=("max",), array=np.zeros((1, 1, 1)))


@pytest.mark.parametrize(("name", "library"), [("a.tif", "tifffile"), ("a.png", "matplotlib")])
def test_saving_names_the_extra_to_install(tmp_path, monkeypatch, name, library):
    monkeypatch.setitem(sys.modules, library, None)
    with pytest.raises(ModuleNotFoundError, match=rf"{library}.*install gridmapd\[save\]"):
        GRID.save(tmp_path / name)
