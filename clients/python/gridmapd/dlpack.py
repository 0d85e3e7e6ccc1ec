"""DLPack's capsules, by which the libraries in one process hand each other arrays."""

import ctypes
import struct
import sys
import threading
from typing import Any, NamedTuple

import numpy as np

CUDA = 2
NAME = b"dltensor"
KINDS = {0: "i", 1: "u", 2: "f", 6: "b"}
CODES = {kind: code for code, kind in KINDS.items()}
# A DLTensor: data, device type and id, ndim, type code, bits and lanes, shape, strides and byte offset.
TENSOR = struct.Struct("PiiiBBHPPQ")
MANAGER = struct.Struct("PP")  # Follows it in a DLManagedTensor: a context, and the deleter.
# Earlier ones make no capsules, or free them without taking the interpreter's lock.
NUMPY_MAKES_CAPSULES = np.lib.NumpyVersion(np.__version__) >= "1.25.0"


def python_call(name: str, result: Any, *arguments: Any) -> Any:
    return ctypes.PYFUNCTYPE(result, *arguments)((name, ctypes.pythonapi))


pointer_in = python_call("PyCapsule_GetPointer", ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)
has_name = python_call("PyCapsule_IsValid", ctypes.c_int, ctypes.py_object, ctypes.c_char_p)
new_capsule = python_call("PyCapsule_New", ctypes.py_object, *[ctypes.c_void_p] * 3)
allocate = python_call("PyMem_RawMalloc", ctypes.c_void_p, ctypes.c_size_t)
free = python_call("PyMem_RawFree", None, ctypes.c_void_p)


class Layout(NamedTuple):
    address: int
    shape: tuple[int, ...]
    strides: tuple[int, ...]  # In bytes.
    dtype: "np.dtype[Any]"


def packed_strides(shape: tuple[int, ...], step: int) -> tuple[int, ...]:
    strides = []
    for length in reversed(shape):
        strides.append(step)
        step *= length
    return tuple(reversed(strides))


def layout_in(capsule: object) -> Layout | None:
    """None for a type that NumPy lacks. The capsule is not used up, and keeps the memory alive."""
    data, _, _, rank, code, bits, lanes, lengths, steps, offset = TENSOR.unpack(
        ctypes.string_at(pointer_in(capsule, NAME), TENSOR.size)
    )
    if code not in KINDS or lanes != 1 or bits not in (8, 16, 32, 64):
        return None
    size, numbers = bits // 8, f"{rank}q"
    shape = struct.unpack(numbers, ctypes.string_at(lengths, 8 * rank))
    strides = (
        tuple([size * step for step in struct.unpack(numbers, ctypes.string_at(steps, 8 * rank))])
        if steps
        else packed_strides(shape, size)
    )
    return Layout(data + offset, shape, strides, np.dtype(f"{KINDS[code]}{size}"))


class Keeper(np.ndarray):
    """NumPy's capsule keeps this array alive, and with it `kept`."""

    kept: object


class OldNumpyCapsules:
    """Their deleter is C's time(), which overwrites the tensor's first word. sweep() frees those so marked,
    and those that nobody took."""

    lock = threading.Lock()
    # By the tensor's address: its capsule, its first word as we wrote it, and what it keeps alive.
    live: dict[int, tuple[object, bytes, object]] = {}  # noqa: RUF012
    name = allocate(len(NAME) + 1)  # Like the tensors, it may be read after this module has gone.
    ctypes.memmove(name, NAME, len(NAME) + 1)

    @classmethod
    def capsule(cls, tensor: bytes, kept: object) -> object:
        cls.sweep()
        whole = tensor + MANAGER.pack(0, ctypes.cast(ctypes.CDLL(None).time, ctypes.c_void_p).value)
        place = ctypes.memmove(allocate(len(whole)), whole, len(whole))
        capsule = new_capsule(place, cls.name, None)
        cls.live[place] = capsule, tensor[:8], kept
        return capsule

    @classmethod
    def sweep(cls) -> None:
        if not cls.live or not cls.lock.acquire(blocking=False):
            return
        try:
            for place in list(cls.live):
                is_dropped = sys.getrefcount(cls.live[place][0]) <= 2 and has_name(cls.live[place][0], NAME)
                if is_dropped or ctypes.string_at(place, 8) != cls.live[place][1]:
                    del cls.live[place]
                    free(place)
        finally:
            cls.lock.release()


def capsule_of(layout: Layout, ordinal: int, owner: object) -> object:
    """It keeps `owner` alive. The deleter cannot be written in Python: it may be called while an exception
    is on its way, or Python is ending. So NumPy makes a capsule, which is then pointed at our memory."""
    address, shape, strides, dtype = layout
    rank, size = len(shape), dtype.itemsize
    numbers = (ctypes.c_int64 * (2 * rank))(*shape, *[step // size for step in strides])
    start = ctypes.addressof(numbers)
    tensor = TENSOR.pack(
        address, CUDA, ordinal, rank, CODES[dtype.kind], 8 * size, 1, start, start + 8 * rank, 0
    )
    if not NUMPY_MAKES_CAPSULES:
        return OldNumpyCapsules.capsule(tensor, (owner, numbers))
    keeper = Keeper(1)
    keeper.kept = owner, numbers
    capsule = keeper.__dlpack__()
    ctypes.memmove(pointer_in(capsule, NAME), tensor, len(tensor))
    return capsule
