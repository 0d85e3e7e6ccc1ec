"""A named map on the daemon, which fuses batch after batch."""

import json
import os
import warnings
from collections.abc import Generator, Iterable, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass
from typing import Any, overload
from urllib.parse import quote

import numpy as np
from numpy.typing import ArrayLike, NDArray

from gridmapd.answers import asking_for, grid_of, samples_of, summary_of
from gridmapd.errors import CloudWarning, DaemonError, Unreachable
from gridmapd.frames import Floats
from gridmapd.grid import Geometry, Grid, Summary
from gridmapd.height_scan import HeightScan, scan_heights
from gridmapd.planning import Verdicts, footprint_of, geojson_of, json_body, paths_body, verdicts_of
from gridmapd.points import Body, Points, array_of, bytes_of, npy_body
from gridmapd.progress import Progress, tracked
from gridmapd.session import BUSY, Session, wait_before
from gridmapd.transport import read_reply

HEARTBEAT = 5.0  # The most seconds between the daemon's signs of life on a quiet map.


@dataclass(frozen=True)
class Event:
    version: int
    geometry: Geometry
    stamp: float | None


class Map:
    """From Client.map. Each change carries a key, so that it counts once however often it is sent."""

    def __init__(self, session: Session, name: str) -> None:
        if not name:
            raise ValueError("a map's name is not empty")
        self._session, self.name = session, name
        self.path = f"/v1/maps/{quote(name, safe='')}"

    def __repr__(self) -> str:
        return f"<Map {self.name} at {self._session.transport.url}>"

    def describe(self) -> dict[str, Any]:
        return self._session.document("GET", self.path, {})

    def delete(self) -> None:
        self._session.call("DELETE", self.path, {})

    @overload
    def add(
        self,
        points: Points,
        *,
        layers: None = None,
        key: str | None = None,
        progress: Progress = False,
        device: object = None,
        **options: object,
    ) -> Summary: ...
    @overload
    def add(
        self,
        points: Points,
        *,
        layers: str | Sequence[str],
        key: str | None = None,
        progress: Progress = False,
        device: object = None,
        **options: object,
    ) -> Grid: ...
    def add(
        self,
        points: Points,
        *,
        layers: str | Sequence[str] | None = None,
        key: str | None = None,
        progress: Progress = False,
        device: object = None,
        **options: object,
    ) -> Summary:
        """Fuses a batch, with `pose`, `end_pose`, `stamp` and so on. With `layers`, gives those cells too."""
        options = asking_for("arrays" if layers else "summary", {**options, "layers": layers})
        with tracked(points, progress) as sent:
            reply = self._session.call(
                "POST",
                f"{self.path}/points",
                options,
                points=sent,
                cells=bool(layers),
                device=device if layers else None,
                key=key or new_key(),
            )
        return grid_of(reply) if layers else summary_of(reply)

    def add_quietly(self, points: Points, **options: object) -> dict[str, Any]:
        """As add, but gives the summary's JSON, and leaves its warnings to the caller."""
        asked = asking_for("summary", options)
        return self._session.document("POST", f"{self.path}/points", asked, points=points, key=new_key())

    def _change(self, route: str, options: dict[str, object]) -> int:
        answer = self._session.document("POST", f"{self.path}/{route}", options, key=new_key())
        return int(answer["version"])

    def move(self, center: ArrayLike) -> int:
        """Slides the window. Like clear and merge, returns the new version."""
        return self._change("move", {"center": center})

    def clear(self, window: ArrayLike | None = None) -> int:
        return self._change("clear", {"window": window})

    def merge(self, state: bytes) -> int:
        return int(self.merge_quietly(state)["version"])

    def merge_quietly(self, state: bytes) -> dict[str, Any]:
        """As merge, but gives the answer's JSON, with its warnings."""
        return self._session.document(
            "POST", f"{self.path}/state", {}, body=Body([bytes_of(state)]), key=new_key()
        )

    def state(self, window: ArrayLike | None = None) -> bytes:
        """The exact state, for another map to merge."""
        return self._session.call("GET", f"{self.path}/state", {"window": window}).content.tobytes()

    def cells(
        self, layers: str | Sequence[str] | None = None, *, device: object = None, **options: object
    ) -> Grid:
        """With device="cuda", here as in `add` and `watch`, the layers stay on the GPU."""
        options = asking_for("arrays", {**options, "layers": layers})
        return grid_of(self._session.call("GET", f"{self.path}/cells", options, cells=True, device=device))

    def encode(self, format: str, **options: object) -> bytes:
        """The cells in one of the daemon's formats, such as png or geotiff."""
        options = {**options, "format": format}
        return self._session.call("GET", f"{self.path}/cells", options, cells=True).content.tobytes()

    def sample(
        self, positions: ArrayLike, layers: str | Sequence[str] | None = None, **options: object
    ) -> dict[str, NDArray[np.float64]]:
        """Each layer's values at x, y positions of shape (..., 2); NaN where it has none."""
        at = array_of(positions)
        if at.dtype.names:
            at = np.stack([at[name] for name in ("x", "y")], axis=-1)
        at = at.astype(np.float64)
        if at.shape[-1:] != (2,):
            raise ValueError(f"positions are x, y pairs of shape (..., 2), and these have {at.shape}")
        if not np.isfinite(at).all():
            raise ValueError("positions must be finite; leave out those that are NaN, infinite or masked")
        # Only text is rounded.
        form = "arrays" if options.get("decimals") is None else "json"
        options = {**options, "layers": layers, "format": form, "dtype": "float64"}
        reply = self._session.call("POST", f"{self.path}/sample", options, body=npy_body(at.reshape(-1, 2)))
        found = samples_of(reply) if form == "arrays" else json.loads(reply.content.tobytes())["layers"]
        return {name: np.array(values, np.float64).reshape(at.shape[:-1]) for name, values in found.items()}

    def height_scan(
        self,
        pose: ArrayLike,
        style: str = "isaac_lab",
        *,
        layer: str = "floor",
        offset: float = 0.5,
        unknown: float | None = None,
        lowest_of_three: bool = False,
        **options: object,
    ) -> HeightScan:
        """A walking policy's 17x11 heights around a base at `pose`, for `isaac_lab` or `legged_gym`."""

        def sample(at: Floats) -> tuple[Floats, Floats]:
            found = list(self.sample(at, [*dict.fromkeys([layer, "upper_bound"])], **options).values())
            return found[0], found[-1]

        return scan_heights(sample, pose, style, offset, unknown, lowest_of_three)

    def _zone_path(self, id: str) -> str:
        if not id:
            raise ValueError("a zone's id is not empty")
        return f"{self.path}/zones/{quote(id, safe='')}"

    def put_zone(self, id: str, polygon: Any, holes: Iterable[ArrayLike] = ()) -> int:
        """Blocks a polygon: x, y corners, GeoJSON or Shapely's. Returns the new version."""
        body = json_body(geojson_of(polygon, holes))
        return int(
            self._session.document("PUT", self._zone_path(id), {}, body=body, key=new_key())["version"]
        )

    def delete_zone(self, id: str) -> None:
        self._session.call("DELETE", self._zone_path(id), {}, key=new_key())

    def zones(self) -> dict[str, dict[str, Any]]:
        """Each zone's GeoJSON Polygon, by its id."""
        features = self._session.document("GET", f"{self.path}/zones", {})["features"]
        return {feature["id"]: feature["geometry"] for feature in features}

    def check(self, footprint: Any, paths: Any, **options: object) -> Verdicts:
        """Sweeps x, y corners along paths of x, y, yaw: an array (paths, poses, 3), or a list of paths."""
        options = {**options, "footprint": footprint_of(footprint), "format": "npy"}
        reply = self._session.call("POST", f"{self.path}/check", options, body=paths_body(paths))
        if text := reply.headers["Gridmapd-Warning"]:
            warnings.warn(text, CloudWarning, stacklevel=2)
        return verdicts_of(reply.content.tobytes(), int(reply.headers["Gridmapd-Version"] or 0))

    def _listen(self, after: int | None) -> Iterator[Event]:
        headers = {} if after is None else {"Last-Event-ID": str(after)}
        with (
            self._session.transport.alone(
                "GET", f"{self.path}/events", headers, grace=HEARTBEAT
            ) as connection,
            connection.getresponse() as response,
        ):
            if response.status != 200:
                raise read_reply(response).refusal()
            for line in response:
                if line.startswith(b"data:") and line.endswith(b"\n"):
                    news = json.loads(line[5:])
                    yield Event(news["version"], Geometry.of(news["grid"]), news["stamp"])

    def events(self) -> Generator[Event, None, None]:
        """The current version, then each new one. Outlasts a restart, and ends when the map is deleted."""
        last, failures = None, 0
        while True:
            try:
                for event in self._listen(last):
                    last, failures = event.version, 0
                    yield event
                failures = 0
            except (Unreachable, DaemonError) as error:
                status = error.status if isinstance(error, DaemonError) else BUSY[0]
                if status == 404 and last is not None:
                    return
                if status not in BUSY or failures >= self._session.retries:
                    raise
                failures += 1
            wait_before(failures)

    def watch(
        self, layers: str | Sequence[str] | None = None, **options: object
    ) -> Generator[Grid, None, None]:
        """The cells now and after each change. A slow reader skips to the newest."""
        heard = shown = -1
        with closing(self.events()) as events:
            for event in events:
                # A version that does not rise is of a map that lost changes, or was made anew.
                if event.version > shown or event.version <= heard:
                    try:
                        grid = self.cells(layers, **options)
                    except DaemonError as error:
                        if error.status == 404:
                            return
                        raise
                    shown = grid.version or 0
                    yield grid
                heard = event.version


def new_key() -> str:
    return os.urandom(16).hex()
