"""A running gridmapd, and the requests that tests make of it."""

import json
import os
import socket
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import requests

from harness import ROOT
from harness.process import PATIENCE, Server


def program() -> Path:
    return Path(os.environ.get("GRIDMAPD_BIN") or ROOT / "build/gridmapd").resolve()


def query_of(options: Mapping[str, object]) -> dict[str, str]:
    """Sequences become comma-separated, and options that are None are left out."""
    return {
        name: ",".join(map(str, value)) if isinstance(value, list | tuple | np.ndarray) else str(value)
        for name, value in options.items()
        if value is not None
    }


def document_of(response: requests.Response) -> Any:
    """The JSON of a 200. Stricter than Python's parser, which would take NaN."""

    def refuse(constant: str) -> None:
        raise AssertionError(f"{constant} is not JSON")

    assert response.status_code == 200, response.text
    return json.loads(response.content.decode(), parse_constant=refuse)


def detail_of(response: requests.Response, status: int = 400) -> str:
    """The detail of an RFC 9457 problem, which must have the given status."""
    assert response.status_code == status, response.text[:1000]
    assert response.headers["Content-Type"].startswith("application/problem+json")
    problem = json.loads(response.content.decode())
    assert problem["status"] == status
    assert problem["title"]
    return str(problem["detail"])


class Daemon(Server):
    """Listens on a free port unless the flags or the configuration text say where."""

    def __init__(
        self,
        folder: Path,
        *flags: str | Path,
        backend: str | None = None,
        config: str | None = None,
        listen: str | None = "127.0.0.1:0",
        env: Mapping[str, str] | None = None,
        binary: Path | None = None,
    ) -> None:
        command: list[str | Path] = [binary or program()]
        if config is not None:
            (folder / "gridmapd.conf").write_text(config)
            command += ["--config", folder / "gridmapd.conf"]
        if backend:
            command += ["--backend", backend]
        if listen:
            command += ["--listen", listen]
        super().__init__([*command, *flags], folder / "gridmapd.log", env)

    def request(self, method: str, path: str, **arguments: Any) -> requests.Response:
        """On a connection of its own, so that threads may share a daemon. Proxies are ignored."""
        with requests.Session() as session:
            session.trust_env = False
            return session.request(method, self.url + path, timeout=PATIENCE, **arguments)

    def get(self, path: str, **options: object) -> requests.Response:
        return self.request("GET", path, params=query_of(options))

    def post(
        self, body: Any, query: str = "", *, headers: Mapping[str, str] | None = None, **options: object
    ) -> requests.Response:
        """Posts to /v1/rasterize, with options as typed in `query`, as keywords, or both.

        The body is bytes, text, an array (sent as its bytes), a list or dict (as JSON), a file's
        path, or an iterator of bytes (chunked).
        """
        if isinstance(body, list | dict):
            body = json.dumps(body)
        if isinstance(body, str):
            body = body.encode()
        elif isinstance(body, np.ndarray):
            body = body.tobytes()
        elif isinstance(body, Path):
            body = body.read_bytes()
        path = f"/v1/rasterize?{query}" if query else "/v1/rasterize"
        return self.request("POST", path, data=body, params=query_of(options), headers=headers)

    def rasterize(self, body: Any, query: str = "", **options: Any) -> Any:
        """As post, for a request that must succeed. Returns the JSON document."""
        return document_of(self.post(body, query, **options))

    def answer(self, body: Any, query: str = "", **options: Any) -> bytes:
        """As post, for a request that must succeed. Returns the body."""
        response = self.post(body, query, **options)
        assert response.status_code == 200, response.text
        return response.content

    def refusal(self, body: Any, query: str = "", *, status: int = 400, **options: Any) -> str:
        """As post, for a request that must fail with that status. Returns the detail."""
        return detail_of(self.post(body, query, **options), status)

    def connect(self) -> socket.socket:
        return socket.create_connection(self.address, timeout=PATIENCE)
