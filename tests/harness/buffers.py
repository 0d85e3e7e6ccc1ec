"""Asks for shared memory by hand, as a client of one's own would."""

import http.client
import json
import socket
from typing import Any

from harness.gridmapd import Daemon, document_of


def ask_for_buffer(daemon: Daemon, size: int, device: str | None = None) -> tuple[int, Any, list[int]]:
    """The status, the document, and the descriptors."""
    query = f"bytes={size}&device={device}" if device else f"bytes={size}"
    with socket.socket(socket.AF_UNIX) as line:
        line.settimeout(60)
        line.connect("\0" + document_of(daemon.get("/v1/buffers"))["socket"][1:])
        line.sendall(f"POST /v1/buffers?{query} HTTP/1.1\r\nHost: test\r\n\r\n".encode())
        granted = line.recv(12, socket.MSG_PEEK | socket.MSG_WAITALL).endswith(b"100")
        descriptors = socket.recv_fds(line, len(b"HTTP/1.1 100 Continue\r\n\r\n"), 2)[1] if granted else []
        with http.client.HTTPResponse(line) as response:
            response.begin()
            return response.status, json.load(response), descriptors
