"""Arrays on a GPU, or on the stand-in for its driver that goes with the strict backend."""

import ctypes
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any
from unittest import mock

import numpy as np
from numpy.typing import NDArray

from gridmapd import DeviceArray, Error, cuda, dlpack
from harness.gridmapd import program

REAL = cuda.LIBRARY


def has_gpu() -> bool:
    try:
        cuda.Driver()
    except Error:
        return False
    return True


def driver_for(backend: str) -> str:
    """A daemon on the CPU lends nothing, so any driver does."""
    is_real = backend == "gpu" or (backend == "cpu" and has_gpu())
    return REAL if is_real else str(program().with_name("strict_libcuda.so"))


@contextmanager
def using_driver(library: str) -> Iterator[None]:
    with mock.patch.object(cuda, "LIBRARY", library):
        cuda.driver.cache_clear()
        cuda.gpu_at.cache_clear()
        yield
    cuda.driver.cache_clear()
    cuda.gpu_at.cache_clear()


class Tensor:
    """Of some library that speaks DLPack, in memory that the daemon cannot see."""

    def __init__(self, array: DeviceArray) -> None:
        self.array, self.dtype = array, array.dtype
        self.__dlpack__, self.__dlpack_device__ = array.__dlpack__, array.__dlpack_device__

    @staticmethod
    def of(values: NDArray[Any], gpu: cuda.Gpu) -> "Tensor":
        array = DeviceArray.empty(gpu, values.shape, values.dtype)
        array[...] = values
        return Tensor(array)

    def __getitem__(self, key: object) -> "Tensor":
        return Tensor(self.array[key])

    def __array__(self, dtype: None = None, copy: None = None) -> NDArray[Any]:
        return np.asarray(self.array)

    def copy(self) -> "Tensor":
        return Tensor.of(np.asarray(self), self.array.gpu)


class Consumer:
    """Takes a capsule as DLPack says that a library must."""

    USED = b"used_dltensor"

    def __init__(self, array: DeviceArray) -> None:
        capsule = array.__dlpack__(stream=1)
        self.layout, self._tensor = dlpack.layout_in(capsule), dlpack.pointer_in(capsule, dlpack.NAME)
        dlpack.python_call("PyCapsule_SetName", ctypes.c_int, ctypes.py_object, ctypes.c_char_p)(
            capsule, self.USED
        )

    def let_go(self) -> None:
        """Without the interpreter's lock, as PyTorch does."""
        manager = ctypes.string_at(self._tensor + dlpack.TENSOR.size, dlpack.MANAGER.size)
        ctypes.CFUNCTYPE(None, ctypes.c_void_p)(dlpack.MANAGER.unpack(manager)[1])(self._tensor)
