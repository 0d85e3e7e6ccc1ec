"""GPU memory that the daemon lends, so that points and layers never leave the device."""

import re
from contextlib import suppress
from typing import Any

import numpy as np

from gridmapd.cuda import Gpu, gpu_at, ordinal_of
from gridmapd.device_array import Allocation, DeviceArray
from gridmapd.dlpack import CODES, OldNumpyCapsules
from gridmapd.errors import Error
from gridmapd.loans import Loan, Place, Stock, borrow
from gridmapd.transport import Reply, Transport

DEVICE = re.compile(r"cuda(?::(\d+))?")


def is_gpu(device: object) -> bool:
    """Takes None, "cpu", "cuda", "cuda:N", or a torch.device."""
    if device is None or str(device) == "cpu":
        return False
    if not DEVICE.fullmatch(str(device)):
        raise ValueError(f"device is 'cpu', 'cuda' or 'cuda:N', not {device!r}")
    return True


class GpuBuffer(Loan):
    def __init__(self, grant: dict[str, Any], memory: int, lease: int) -> None:
        super().__init__(grant, lease)
        self.was_shown = False  # To the caller, whose kernels may read it after the last view has gone.
        self.gpu: Gpu | None = None
        # A driver that cannot map it can still copy from the host.
        with suppress(Error):
            if (ordinal := ordinal_of(grant["uuid"])) is not None:
                self.address = gpu_at(ordinal).map(self, memory, self.size)
                self.gpu = gpu_at(ordinal)


class LentValues:
    """Every view of one answer holds this. Once it is gone, the buffer may be used again."""

    def __init__(self, buffer: GpuBuffer) -> None:
        self.buffer, self.address = buffer, buffer.address


class GpuStock(Stock[GpuBuffer]):
    largest = 1 << 30

    def forget(self, *, pause: bool = False) -> None:
        self._ordinal: int | None = None
        super().forget(pause=pause)
        OldNumpyCapsules.sweep()

    def _lending_ordinal(self) -> int | None:
        """This process's number for the GPU whose memory the daemon lends."""
        if self._ordinal is None and self._may_ask():
            offer = self._offer()
            self._ordinal = ordinal_of(offer["cuda"]["uuid"]) if "cuda" in offer else None
            if self._ordinal is None:
                self._pause()
        return self._ordinal

    def lends_on(self, gpu: Gpu) -> bool:
        return gpu.ordinal == self._lending_ordinal()

    def gpu_for(self, device: object, points: DeviceArray | None) -> Gpu:
        """Plain "cuda" is the GPU of the points, or else the daemon's, or else the first."""
        if number := str(device).partition(":")[2]:
            return gpu_at(int(number))
        return gpu_at(self._lending_ordinal() or 0) if points is None else points.gpu

    def _ask(self, transport: Transport, size: int) -> GpuBuffer | None:
        buffer = borrow(transport, f"bytes={size}&device=cuda", GpuBuffer)
        if buffer.gpu and buffer.gpu.ordinal == self._ordinal:
            return buffer
        self._ordinal = None  # The daemon may have moved to another GPU.
        return None

    def _take(self, size: int) -> GpuBuffer | None:
        OldNumpyCapsules.sweep()
        buffer = super()._take(size)
        if buffer and buffer.gpu and buffer.was_shown:
            buffer.gpu.wait_for_all()
            buffer.was_shown = False
        return buffer

    def empty(self, device: object, shape: tuple[int, ...], dtype: "np.dtype[Any]") -> DeviceArray:
        if dtype.kind not in CODES or dtype.itemsize > 8 or not dtype.isnative:
            raise ValueError(f"an array on a GPU holds plain numbers, not {dtype}")
        gpu, size = self.gpu_for(device, None), int(np.prod(shape, dtype=object)) * dtype.itemsize
        buffer = self._borrow(size) if size and self.lends_on(gpu) else None
        if not buffer:
            return DeviceArray.empty(gpu, shape, dtype)
        return DeviceArray.at(gpu, buffer, buffer.address, shape, dtype)

    @staticmethod
    def _extent(array: DeviceArray) -> tuple[int, int | None]:
        """The length and stride of its Place."""
        return (array.nbytes, None) if array.is_packed else (len(array) * array.strides[0], array.strides[0])

    def find(self, array: DeviceArray) -> Place | None:
        return self.locate(array.address, *self._extent(array))

    def place(self, array: DeviceArray) -> Place | None:
        """The points are there when this returns, as the daemon cannot wait for our streams."""
        length, stride = self._extent(array)
        if found := self.locate(array.address, length, stride):
            array.gpu.wait()
            return found
        buffer = self._take(length) if length <= self.largest and self.lends_on(array.gpu) else None
        if not buffer:
            return None
        array.gpu.copy(buffer.address, array.address, array.span if stride else length)
        return Place(buffer, 0, length, stride, staged=True)

    def hand_over(self, buffer: GpuBuffer, length: int, reply: Reply) -> None:
        """The buffer is not used again while any view of the values lives."""
        assert buffer.gpu
        reply.values = LentValues(buffer)
        if self._hold(buffer, reply.values):
            buffer.was_shown = True
            return
        reply.values = Allocation(buffer.gpu, length)
        buffer.gpu.copy(reply.values.address, buffer.address, length)
        self.give_back(buffer)
