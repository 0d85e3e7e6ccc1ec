"""What a request can raise."""


class Error(Exception):
    """A request failed."""


class Unreachable(Error, ConnectionError):
    """The daemon could not be reached, or the connection broke."""


class Timeout(Unreachable, TimeoutError):
    """The daemon stayed silent for longer than the client's `timeout`."""


class DaemonError(Error):
    """The daemon refused. `detail` is its own account of the cause and the way out."""

    def __init__(self, status: int, detail: str, request_id: str | None = None) -> None:
        super().__init__(status, detail, request_id)
        self.status, self.detail, self.request_id = status, detail, request_id

    def __str__(self) -> str:
        return f"{self.detail} (HTTP {self.status})"


class CloudWarning(UserWarning):
    """The daemon answered, but thinks that the request was a mistake."""
