"""Requests as raw bytes, for what an HTTP library would not send."""

import http.client
import socket

from harness.gridmapd import Daemon


def head(line: str, *headers: str, host: str = "test") -> bytes:
    return "\r\n".join([f"{line} HTTP/1.1", f"Host: {host}", *headers, "", ""]).encode()


def read_answer(connection: socket.socket) -> tuple[int, bytes]:
    with http.client.HTTPResponse(connection) as response:
        response.begin()
        return response.status, response.read()


def ask(daemon: Daemon, request: bytes) -> tuple[int, bytes]:
    with daemon.connect() as connection:
        connection.sendall(request)
        return read_answer(connection)
