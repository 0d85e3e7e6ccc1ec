"""A map on a running daemon, and the requests that tests make of it."""

import io
import json
import uuid
from typing import Any

import numpy as np
import requests
from numpy.typing import NDArray

from harness.gridmapd import Daemon, document_of, query_of

STATISTICS = "count,min,max,mean,variance,intensity,top_intensity"
EVERYTHING = STATISTICS + ",elevation,elevation_variance,age"


class Map:
    def __init__(self, daemon: Daemon, name: str) -> None:
        self.daemon, self.name, self.path = daemon, name, f"/v1/maps/{name}"

    @classmethod
    def create(cls, daemon: Daemon, name: str | None = None, **options: Any) -> "Map":
        made = cls(daemon, name or uuid.uuid4().hex)
        response = made.call("PUT", **options)
        assert response.status_code == 201, response.text
        return made

    def call(
        self,
        verb: str,
        route: str = "",
        body: Any = None,
        headers: dict[str, str] | None = None,
        **options: object,
    ) -> requests.Response:
        """A list or dict goes as JSON, and an array as float32 with its `fields`."""
        if isinstance(body, np.ndarray):
            options = {"fields": "xyzi"[: body.shape[1]], **options}
            body = body.astype(np.float32).tobytes()
        elif isinstance(body, list | dict):
            body = json.dumps(body)
        return self.daemon.request(
            verb, self.path + route, data=body, params=query_of(options), headers=headers
        )

    def send(self, points: Any, key: str | None = None, **options: Any) -> requests.Response:
        return self.call("POST", "/points", points, {"Idempotency-Key": key} if key else None, **options)

    def add(self, points: Any, key: str | None = None, **options: Any) -> Any:
        return document_of(self.send(points, key, **options))

    def post(self, route: str, body: Any = None, **options: Any) -> Any:
        return document_of(self.call("POST", route, body, **options))

    def get(self, route: str = "", **options: Any) -> Any:
        return document_of(self.call("GET", route, **options))

    def content(self, route: str, **options: Any) -> bytes:
        response = self.call("GET", route, **options)
        assert response.status_code == 200, response.text
        return response.content

    def layers(self, names: str, **options: Any) -> NDArray[np.float64]:
        answer = self.content("/cells", layers=names, format="npy", dtype="float64", **options)
        return np.asarray(np.load(io.BytesIO(answer)))

    def layer(self, name: str, **options: Any) -> NDArray[np.float64]:
        return np.asarray(self.layers(name, **options)[0])
