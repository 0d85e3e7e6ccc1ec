"""A TCP relay in front of a daemon that counts what crosses it, and fails as a network does."""

import socket
import socketserver
import threading
from contextlib import suppress


class Relay(socketserver.ThreadingTCPServer):
    daemon_threads = True

    def __init__(self, target: tuple[str, int]) -> None:
        super().__init__(("127.0.0.1", 0), Forwarder)
        self.target, self.url = target, f"http://127.0.0.1:{self.server_address[1]}"
        self.connections = self.bytes = 0
        self.answers_to_lose = 0  # The daemon gets these requests, and the client a closed connection.
        self.busy_answers = 0  # These requests, which must be small, are turned away as a proxy would.
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def __exit__(self, *_: object) -> None:
        self.shutdown()
        self.server_close()


class Forwarder(socketserver.BaseRequestHandler):
    server: Relay

    def pump(self, source: socket.socket, sink: socket.socket) -> None:
        with suppress(OSError):
            while chunk := source.recv(1 << 20):
                if sink is self.request and self.server.answers_to_lose:
                    self.server.answers_to_lose -= 1
                    break
                self.server.bytes += len(chunk)
                sink.sendall(chunk)
        with suppress(OSError):
            sink.shutdown(socket.SHUT_RDWR)

    def handle(self) -> None:
        self.server.connections += 1
        if self.server.busy_answers:
            self.server.busy_answers -= 1
            self.request.recv(1 << 16)
            self.request.sendall(
                b"HTTP/1.1 503 Busy\r\nRetry-After: 1\r\nConnection: close\r\nContent-Length: 4\r\n\r\nbusy"
            )
            with suppress(OSError):
                while self.request.recv(1 << 16):
                    pass
            return
        with suppress(OSError), socket.create_connection(self.server.target) as daemon:
            answers = threading.Thread(target=self.pump, args=(daemon, self.request), daemon=True)
            answers.start()
            self.pump(self.request, daemon)
            answers.join()
