"""What the tests of the clients share."""

import random
import socket
import uuid
from contextlib import suppress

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
    """Below the ports that Linux hands out, so that no test alongside is given it while it lies unused."""
    for port in random.SystemRandom().sample(range(20000, 32768), 100):
        with suppress(OSError), socket.create_server(("127.0.0.1", port)):
            return f"127.0.0.1:{port}"
    raise OSError("no free port")
