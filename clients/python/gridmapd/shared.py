"""Memory that the daemon owns and lends, so that on one host no bulk data crosses a socket."""

import json
import mmap
import os
import socket
import sys
import threading
import time
import weakref
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gridmapd.errors import DaemonError, Error, Timeout, Unreachable
from gridmapd.points import Body, Part
from gridmapd.transport import Transport, read_reply

INTERIM = b"HTTP/1.1 100 Continue\r\n\r\n"
SMALL = 64 << 10  # Below this the socket is as fast.
LARGEST = 256 << 20  # Past this, streaming beats pinning as much again.
FIRST_ANSWER = 8 << 20  # Holds the default layers of the default grid.
MOST_SPARE = 4
MOST_HELD = 4  # Answers that stay in lent memory. A caller who keeps more gets copies.
MOST_COPIERS, COPIER_SHARE = 4, 4 << 20  # Threads, and the fewest bytes worth one.
PAUSE = 5.0  # Seconds to leave a daemon alone that has none to lend.


class Forks:
    """Counts before and after each, as other threads run in between."""

    count = 0

    @classmethod
    def note(cls) -> None:
        cls.count += 1


if sys.platform == "linux":
    os.register_at_fork(before=Forks.note, after_in_parent=Forks.note)


class Buffer:
    """The daemon takes it back once this object is gone."""

    def __init__(self, name: str, size: int, memory: int, lease: int) -> None:
        self.name, self.size = name, size
        self.memory = mmap.mmap(memory, size)
        self.address = address_of(np.frombuffer(self.memory, np.uint8))
        weakref.finalize(self, os.close, os.dup(lease))

    def bytes(self, count: int) -> NDArray[np.uint8]:
        return np.frombuffer(self.memory, np.uint8, count)


@dataclass
class Place:
    """Where a body lies. `stride` is set for rows with gaps between them."""

    buffer: Buffer
    offset: int
    length: int
    stride: int | None = None
    staged: bool = False


def address_of(array: NDArray[Any]) -> int:
    return int(array.__array_interface__["data"][0])


def borrow(transport: Transport, size: int) -> Buffer:
    descriptors: list[int] = []
    try:
        with transport.alone("POST", f"/v1/buffers?bytes={size}", {}) as connection:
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
        return Buffer(json.loads(reply.content.tobytes())["buffer"], size, *descriptors)
    finally:
        for descriptor in descriptors:
            os.close(descriptor)


def copy(target: NDArray[Any], source: NDArray[Any]) -> None:
    """On several threads, as one takes longer to copy a large cloud than a GPU takes to answer."""
    count = max(1, min(MOST_COPIERS, len(os.sched_getaffinity(0)), source.nbytes // COPIER_SHARE))
    own, *others = zip(np.array_split(target, count), np.array_split(source, count), strict=True)
    copiers = [threading.Thread(target=np.copyto, args=pair) for pair in others]
    for copier in copiers:
        try:
            copier.start()
        except RuntimeError:  # No thread is to be had, as when Python is exiting.
            copier.run()
    np.copyto(*own)
    for copier in copiers:
        if copier.is_alive():
            copier.join()


def fill(memory: NDArray[np.uint8], part: Part) -> None:
    if isinstance(part, Path):
        with part.open("rb") as file:
            if file.readinto(memory.data) != len(memory):
                raise Error(f"{part} shrank while it was read")
    else:
        # As plain bytes: records would be copied field by field.
        plain = np.dtype((np.void, part.itemsize)) if part.dtype.names else part.dtype
        copy(memory.view(plain).reshape(part.shape), part.view(plain))


class Lender:
    """One client's buffers. Whatever cannot be had is None, and then travels over the socket."""

    def __init__(self, transport: Transport, enabled: bool) -> None:
        self._transport = transport
        self._enabled = enabled and sys.platform == "linux"
        self._lock = threading.RLock()  # The garbage collector may give a buffer back at any time.
        self._answer_size = FIRST_ANSWER
        self._held = 0
        self._next_try = 0.0
        self.forget()

    def forget(self, *, pause: bool = False) -> None:
        """Arrays in the old buffers stay valid, as ordinary memory."""
        with self._lock:
            self._process = os.getpid()
            self._known: weakref.WeakSet[Buffer] = weakref.WeakSet()
            self._spare: list[Buffer] = []
            if pause:
                self._next_try = time.monotonic() + PAUSE

    def _door(self) -> Transport | None:
        """Descriptors cross only a Unix socket. All else keeps to the address, which may be a proxy's."""
        own = self._transport
        if own.socket_path:
            return own
        reply = own.request("GET", "/v1/buffers", {}, None)
        name = json.loads(reply.content.tobytes()).get("socket") if reply.status == 200 else None
        # A daemon elsewhere must not make us show the token to a socket here.
        return Transport(f"unix:{name}", own.token, own.timeout, None) if name and own.is_local else None

    def _borrow(self, size: int) -> Buffer | None:
        if not self._enabled or time.monotonic() < self._next_try:
            return None
        door = self._door()
        try:
            buffer = borrow(door, size) if door else None
        except Timeout:  # The request would only wait as long again.
            self._next_try = time.monotonic() + PAUSE
            raise
        except (DaemonError, Unreachable):
            buffer = None
        with self._lock:
            if buffer:
                self._known.add(buffer)
            else:
                self._next_try = time.monotonic() + PAUSE
        return buffer

    def _take(self, size: int) -> Buffer | None:
        with self._lock:
            if self._process != os.getpid():  # After a fork, the parent still writes to these.
                self.forget()
            fitting = [buffer for buffer in self._spare if buffer.size >= size]
            if fitting:
                best = min(fitting, key=lambda buffer: buffer.size)
                self._spare.remove(best)
                return best
        # With room to grow, as no two sweeps are quite the same size.
        return self._borrow(1 << (size - 1).bit_length())

    def give_back(self, buffer: Buffer) -> None:
        """Only once the daemon has answered: until then it may still read or write there."""
        with self._lock:
            if buffer in self._known:
                self._spare = [*self._spare, buffer][-MOST_SPARE:]

    def empty(self, size: int) -> NDArray[np.uint8] | None:
        buffer = self._borrow(size) if size else None
        if not buffer:
            return None
        memory = buffer.bytes(size)
        # Every view has this array as its base, so the lease lasts as long as any of them.
        weakref.finalize(memory, lambda _: None, buffer)
        return memory

    def find(self, array: NDArray[Any]) -> Place | None:
        packed = array.flags.c_contiguous
        rows = array.ndim == 2 and array.strides[1] == array.itemsize and not array.dtype.names
        if not packed and not (rows and array[0].nbytes <= array.strides[0] <= 1024):
            return None
        length, start = array.nbytes if packed else len(array) * array.strides[0], address_of(array)
        with self._lock:
            for buffer in self._known:
                if 0 <= start - buffer.address <= buffer.size - length:
                    return Place(buffer, start - buffer.address, length, None if packed else array.strides[0])
        return None

    def place(self, body: Body) -> Place | None:
        if len(body.parts) != 1 or not body.size:  # The daemon reads a form only from a socket.
            return None
        (part,) = body.parts
        if not isinstance(part, Path) and (found := self.find(part)):
            return found
        buffer = self._take(body.size) if SMALL <= body.size <= LARGEST else None
        if not buffer:
            return None
        fill(buffer.bytes(body.size), part)
        return Place(buffer, 0, body.size, staged=True)

    def room_for_answer(self) -> Buffer | None:
        return self._take(self._answer_size)

    def answer_overflowed(self, size: int) -> None:
        if size <= LARGEST:
            self._answer_size = max(self._answer_size, size)

    def hand_over(self, buffer: Buffer, length: int) -> NDArray[np.uint8]:
        """The answer in a buffer, which is not used again while any view of it lives."""
        content = buffer.bytes(length)
        with self._lock:
            keep = length >= SMALL and self._held < MOST_HELD
            self._held += keep
        if keep:
            weakref.finalize(content, self._release, buffer, Forks.count)
            return content
        content = content.copy()
        self.give_back(buffer)
        return content

    def _release(self, buffer: Buffer, forks: int) -> None:
        with self._lock:
            self._held -= 1
            if forks == Forks.count:  # Else a child may still have a view of it.
                self.give_back(buffer)
