"""A serialised sensor_msgs/PointCloud2, read in place: a library would copy the points of every sweep."""

import struct
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

TYPES = dict(enumerate(["i1", "u1", "i2", "u2", "i4", "u4", "f4", "f8", "i8", "u8"], start=1))
BEFORE_FRAME = 12  # CDR's prefix or ROS 1's sequence number, and the stamp.
NO_RETURN = 0.1  # A min_range that drops the 0,0,0 of a beam that hit nothing.


class Cursor:
    def __init__(self, message: bytes, cdr: bool) -> None:
        self._message, self._cdr, self.at = message, cdr, BEFORE_FRAME
        self._order = ">" if cdr and message[1:2] == b"\0" else "<"

    def number(self, code: str = "I") -> int:
        size = struct.calcsize(code)
        start = self.at + (-self.at % size if self._cdr else 0)
        self.at = start + size
        return int(struct.unpack_from(self._order + code, self._message, start)[0])

    def text(self) -> str:
        length = self.number()
        self.at += length
        return bytes(self._message[self.at - length : self.at]).rstrip(b"\0").decode(errors="replace")


@dataclass(frozen=True)
class Layout:
    """Where in a message each field's values lie."""

    fields: dict[str, tuple["np.dtype[Any]", int]]  # The type, and the place of the first point's value.
    shape: tuple[int, int]
    strides: tuple[int, int]

    @staticmethod
    def of(message: bytes, cdr: bool) -> "Layout":
        """`cdr` is ROS 2's serialisation, and else it is ROS 1's. ValueError for a broken message."""
        read = Cursor(message, cdr)
        try:
            read.text()
            height, width, count = read.number(), read.number(), read.number()
            listed = [(read.text(), read.number(), read.number("B"), read.number()) for _ in range(count)]
            order = ">" if read.number("B") else "<"
            step, row_step, size = read.number(), read.number(), read.number()
        except struct.error:
            raise ValueError("the PointCloud2 is cut off before its data") from None
        # Publishers often leave these unset, so the size of the data has the last word, as in the daemon.
        if step and not height * width:
            height, width = 1, size // step
        if height * width * step == size or row_step < width * step:
            row_step = width * step
        fields = {
            name: (np.dtype(order + TYPES[kind]), read.at + offset)
            for name, offset, kind, _ in listed
            if kind in TYPES
        }
        return Layout(fields, (height, width), (row_step, step))

    def column(self, message: bytes, name: str) -> NDArray[Any]:
        """A view. ValueError if the message is too short for it."""
        dtype, offset = self.fields[name]
        return np.ndarray(self.shape, dtype, message, offset, self.strides)
