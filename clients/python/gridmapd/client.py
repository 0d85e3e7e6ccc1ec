"""The entry point: one daemon."""

import math
import os
from collections.abc import Sequence
from typing import Any, Literal, overload

import numpy as np
from numpy.typing import DTypeLike, NDArray

from gridmapd.answers import asking_for, grid_of, summary_of
from gridmapd.device_array import DeviceArray
from gridmapd.errors import DaemonError
from gridmapd.grid import Grid, Summary
from gridmapd.maps import Map
from gridmapd.points import FilePath, Points
from gridmapd.progress import Progress, tracked
from gridmapd.session import Session
from gridmapd.shared_gpu import is_gpu
from gridmapd.tensors import on_gpu
from gridmapd.transport import Transport

DEFAULT_URL = "http://127.0.0.1:8600"


class Client:
    """Keyword options are the daemon's own, by their names. Threads may share a client.

    `url`, `token` and `ca_file` default to GRIDMAPD_URL, GRIDMAPD_TOKEN and GRIDMAPD_CA_FILE.
    `timeout` is the seconds that connecting, sending or waiting may each take. A request that finds the
    daemon busy or away is tried `retries` more times.
    """

    def __init__(
        self,
        url: str | None = None,
        *,
        token: str | None = None,
        ca_file: FilePath | None = None,
        timeout: float | None = 120,
        retries: int = 4,
        shared_memory: bool = True,
    ) -> None:
        self.url = url or os.environ.get("GRIDMAPD_URL") or DEFAULT_URL
        token = token or os.environ.get("GRIDMAPD_TOKEN")
        ca_file = ca_file or os.environ.get("GRIDMAPD_CA_FILE") or None
        self._session = Session(Transport(self.url, token, timeout, ca_file), retries, shared_memory)

    def __enter__(self) -> "Client":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """Lets go of connections and spare buffers. Grids and arrays stay valid."""
        self._session.transport.close()
        self._session.forget_buffers()

    def health(self) -> dict[str, Any]:
        return self._session.document("GET", "/healthz", {})

    def layers(self) -> dict[str, Any]:
        """The daemon's layers, and the options that they read."""
        return self._session.document("GET", "/v1/layers", {})

    def rasterize(
        self, points: Points, *, progress: Progress = False, device: object = None, **options: object
    ) -> Grid:
        """Takes an (N, 3+) or structured array, a tensor, a file's path or bytes, or a list of paths.

        With `intrinsics`, it takes a depth image: an (H, W) array, or a dict of them with one called `depth`.
        For files and bytes, `progress` is True for a bar, or a function of the bytes sent and their total.
        With device="cuda", the layers stay on the GPU, as DeviceArrays.
        """
        options = asking_for("arrays", options)
        with tracked(points, progress) as sent:
            reply = self._session.call(
                "POST", "/v1/rasterize", options, points=sent, cells=True, device=device
            )
        return grid_of(reply)

    def rasterize_quietly(self, points: Points, *, device: object = None, **options: object) -> Grid:
        """As rasterize, but leaves the grid's warnings to the caller."""
        options = asking_for("arrays", options)
        reply = self._session.call("POST", "/v1/rasterize", options, points=points, cells=True, device=device)
        return grid_of(reply, quiet=True)

    def summarize(self, points: Points, *, progress: Progress = False, **options: object) -> Summary:
        """As rasterize, without the cells."""
        options = asking_for("summary", options)
        with tracked(points, progress) as sent:
            reply = self._session.call("POST", "/v1/rasterize", options, points=sent)
        return summary_of(reply)

    def encode(self, points: Points, format: str, *, progress: Progress = False, **options: object) -> bytes:
        """As rasterize, in one of the daemon's formats, such as png or geotiff."""
        options = {**options, "format": format}
        with tracked(points, progress) as sent:
            reply = self._session.call("POST", "/v1/rasterize", options, points=sent, cells=True)
        return reply.content.tobytes()

    @overload
    def empty(
        self,
        shape: int | Sequence[int],
        dtype: DTypeLike = np.float32,
        *,
        device: Literal["cpu"] | None = None,
    ) -> NDArray[Any]: ...
    @overload
    def empty(
        self, shape: int | Sequence[int], dtype: DTypeLike = np.float32, *, device: Literal["cuda"]
    ) -> DeviceArray: ...
    @overload
    def empty(self, shape: int | Sequence[int], dtype: DTypeLike = np.float32, *, device: object) -> Any: ...
    def empty(
        self, shape: int | Sequence[int], dtype: DTypeLike = np.float32, *, device: object = None
    ) -> Any:
        """An array that the daemon reads in place; an ordinary one where it lends no memory.

        With device="cuda", it is a DeviceArray on the GPU.
        """
        lengths, item = np.broadcast_shapes(shape), np.dtype(dtype)
        if is_gpu(device):
            return self._session.gpu.empty(device, lengths, item)
        memory = self._session.host.empty(math.prod(lengths) * item.itemsize)
        return np.empty(lengths, item) if memory is None else memory.view(item).reshape(lengths)

    def is_shared(self, array: Any) -> bool:
        """Whether the array, or the tensor on a GPU, would be read in place."""
        if isinstance(array, np.ndarray):
            return self._session.host.find(array) is not None
        view = on_gpu(array, as_rows=True)
        return view is not None and self._session.gpu.find(view) is not None

    def map(self, name: str, **options: object) -> Map:
        """Opens a map, and creates it if need be. Options must be those that it was created with."""
        opened = Map(self._session, name)
        if not options:
            try:
                opened.describe()
                return opened
            except DaemonError as error:
                if error.status != 404:
                    raise
        self._session.call("PUT", opened.path, options)
        return opened

    def maps(self) -> list[dict[str, Any]]:
        """The description of each map."""
        return list(self._session.document("GET", "/v1/maps", {})["maps"])

    def delete_map(self, name: str) -> None:
        Map(self._session, name).delete()
