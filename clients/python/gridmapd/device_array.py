"""An array in a GPU's memory, for PyTorch, CuPy or JAX to take without a copy."""

import math
import operator
from typing import Any, NoReturn

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

from gridmapd.cuda import Gpu
from gridmapd.dlpack import CUDA, Layout, capsule_of, packed_strides


class Allocation:
    """Memory of this process's own."""

    def __init__(self, gpu: Gpu, size: int) -> None:
        self.address = gpu.allocate(self, max(size, 1))


class DeviceArray:
    """`torch.from_dlpack(array)` and `cupy.from_dlpack(array)` share its memory, and keep that alive.
    `numpy.asarray(array)` copies it to the host. Whole numbers and slices index it."""

    __slots__ = ("address", "dtype", "gpu", "owner", "shape", "strides")

    def __init__(self, gpu: Gpu, owner: object, layout: Layout) -> None:
        self.gpu, self.owner = gpu, owner
        self.address, self.shape, self.strides, self.dtype = layout

    @staticmethod
    def at(
        gpu: Gpu, owner: object, address: int, shape: tuple[int, ...], dtype: "np.dtype[Any]"
    ) -> "DeviceArray":
        return DeviceArray(gpu, owner, Layout(address, shape, packed_strides(shape, dtype.itemsize), dtype))

    @staticmethod
    def empty(gpu: Gpu, shape: tuple[int, ...], dtype: "np.dtype[Any]") -> "DeviceArray":
        memory = Allocation(gpu, math.prod(shape) * dtype.itemsize)
        return DeviceArray.at(gpu, memory, memory.address, shape, dtype)

    @property
    def device(self) -> str:
        return f"cuda:{self.gpu.ordinal}"

    @property
    def ndim(self) -> int:
        return len(self.shape)

    @property
    def size(self) -> int:
        return math.prod(self.shape)

    @property
    def nbytes(self) -> int:
        return math.prod(self.shape) * self.dtype.itemsize

    @property
    def is_packed(self) -> bool:
        """Whether it is in C order, with no gaps."""
        step = self.dtype.itemsize
        for length, stride in zip(self.shape[::-1], self.strides[::-1], strict=True):
            if length > 1 and stride != step:
                return False
            step *= length
        return True

    @property
    def span(self) -> int:
        """The bytes from its first item to the end of its last."""
        if not self.size:
            return 0
        return self.dtype.itemsize + sum(
            (n - 1) * step for n, step in zip(self.shape, self.strides, strict=True)
        )

    def __repr__(self) -> str:
        return f"<DeviceArray {self.shape} of {self.dtype} on {self.device}>"

    def __len__(self) -> int:
        if not self.shape:
            raise TypeError("an array with no axes has no length")
        return self.shape[0]

    def __reduce__(self) -> NoReturn:
        raise TypeError("an array on a GPU cannot be pickled or copied; take numpy.asarray of it")

    def __getitem__(self, key: Any) -> "DeviceArray":
        keys = key if isinstance(key, tuple) else (key,)
        if Ellipsis in keys:
            at = keys.index(Ellipsis)
            keys = (*keys[:at], *[slice(None)] * (self.ndim + 1 - len(keys)), *keys[at + 1 :])
        if len(keys) > len(self.shape):
            raise IndexError(f"{len(keys)} indices are too many for the shape {self.shape}")
        address, shape, strides = self.address, [], []
        for index, length, stride in zip(keys, self.shape, self.strides, strict=False):
            if isinstance(index, slice):
                taken = range(length)[index]
                if taken.step < 0:
                    raise IndexError("DLPack's consumers take no reversed slices; flip the tensor instead")
                address += taken.start * stride if taken else 0
                shape.append(len(taken))
                strides.append(stride * taken.step)
            elif -length <= operator.index(index) < length:
                address += operator.index(index) % length * stride
            else:
                raise IndexError(f"the index {index} is outside an axis of {length}")
        rest = slice(len(keys), None)
        layout = Layout(address, (*shape, *self.shape[rest]), (*strides, *self.strides[rest]), self.dtype)
        return DeviceArray(self.gpu, self.owner, layout)

    def _mirror(self, *, filled: bool) -> NDArray[Any]:
        """The same layout on the host, once all of the GPU's work is done."""
        memory = np.empty(self.span, np.uint8)
        self.gpu.wait_for_all()
        if filled and len(memory):
            self.gpu.download(memory.ctypes.data, self.address, len(memory))
        return np.ndarray(self.shape, self.dtype, memory, strides=self.strides if len(memory) else None)

    def __setitem__(self, key: Any, values: ArrayLike) -> None:
        """Takes values from the host."""
        part = self[key]
        mirror = part._mirror(filled=not part.is_packed)
        mirror[...] = values
        if part.size:
            self.gpu.upload(part.address, mirror.ctypes.data, part.span)

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> NDArray[Any]:
        if copy is False:
            raise ValueError("an array on a GPU reaches NumPy only as a copy")
        return np.asarray(self._mirror(filled=True), dtype, order="C")

    @property
    def __cuda_array_interface__(self) -> dict[str, object]:
        return {
            "version": 3,
            "shape": self.shape,
            "typestr": self.dtype.str,
            "data": (self.address if self.size else 0, False),
            "strides": None if self.is_packed else self.strides,
            "stream": None,
        }

    def __dlpack_device__(self) -> tuple[int, int]:
        return CUDA, self.gpu.ordinal

    def __dlpack__(
        self,
        *,
        stream: int | None = None,
        max_version: tuple[int, int] | None = None,
        dl_device: tuple[int, int] | None = None,
        copy: bool | None = None,
    ) -> object:
        """No stream has anything to wait for, as the daemon answers only when its work is done."""
        if copy or dl_device not in (None, self.__dlpack_device__()):
            raise BufferError(f"this array is given only in place, on {self.device}; copy the tensor instead")
        return capsule_of(
            Layout(self.address, self.shape, self.strides, self.dtype), self.gpu.ordinal, self.owner
        )
