"""A bag's topics and messages, whichever library reads it."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple, Protocol

from gridmapd.replay.recording import BadRecording


class Reader(Protocol):
    """What is used of rosbags' AnyReader. A connection has a topic, a msgtype and a msgcount."""

    is2: bool
    connections: list[Any]

    def messages(self, connections: list[Any], /) -> Iterator[tuple[Any, int, bytes]]: ...
    def deserialize(self, raw: bytes, msgtype: str, /) -> object: ...


class Message(NamedTuple):
    topic: str
    heard: float  # The recorder's time, in seconds.
    raw: bytes
    content: Any


def connections_of(reader: Reader, kind: str, topic: str | None, flag: str) -> list[Any]:
    fitting = [each for each in reader.connections if each.msgtype == kind]
    topics = sorted({each.topic for each in fitting})
    if not topics:
        held = ", ".join(sorted({f"{each.topic} ({each.msgtype})" for each in reader.connections}))
        raise BadRecording(f"the bag has no {kind}, only {held or 'nothing'}")
    if topic not in topics and (topic or len(topics) > 1):
        raise BadRecording(f"choose among the {kind} topics with {flag}: {', '.join(topics)}")
    return [each for each in fitting if each.topic == (topic or topics[0])]


def messages_of(reader: Reader, connections: Sequence[Any]) -> Iterator[Message]:
    if connections:  # To rosbags, none means all.
        for connection, logged, raw in reader.messages(list(connections)):
            yield Message(connection.topic, logged * 1e-9, raw, reader.deserialize(raw, connection.msgtype))
