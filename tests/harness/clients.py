"""What the tests of the clients share."""

import socket
import uuid

from gridmapd import Grid
from harness import model


def assert_grid(grid: Grid, want: model.Expected) -> None:
    assert grid.origin == (want.x.origin, want.y.origin)
    assert list(grid) == list(want.layers)
    for name, layer in want.layers.items():
        # Under 16, a float32 is off by less than this.
        model.assert_layer(
            name,
            grid[name],
            layer.astype(grid.array.dtype).astype(float),
            1e-6 * (name not in model.EXACT_LAYERS),
        )


def fresh_name() -> str:
    return uuid.uuid4().hex


def free_address() -> str:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return f"127.0.0.1:{probe.getsockname()[1]}"
