"""An MCAP file of ROS 1 messages, as `mcap convert` makes of a bag. rosbags opens only those of ROS 2."""

import struct
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import BinaryIO

from mcap.exceptions import McapError
from mcap.reader import NonSeekingReader, SeekingReader
from mcap.records import Channel, Message, Schema
from rosbags.serde import SerdeError
from rosbags.typesys import Stores, TypesysError, get_types_from_msg, get_typestore
from zstandard import ZstdError

from gridmapd.replay.recording import BadRecording

LIBRARY_ERRORS = (McapError, SerdeError, TypesysError, ZstdError)
# lz4 raises the first, and mcap lets the others through from a damaged record.
PLAIN_ERRORS = (RuntimeError, struct.error, KeyError, OverflowError, OSError, ValueError)


@contextmanager
def reading(file: BinaryIO) -> Iterator[None]:
    try:
        yield
    except LIBRARY_ERRORS + PLAIN_ERRORS as error:
        raise BadRecording(
            f"cannot read {file.name} as an MCAP file: {error!r}; if it was cut short, try `mcap recover`"
        ) from error


@dataclass(frozen=True)
class Connection:
    channel: int
    topic: str
    msgtype: str
    msgcount: int


class Ros1Mcap:
    """Reads as rosbags' AnyReader does."""

    is2 = False

    def __init__(self, file: BinaryIO) -> None:
        self._file, self._types = file, get_typestore(Stores.EMPTY)
        self._definitions: dict[str, bytes] = {}
        summary = SeekingReader(file).get_summary()
        self._indexed = bool(summary and summary.chunk_indexes and summary.channels and summary.schemas)
        channels: dict[int, tuple[Schema | None, Channel]] = {}
        counts: Counter[int] = Counter()
        if self._indexed and summary and summary.statistics:
            channels = {
                key: (summary.schemas.get(each.schema_id), each) for key, each in summary.channels.items()
            }
            counts.update(summary.statistics.channel_message_counts)
        else:
            for schema, channel, _ in self._records(None):
                channels[channel.id] = schema, channel
                counts[channel.id] += 1
        self.connections: list[Connection] = []
        for key, (schema, channel) in channels.items():
            if schema and channel.message_encoding == "ros1":
                msgtype = schema.name if "/msg/" in schema.name else schema.name.replace("/", "/msg/")
                self._definitions[msgtype] = schema.data
                self.connections.append(Connection(key, channel.topic, msgtype, counts[key]))

    def _records(self, topics: list[str] | None) -> Iterator[tuple[Schema | None, Channel, Message]]:
        self._file.seek(0)
        if self._indexed:
            return SeekingReader(self._file).iter_messages(topics)
        # In the file's order: without an index, sorting would hold every message in memory.
        return NonSeekingReader(self._file).iter_messages(topics, log_time_order=False)

    def messages(self, connections: list[Connection]) -> Iterator[tuple[Connection, int, bytes]]:
        wanted = {each.channel: each for each in connections}
        with reading(self._file):
            for _, channel, message in self._records([each.topic for each in connections]):
                if channel.id in wanted:
                    yield wanted[channel.id], message.log_time, message.data

    def deserialize(self, raw: bytes, msgtype: str) -> object:
        with reading(self._file):
            if msgtype not in self._types.fielddefs:
                self._types.register(get_types_from_msg(self._definitions[msgtype].decode(), msgtype))
            return self._types.deserialize_ros1(raw, msgtype)


def open_ros1_mcap(file: BinaryIO) -> Ros1Mcap | None:
    """None if it holds no ROS 1 messages."""
    with reading(file):
        reader = Ros1Mcap(file)
    return reader if reader.connections else None
