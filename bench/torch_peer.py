"""What a user might write instead of running gridmapd: aiohttp, PyTorch's scatter, and json.

Usage: torch_peer.py cpu|cuda
POST /rasterize takes float32 x, y, z, intensity, and answers with the default layers of the default grid.
"""

import json
import socket
import sys

import numpy as np
import torch
from aiohttp import web

from scatter import SIDE, scatter

DEVICE = torch.device(sys.argv[1])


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


def main() -> None:
    torch.zeros(1, device=DEVICE)  # Fails now if this PyTorch cannot use the device.
    application = web.Application(client_max_size=2**30)
    application.add_routes([web.post("/rasterize", rasterize)])
    listener = socket.create_server(("127.0.0.1", 0))
    print(f"listening on http://127.0.0.1:{listener.getsockname()[1]}", flush=True)
    web.run_app(application, sock=listener, print=None)


if __name__ == "__main__":
    main()
