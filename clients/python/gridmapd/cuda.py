"""The few calls of NVIDIA's driver that sharing GPU memory takes, so that no framework is needed."""

import ctypes
import os
import uuid
import weakref
from ctypes import byref, c_char_p, c_int, c_size_t, c_uint, c_uint64, c_void_p
from functools import cache
from typing import Any

from gridmapd.errors import Error

LIBRARY = "libcuda.so.1"
NON_BLOCKING = FILE_DESCRIPTOR = ON_DEVICE = 1
READ_WRITE = 3
Handle = Address = c_uint64

CALLS: dict[str, list[Any]] = {
    "cuInit": [c_uint],
    "cuGetErrorString": [c_int, c_void_p],
    "cuDeviceGetCount": [c_void_p],
    "cuDeviceGet": [c_void_p, c_int],
    "cuDeviceGetUuid_v2": [c_void_p, c_int],
    "cuDevicePrimaryCtxRetain": [c_void_p, c_int],
    "cuCtxPushCurrent_v2": [Handle],
    "cuCtxPopCurrent_v2": [c_void_p],
    "cuCtxSynchronize": [],
    "cuStreamCreate": [c_void_p, c_uint],
    "cuStreamSynchronize": [Handle],
    "cuMemcpyDtoDAsync_v2": [Address, Address, c_size_t, Handle],
    "cuMemcpyHtoD_v2": [Address, c_void_p, c_size_t],
    "cuMemcpyDtoH_v2": [c_void_p, Address, c_size_t],
    "cuMemAlloc_v2": [c_void_p, c_size_t],
    "cuMemFree_v2": [Address],
    "cuMemImportFromShareableHandle": [c_void_p, c_uint64, c_int],
    "cuMemRelease": [Handle],
    "cuMemAddressReserve": [c_void_p, c_size_t, c_size_t, Address, c_uint64],
    "cuMemAddressFree": [Address, c_size_t],
    "cuMemMap": [Address, c_size_t, c_size_t, Handle, c_uint64],
    "cuMemUnmap": [Address, c_size_t],
    "cuMemSetAccess": [Address, c_size_t, c_void_p, c_size_t],
}


class Driver:
    def __init__(self) -> None:
        try:
            library = ctypes.CDLL(LIBRARY)
            self._calls = {name: library[name] for name in CALLS}
        except (OSError, AttributeError) as error:
            raise Error(f"GPU arrays need NVIDIA's driver, for CUDA 11.4 or later: {error}") from error
        for name, call in self._calls.items():
            call.argtypes = CALLS[name]
        self.process = os.getpid()
        self.call("cuInit", 0)

    def call(self, name: str, *arguments: object) -> None:
        if status := self._calls[name](*arguments):
            reason = c_char_p()
            self._calls["cuGetErrorString"](status, byref(reason))
            raise Error(f"CUDA failed in {name}: {(reason.value or b'error %d' % status).decode()}")

    def number(self, name: str, *arguments: object) -> int:
        """For a call that puts its result where its first argument points."""
        result = c_uint64()
        self.call(name, byref(result), *arguments)
        return result.value


@cache
def driver() -> Driver:
    return Driver()


class Gpu:
    """A device's primary context, which PyTorch, CuPy and JAX use too. A `with` makes it current.
    Every copy has ended when its method returns."""

    def __init__(self, ordinal: int) -> None:
        self.ordinal, self._driver = ordinal, driver()
        self._call, self._number = self._driver.call, self._driver.number
        self._context = self._number("cuDevicePrimaryCtxRetain", self._number("cuDeviceGet", ordinal))
        with self:
            self.stream = self._number("cuStreamCreate", NON_BLOCKING)

    def __enter__(self) -> None:
        if self._driver.process != os.getpid():
            raise Error("CUDA cannot be used in a forked process; start it with the method `spawn`")
        self._call("cuCtxPushCurrent_v2", self._context)

    def __exit__(self, *_: object) -> None:
        self._call("cuCtxPopCurrent_v2", None)

    def wait_for_all(self) -> None:
        """For this process's work, on every stream."""
        with self:
            self._call("cuCtxSynchronize")

    def wait(self) -> None:
        with self:
            self._call("cuStreamSynchronize", self.stream)

    def copy(self, target: int, source: int, size: int) -> None:
        """Starts after the work on our stream."""
        with self:
            self._call("cuMemcpyDtoDAsync_v2", target, source, size, self.stream)
            self._call("cuStreamSynchronize", self.stream)

    def upload(self, target: int, source: int, size: int) -> None:
        with self:
            self._call("cuMemcpyHtoD_v2", target, source, size)
            self._call("cuCtxSynchronize")

    def download(self, target: int, source: int, size: int) -> None:
        with self:
            self._call("cuMemcpyDtoH_v2", target, source, size)

    def allocate(self, owner: object, size: int) -> int:
        """The address of memory that lasts as long as `owner`."""
        with self:
            address = self._number("cuMemAlloc_v2", size)
        self._free_with(owner, ("cuMemFree_v2", address))
        return address

    def map(self, owner: object, descriptor: int, size: int) -> int:
        """The address of another process's memory, which stays mapped as long as `owner` lives."""
        with self:
            pages = self._number("cuMemImportFromShareableHandle", descriptor, FILE_DESCRIPTOR)
            undo: list[tuple[str, int, int]] = []
            try:
                address = self._number("cuMemAddressReserve", size, 0, 0, 0)
                undo.insert(0, ("cuMemAddressFree", address, size))
                self._call("cuMemMap", address, size, 0, pages, 0)
                undo.insert(0, ("cuMemUnmap", address, size))
                self._call(
                    "cuMemSetAccess", address, size, (c_int * 3)(ON_DEVICE, self.ordinal, READ_WRITE), 1
                )
            finally:
                self._free_with(owner, *undo)
                self._call("cuMemRelease", pages)  # The mapping holds them from here.
        return address

    def _free_with(self, owner: object, *calls: tuple[Any, ...]) -> None:
        # Not at exit, when a tensor may still be in use, and the driver frees all anyway.
        weakref.finalize(owner, self._free, calls).atexit = False

    def _free(self, calls: tuple[tuple[Any, ...], ...]) -> None:
        if self._driver.process != os.getpid():
            return
        with self:
            self._call("cuCtxSynchronize")  # A kernel may outlast the tensor that it reads.
            for call in calls:
                self._call(*call)


@cache
def gpu_at(ordinal: int) -> Gpu:
    count = driver().number("cuDeviceGetCount")
    if ordinal >= count:
        raise Error(f"there is no cuda:{ordinal}; this process sees {count} GPUs")
    return Gpu(ordinal)


def ordinal_of(name: str) -> int | None:
    """Of the GPU with this UUID, as two processes may number theirs differently. Makes no context."""
    found = ctypes.create_string_buffer(16)
    for ordinal in range(driver().number("cuDeviceGetCount")):
        driver().call("cuDeviceGetUuid_v2", found, driver().number("cuDeviceGet", ordinal))
        if name == f"GPU-{uuid.UUID(bytes=found.raw)}":
            return ordinal
    return None
