"""Kept-alive HTTP connections to one address, and one attempt at a request on them."""

import http.client
import json
import os
import select
import socket
import ssl
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NoReturn
from urllib.parse import urlsplit

import numpy as np
from numpy.typing import NDArray

from gridmapd.cuda import Gpu
from gridmapd.errors import DaemonError, Error, Timeout, Unreachable
from gridmapd.points import Body, FilePath

PLAIN_OK = b"HTTP/1.1 200 "
NO_CONTENT = np.empty(0, np.uint8)


class Headers:
    """Names in any case; None for one that is absent. Few are ever read, so they stay as text."""

    def __init__(self, lines: str) -> None:
        """Each line lies between two line ends."""
        self._lines, self._lowered = lines, lines.lower()

    def __getitem__(self, name: str) -> str | None:
        start = self._lowered.rfind(f"\r\n{name.lower()}:")
        if start < 0:
            return None
        return self._lines[start + len(name) + 3 : self._lines.find("\r\n", start + 2)].strip()


@dataclass
class Reply:
    status: int
    headers: Headers
    content: NDArray[np.uint8]
    gpu: Gpu | None = None  # Where the caller wants its array.
    # Owns the array's bytes on that GPU, at its `address`, if the content leaves them out.
    values: Any = None

    def refusal(self) -> DaemonError:
        text = self.content.tobytes().decode(errors="replace")
        try:
            detail = str(json.loads(text)["detail"])
        except (ValueError, KeyError, TypeError):  # A proxy's page.
            detail = " ".join(text.split())[:300]
        return DaemonError(self.status, detail, self.headers["X-Request-Id"])


class UnixConnection(http.client.HTTPConnection):
    def __init__(self, path: str, timeout: float | None) -> None:
        super().__init__("localhost", timeout=timeout)
        self.path = "\0" + path[1:] if path.startswith("@") else path

    def connect(self) -> None:
        self.sock = socket.socket(socket.AF_UNIX)
        self.sock.settimeout(self.timeout)
        # The default holds 200 KB, and stalls a large upload at every turn.
        self.sock.setsockopt(socket.SOL_SOCKET, socket.SO_SNDBUF, 4 << 20)
        self.sock.connect(self.path)


def read_content(length: int, read_into: Callable[[memoryview], int]) -> NDArray[np.uint8]:
    """Straight into the memory that the caller's arrays will be views of."""
    content = np.empty(length, np.uint8)
    rest = content.data
    while rest:
        count = read_into(rest)
        if not count:
            raise ConnectionResetError("the answer was cut off")
        rest = rest[count:]
    return content


def read_reply(response: http.client.HTTPResponse) -> Reply:
    if response.length:
        content = read_content(response.length, response.readinto)
    else:
        content = np.frombuffer(bytearray(response.read()), np.uint8)
    lines = "".join(f"\r\n{name}: {value}" for name, value in response.getheaders())
    return Reply(response.status, Headers(f"{lines}\r\n"), content)


def receive_reply(line: socket.socket, method: str) -> tuple[Reply, bool]:
    """Reads a plain 200 itself, as http.client takes longer over its head than a GPU does over a sweep. Also
    says whether the connection is done with."""
    start = line.recv(4096, socket.MSG_PEEK)
    end = start.find(b"\r\n\r\n") + 4
    if end > 4 and start.startswith(PLAIN_OK):
        headers = Headers(start[:end].decode("latin-1"))
        length = headers["Content-Length"] or ""
        if length.isdecimal() and not headers["Transfer-Encoding"]:
            line.recv(end)
            content = NO_CONTENT if length == "0" else read_content(int(length), line.recv_into)
            return Reply(200, headers, content), (headers["Connection"] or "").lower() == "close"
    with http.client.HTTPResponse(line, method=method) as response:
        response.begin()
        return read_reply(response), response.will_close


def send_body(connection: socket.socket, body: Body) -> None:
    for part, size in zip(body.parts, body.sizes, strict=True):
        if not size:
            continue
        if not isinstance(part, Path):
            connection.sendall(np.ascontiguousarray(part).reshape(-1).view(np.uint8).data)
            continue
        with part.open("rb") as file:
            if connection.sendfile(file, count=size) != size:
                raise Error(f"{part} shrank while it was sent")


def is_plain_text(value: object) -> bool:
    return isinstance(value, str) and value.isascii() and value.isprintable()


class Transport:
    """Any thread may call; each request in flight has a connection of its own."""

    def __init__(self, url: str, token: str | None, timeout: float | None, ca_file: FilePath | None) -> None:
        self.url, self.token, self.timeout = url, token, timeout
        self.socket_path = url.removeprefix("unix:") if url.startswith("unix:") else None
        self._parts = urlsplit(
            "http://localhost" if self.socket_path else url if "//" in url else f"http://{url}"
        )
        if self._parts.scheme not in ("http", "https") or not self._parts.hostname:
            raise ValueError(f"an address is http://HOST:PORT, https://HOST:PORT or unix:PATH, not {url!r}")
        if token and not is_plain_text(token):
            raise ValueError("a token is printable ASCII; does it end with a newline?")
        self._prefix, self._host = self._parts.path.rstrip("/"), self._parts.netloc
        self._tls = ssl.create_default_context(cafile=ca_file) if self._parts.scheme == "https" else None
        self._idle: list[http.client.HTTPConnection] = []
        self._process = os.getpid()
        self.is_local = self.socket_path is not None  # Over TCP, known once connected.

    def close(self) -> None:
        idle, self._idle = self._idle, []
        for connection in idle:
            connection.close()

    def _new(self) -> http.client.HTTPConnection:
        if self.socket_path:
            return UnixConnection(self.socket_path, self.timeout)
        if self._tls:
            return http.client.HTTPSConnection(self._parts.netloc, timeout=self.timeout, context=self._tls)
        return http.client.HTTPConnection(self._parts.netloc, timeout=self.timeout)

    def _fail(self, connection: http.client.HTTPConnection, error: BaseException) -> NoReturn:
        connection.close()
        if isinstance(error, TimeoutError):
            raise Timeout(f"gridmapd at {self.url} was silent for {self.timeout} s") from error
        if isinstance(error, ssl.SSLCertVerificationError):
            raise Error(f"cannot trust {self.url}: {error.verify_message}; give ca_file") from error
        if isinstance(error, OSError | http.client.HTTPException):
            raise Unreachable(f"cannot reach gridmapd at {self.url}: {error}; {self._hint(error)}") from error
        raise error

    def _hint(self, error: Exception) -> str:
        """A port that takes the connection and then makes no sense may speak the other protocol."""
        if isinstance(error, ssl.SSLError):
            return "if that port does not speak TLS, use http://"
        if not isinstance(error, ConnectionResetError | BrokenPipeError | http.client.HTTPException):
            return "is it running?"
        if self._tls or self.socket_path:
            return "it broke off the connection"
        return "it broke off the connection; if that port speaks TLS, use https://"

    def _fields(self, headers: Mapping[str, str], body: Body | None) -> dict[str, str]:
        own = {"Authorization": f"Bearer {self.token}"} if self.token else {}
        if body:
            own |= {"Content-Type": body.content_type, "Content-Length": str(body.size)}
        return {**own, **headers}

    def _send(
        self,
        connection: http.client.HTTPConnection,
        method: str,
        target: str,
        headers: Mapping[str, str],
        body: Body | None,
    ) -> None:
        if not connection.sock:
            connection.connect()
            if not self.socket_path:
                peer = connection.sock.getpeername()[0]
                self.is_local = peer == connection.sock.getsockname()[0] or peer.startswith("127.")
        connection.request(method, self._prefix + target, headers=self._fields(headers, body))
        if body:
            send_body(connection.sock, body)

    @contextmanager
    def alone(
        self, method: str, target: str, headers: Mapping[str, str], *, grace: float = 0
    ) -> Iterator[http.client.HTTPConnection]:
        """Sends a request on a new connection, for the caller to read the answer its own way.

        The answer may be silent for `grace` seconds more than the timeout."""
        connection = self._new()
        try:
            self._send(connection, method, target, headers, None)
            if self.timeout is not None:
                connection.sock.settimeout(self.timeout + grace)
            yield connection
        except BaseException as error:
            self._fail(connection, error)
        connection.close()

    def _take(self) -> http.client.HTTPConnection:
        if self._process != os.getpid():  # After a fork, the parent still speaks on these.
            self._process = os.getpid()
            self.close()
        while True:
            try:
                connection = self._idle.pop()
            except IndexError:
                return self._new()
            if is_open(connection.sock):
                return connection
            connection.close()

    def request(self, method: str, target: str, headers: Mapping[str, str], body: Body | None) -> Reply:
        connection = self._take()
        try:
            # http.client makes connections, and refuses a header that is not one line of text.
            if connection.sock and not self._tls and all(map(is_plain_text, headers.values())):
                head = f"{method} {self._prefix}{target} HTTP/1.1\r\nHost: {self._host}\r\n"
                for name, text in self._fields(headers, body).items():
                    head += f"{name}: {text}\r\n"
                connection.sock.sendall(
                    f"{head}\r\n".encode() if body else f"{head}Content-Length: 0\r\n\r\n".encode()
                )
                if body:
                    send_body(connection.sock, body)
                reply, done = receive_reply(connection.sock, method)
                if done:
                    connection.close()
            else:
                self._send(connection, method, target, headers, body)
                reply = read_reply(connection.getresponse())
        except BaseException as error:
            self._fail(connection, error)
        if connection.sock:
            self._idle.append(connection)
        return reply


def is_open(idle: socket.socket) -> bool:
    """An idle connection has something to read only if the daemon has closed it."""
    if not hasattr(select, "poll"):  # Windows. Elsewhere, select() fails on descriptors past 1023.
        return not select.select([idle], [], [], 0)[0]
    poll = select.poll()
    poll.register(idle, select.POLLIN)
    return not poll.poll(0)
