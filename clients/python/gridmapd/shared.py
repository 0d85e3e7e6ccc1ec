"""Host memory that the daemon lends, so that on one host no bulk data crosses a socket."""

import mmap
import os
import threading
import weakref
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gridmapd.errors import Error
from gridmapd.loans import Loan, Place, Stock, borrow
from gridmapd.points import Body, Part
from gridmapd.transport import Reply, Transport

SMALL = 64 << 10  # Below this the socket is as fast.
MOST_COPIERS, COPIER_SHARE = 4, 4 << 20  # Threads, and the fewest bytes worth one.


class Buffer(Loan):
    def __init__(self, grant: dict[str, Any], memory: int, lease: int) -> None:
        super().__init__(grant, lease)
        self.memory = mmap.mmap(memory, self.size)
        self.address = address_of(np.frombuffer(self.memory, np.uint8))

    def bytes(self, count: int) -> NDArray[np.uint8]:
        return np.frombuffer(self.memory, np.uint8, count)


def address_of(array: NDArray[Any]) -> int:
    return int(array.__array_interface__["data"][0])


def copy(target: NDArray[Any], source: NDArray[Any]) -> None:
    """On several threads, as one takes longer to copy a large cloud than a GPU takes to answer."""
    if source.nbytes < 2 * COPIER_SHARE:
        np.copyto(target, source)
        return
    count = min(MOST_COPIERS, len(os.sched_getaffinity(0)), source.nbytes // COPIER_SHARE)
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


class HostStock(Stock[Buffer]):
    largest = 256 << 20  # Past this, streaming beats pinning as much again.

    def _ask(self, transport: Transport, size: int) -> Buffer:
        return borrow(transport, f"bytes={size}", Buffer)

    def empty(self, size: int) -> NDArray[np.uint8] | None:
        buffer = self._borrow(size) if size else None
        if not buffer:
            return None
        memory = buffer.bytes(size)
        # Every view has this array as its base, so the lease lasts as long as any of them.
        weakref.finalize(memory, lambda _: None, buffer)
        return memory

    def find(self, array: NDArray[Any]) -> Place | None:
        if array.flags.c_contiguous:
            return self.locate(address_of(array), array.nbytes, None)
        rows = array.ndim == 2 and array.strides[1] == array.itemsize and not array.dtype.names
        if not (rows and array[0].nbytes <= array.strides[0] <= 1024):
            return None
        return self.locate(address_of(array), len(array) * array.strides[0], array.strides[0])

    def place(self, body: Body) -> Place | None:
        if len(body.parts) != 1 or not body.size:  # The daemon reads a form only from a socket.
            return None
        (part,) = body.parts
        if isinstance(part, np.ndarray) and (found := self.find(part)):
            return found
        buffer = self._take(body.size) if SMALL <= body.size <= self.largest else None
        if not buffer:
            return None
        fill(buffer.bytes(body.size), part)
        return Place(buffer, 0, body.size, staged=True)

    def hand_over(self, buffer: Buffer, length: int, reply: Reply) -> None:
        """The buffer is not used again while any view of the answer lives."""
        reply.content = buffer.bytes(length)
        if length < SMALL or not self._hold(buffer, reply.content):
            reply.content = reply.content.copy()
            self.give_back(buffer)
