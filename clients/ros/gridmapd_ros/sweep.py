"""A PointCloud2 or an Image as it came off the wire. Only its header is read here."""

import struct
import time
from dataclasses import dataclass, field

CDR_PREFIX_SIZE, FRAME_START = 4, 16


@dataclass
class Sweep:
    message: bytes
    sec: int
    nanosec: int
    frame: str
    arrived: float = field(default_factory=time.monotonic)

    @staticmethod
    def of(message: bytes) -> "Sweep":
        order = "<" if message[1] & 1 else ">"
        sec, nanosec, length = struct.unpack_from(f"{order}iII", message, CDR_PREFIX_SIZE)
        frame = message[FRAME_START : FRAME_START + length].rstrip(b"\0")
        return Sweep(message, sec, nanosec, frame.decode(errors="replace"))
