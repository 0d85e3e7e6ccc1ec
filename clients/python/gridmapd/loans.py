"""Buffers that the daemon owns and lends: borrowing them, and using them again."""

import json
import os
import socket
import sys
import threading
import time
import weakref
from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Any, Generic, NamedTuple, TypeVar

from gridmapd.errors import DaemonError, Error, Timeout, Unreachable
from gridmapd.transport import Transport, read_reply

INTERIM = b"HTTP/1.1 100 Continue\r\n\r\n"
FIRST_ANSWER = 8 << 20  # Holds the default layers of the default grid.
MOST_SPARE = 4
MOST_HELD = 4  # Answers that stay in lent memory. A caller who keeps more gets copies.
PAUSE = 5.0  # Seconds to leave a daemon alone that has none to lend.


class Forks:
    """The count rises both before and after each fork, as other threads run in between."""

    count = 0

    @classmethod
    def note(cls) -> None:
        cls.count += 1


if sys.platform == "linux":
    os.register_at_fork(before=Forks.note, after_in_parent=Forks.note)


class Loan:
    """The daemon takes it back once this object is gone."""

    address: int

    def __init__(self, grant: dict[str, Any], lease: int) -> None:
        self.name: str = grant["buffer"]
        self.size: int = grant["bytes"]
        weakref.finalize(self, os.close, os.dup(lease))


Kind = TypeVar("Kind", bound=Loan)


class Place(NamedTuple):
    """Where a body lies. `stride` is set for rows with gaps between them."""

    buffer: Any
    offset: int
    length: int
    stride: int | None = None
    staged: bool = False


def borrow(transport: Transport, query: str, kind: Callable[[dict[str, Any], int, int], Kind]) -> Kind:
    """`kind` takes the daemon's answer, and the descriptors of the memory and the lease."""
    descriptors: list[int] = []
    try:
        with transport.alone("POST", f"/v1/buffers?{query}", {}) as connection:
            # http.client would drop the descriptors that ride on the interim answer.
            if connection.sock.recv(len(INTERIM), socket.MSG_PEEK) == INTERIM:
                descriptors = socket.recv_fds(connection.sock, len(INTERIM), 2)[1]
                for descriptor in descriptors:
                    os.set_inheritable(descriptor, False)
            reply = read_reply(connection.getresponse())
        if reply.status != 201:
            raise reply.refusal()
        if len(descriptors) != 2:
            raise Error(
                "a buffer came without its descriptors; is there a proxy, or are too many files open?"
            )
        return kind(json.loads(reply.content.tobytes()), *descriptors)
    finally:
        for descriptor in descriptors:
            os.close(descriptor)


class Stock(ABC, Generic[Kind]):
    """One client's buffers of one kind. Whatever cannot be had is None, and then takes a slower way."""

    largest: int  # The most bytes that are worth borrowing for one request.

    def __init__(self, transport: Transport, enabled: bool) -> None:
        self._transport = transport
        self.enabled = enabled and sys.platform == "linux"
        self._lock = threading.RLock()  # The garbage collector may give a buffer back at any time.
        self._answer_size = FIRST_ANSWER
        self._held: dict[int, tuple[object, Kind, int]] = {}
        self._next_try = 0.0
        self.forget()

    def forget(self, *, pause: bool = False) -> None:
        """Arrays in the old buffers stay valid, as ordinary memory."""
        with self._lock:
            self._process = os.getpid()
            self._known: list[weakref.ref[Kind]] = []
            self._spare: list[Kind] = []
            if pause:
                self._pause()

    def _pause(self) -> None:
        self._next_try = time.monotonic() + PAUSE

    def _may_ask(self) -> bool:
        return self.enabled and time.monotonic() >= self._next_try

    def _offer(self) -> dict[str, Any]:
        reply = self._transport.request("GET", "/v1/buffers", {}, None)
        return dict(json.loads(reply.content.tobytes())) if reply.status == 200 else {}

    def _unix_transport(self) -> Transport | None:
        """Descriptors cross only a Unix socket. All else keeps to the address, which may be a proxy's."""
        own = self._transport
        if own.socket_path:
            return own
        name = self._offer().get("socket")
        # A daemon elsewhere must not make us show the token to a socket here.
        return Transport(f"unix:{name}", own.token, own.timeout, None) if name and own.is_local else None

    @abstractmethod
    def _ask(self, transport: Transport, size: int) -> Kind | None: ...

    def _borrow(self, size: int) -> Kind | None:
        if not self._may_ask():
            return None
        transport = self._unix_transport()
        try:
            buffer = self._ask(transport, size) if transport else None
        except Timeout:  # The request would only wait as long again.
            self._pause()
            raise
        except (DaemonError, Unreachable):
            buffer = None
        with self._lock:
            if buffer:
                self._known = [*(each for each in self._known if each()), weakref.ref(buffer)]
            else:
                self._pause()
        return buffer

    def _take(self, size: int) -> Kind | None:
        with self._lock:
            if self._process != os.getpid():  # After a fork, the parent still writes to these.
                self.forget()
            best = None
            for buffer in self._spare:
                if size <= buffer.size and (not best or buffer.size < best.size):
                    best = buffer
            if best:
                self._spare = [buffer for buffer in self._spare if buffer is not best]
                return best
        # With room to grow, as no two sweeps are quite the same size.
        return self._borrow(1 << (size - 1).bit_length())

    def give_back(self, buffer: Kind) -> None:
        """Only once the daemon has answered: until then it may still read or write there."""
        with self._lock:
            if weakref.ref(buffer) in self._known:
                self._spare = [*self._spare, buffer][-MOST_SPARE:]

    def locate(self, address: int, length: int, stride: int | None) -> Place | None:
        for known in self._known:
            buffer = known()
            if buffer and 0 <= address - buffer.address <= buffer.size - length:
                return Place(buffer, address - buffer.address, length, stride)
        return None

    def room_for_answer(self) -> Kind | None:
        return self._take(self._answer_size)

    def answer_overflowed(self, size: int) -> None:
        if size <= self.largest:
            self._answer_size = max(self._answer_size, size)

    def _hold(self, buffer: Kind, holder: object) -> bool:
        """Keeps a buffer out of use while `holder` lives, unless too many are."""
        if len(self._held) >= MOST_HELD:
            return False
        watch = weakref.ref(holder, self._release)
        self._held[id(watch)] = watch, buffer, Forks.count
        return True

    def _release(self, watch: object) -> None:
        _, buffer, forks = self._held.pop(id(watch))
        if forks == Forks.count:  # Else a child may still have a view of it.
            self.give_back(buffer)
