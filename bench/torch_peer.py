"""What a user might write instead of running gridmapd: aiohttp, PyTorch's scatter, and json.

Usage: torch_peer.py cpu|cuda
POST /rasterize takes float32 x, y, z, intensity, and answers with the default layers of the default grid.
POST /scatter takes the same, and answers with the milliseconds of the PyTorch part alone.
"""

import json
import socket
import sys

import numpy as np
import torch
from aiohttp import web

from measure import in_turns

SIDE, CELLS_PER_UNIT = 600, 10
DEVICE = torch.device(sys.argv[1])


def scatter(points: torch.Tensor) -> dict[str, torch.Tensor]:
    places = torch.floor(points[:, :2].double() * CELLS_PER_UNIT).long() + SIDE // 2
    kept = torch.nonzero(((places >= 0) & (places < SIDE)).all(dim=1)).squeeze(1)
    cells, heights = (places[:, 1] * SIDE + places[:, 0])[kept], points[:, 2][kept]

    def total(values: torch.Tensor) -> torch.Tensor:
        return points.new_zeros(SIDE * SIDE).scatter_add_(0, cells, values)

    def extreme(which: str) -> torch.Tensor:
        empty = points.new_full((SIDE * SIDE,), float("nan"))
        return empty.scatter_reduce_(0, cells, heights, which, include_self=False)

    count = total(torch.ones_like(heights))
    mean = total(heights) / count
    variance = total((heights - mean[cells]).square()) / count
    return {
        "count": count,
        "min": extreme("amin"),
        "max": extreme("amax"),
        "mean": mean,
        "variance": variance,
    }


async def points_of(request: web.Request) -> torch.Tensor:
    return torch.frombuffer(await request.read(), dtype=torch.float32).view(-1, 4).to(DEVICE)


async def rasterize(request: web.Request) -> web.Response:
    layers = {}
    for name, layer in scatter(await points_of(request)).items():
        values = layer.view(SIDE, SIDE).cpu().numpy().astype(np.float64).round(4)
        cells = values.astype(object)
        cells[np.isnan(values)] = None
        layers[name] = cells.tolist()
    return web.Response(body=json.dumps({"layers": layers}, separators=(",", ":")).encode())


async def time_scatter(request: web.Request) -> web.Response:
    points, on_gpu = await points_of(request), DEVICE.type == "cuda"

    def run() -> None:
        scatter(points)
        if on_gpu:
            torch.cuda.synchronize()

    run()
    return web.json_response(in_turns({"scatter": run}, 21 if on_gpu else 5))


def main() -> None:
    torch.zeros(1, device=DEVICE)  # Fails now if this PyTorch cannot use the device.
    application = web.Application(client_max_size=2**30)
    application.add_routes([web.post("/rasterize", rasterize), web.post("/scatter", time_scatter)])
    listener = socket.create_server(("127.0.0.1", 0))
    print(f"listening on http://127.0.0.1:{listener.getsockname()[1]}", flush=True)
    web.run_app(application, sock=listener, print=None)


if __name__ == "__main__":
    main()
