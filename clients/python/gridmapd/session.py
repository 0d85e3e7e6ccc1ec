"""A request from start to end: by shared memory where that can be had, and again if that is safe."""

import json
import random
import time
from collections.abc import Mapping
from typing import Any

from gridmapd.dates import with_numeric_times
from gridmapd.errors import Timeout, Unreachable
from gridmapd.images import image_body, is_image
from gridmapd.options import target_of
from gridmapd.points import Body, Points, body_of
from gridmapd.shared import Lender
from gridmapd.transport import Reply, Transport

BUSY = (429, 502, 503, 504)
GONE = 410  # The daemon does not know a buffer, as it has restarted.
LONGEST_WAIT = 10.0


def wait_before(retry: int, reply: Reply | None = None) -> None:
    asked = (reply and reply.headers["Retry-After"]) or ""
    seconds = float(asked) if asked.isdecimal() else 0.1 * 2 ** min(retry, 10)
    # Spread out, so that a fleet does not come back all at once.
    time.sleep(min(seconds, LONGEST_WAIT) * random.uniform(1, 1.25))


class Session:
    """Every request is safe to repeat: it reads, is idempotent, or carries an Idempotency-Key."""

    def __init__(self, transport: Transport, retries: int, shared_memory: bool) -> None:
        self.transport, self.retries = transport, retries
        self.lender = Lender(transport, shared_memory)

    def _shared(
        self,
        method: str,
        path: str,
        options: Mapping[str, object],
        headers: Mapping[str, str],
        points: Body | None,
        cells: bool,
    ) -> Reply:
        place = self.lender.place(points) if points else None
        room = self.lender.room_for_answer() if cells else None
        own: dict[str, object] = {"into": room.name} if room else {}
        if place:
            own["from"] = (place.buffer.name, place.offset, place.length)
            own |= {"stride": place.stride} if place.stride else {}
        body = None if place else points
        reply = self.transport.request(method, target_of(path, {**options, **own}), headers, body)
        if reply.status == GONE and own:
            self.lender.forget()
        if reply.status in BUSY:  # A proxy may have given up on a daemon that is still at work.
            return reply
        if place and place.staged:
            self.lender.give_back(place.buffer)
        if room and (length := reply.headers["Gridmapd-Into"]):
            reply.content = self.lender.hand_over(room, int(length))
        elif room:
            self.lender.give_back(room)
            self.lender.answer_overflowed(len(reply.content))
        return reply

    def call(
        self,
        method: str,
        path: str,
        options: Mapping[str, object],
        *,
        points: Points | None = None,
        body: Body | None = None,
        cells: bool = False,
        key: str | None = None,
    ) -> Reply:
        """`points` and `cells` are what may go through shared memory."""
        if points is not None:
            if options.get("end_pose") is not None:
                points, options = with_numeric_times(points, options)
            lay_out = image_body if is_image(points, options) else body_of
            body = lay_out(points, options.get("fields"))
            options = {**options, **body.options}
        headers = {} if key is None else {"Idempotency-Key": key}

        def attempt() -> Reply:
            if points is not None or cells:
                for _ in range(2):
                    reply = self._shared(method, path, options, headers, body, cells)
                    if reply.status != GONE:
                        return reply
                # Even new buffers are unknown, so the address leads to several daemons.
                self.lender.forget(pause=True)
            return self.transport.request(method, target_of(path, options), headers, body)

        retry = 0
        while True:
            reply = None
            try:
                reply = attempt()
            except Unreachable as error:
                if isinstance(error, Timeout) or retry >= self.retries:
                    raise
            if reply and (reply.status < 300 or (method, reply.status, retry > 0) == ("DELETE", 404, True)):
                return reply
            if reply and (reply.status not in BUSY or retry >= self.retries):
                raise reply.refusal()
            wait_before(retry, reply)
            retry += 1

    def document(self, method: str, path: str, options: Mapping[str, object], **rest: Any) -> dict[str, Any]:
        return dict(json.loads(self.call(method, path, options, **rest).content.tobytes()))
