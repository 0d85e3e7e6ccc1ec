"""A request from start to end: by shared memory where that can be had, and again if that is safe."""

import json
import random
import re
import time
from collections.abc import Mapping
from typing import Any

from gridmapd.cuda import Gpu
from gridmapd.dates import with_numeric_times
from gridmapd.errors import Timeout, Unreachable
from gridmapd.images import image_body, is_image
from gridmapd.loans import Place
from gridmapd.options import target_of
from gridmapd.points import Body, Points, body_of
from gridmapd.shared import HostStock
from gridmapd.shared_gpu import GpuStock, is_gpu
from gridmapd.tensors import on_gpu, stand_in
from gridmapd.transport import Reply, Transport

BUSY = (429, 502, 503, 504)
GONE = 410  # The daemon does not know a buffer, as it has restarted.
LONGEST_WAIT = 10.0
STRIDE = re.compile(r"(?<=[?&]stride=)\d+")


def wait_before(retry: int, reply: Reply | None = None) -> None:
    asked = (reply and reply.headers["Retry-After"]) or ""
    seconds = float(asked) if asked.isdecimal() else 0.1 * 2 ** min(retry, 10)
    # Spread out, so that a fleet does not come back all at once.
    time.sleep(min(seconds, LONGEST_WAIT) * random.uniform(1, 1.25))


class Upload:
    """A request's points. Those on a GPU are copied to the host only if there is no other way."""

    def __init__(self, points: Points, options: Mapping[str, object], may_stay_on_gpu: bool) -> None:
        self._points, self._fields = points, options.get("fields")
        self._lay_out = image_body if is_image(points, options) else body_of
        self._body: Body | None = None
        self.array = on_gpu(points, as_rows=self._lay_out is body_of) if may_stay_on_gpu else None
        self.options = (
            self.body if self.array is None else self._lay_out(stand_in(self.array), self._fields)
        ).options
        if self.options.get("input") != "raw":  # Its bytes need a header, or are a file's.
            self.array = None

    @property
    def body(self) -> Body:
        self._body = self._body or self._lay_out(self._points, self._fields)
        return self._body


class Session:
    """Every request is safe to repeat: it reads, is idempotent, or carries an Idempotency-Key."""

    def __init__(self, transport: Transport, retries: int, shared_memory: bool) -> None:
        self.transport, self.retries = transport, retries
        self.host, self.gpu = HostStock(transport, shared_memory), GpuStock(transport, shared_memory)

    def forget_buffers(self, *, pause: bool = False) -> None:
        self.host.forget(pause=pause)
        self.gpu.forget(pause=pause)

    def _place(self, points: Upload) -> tuple[Place | None, HostStock | GpuStock]:
        if points.array is not None and (place := self.gpu.place(points.array)):
            return place, self.gpu
        return self.host.place(points.body), self.host

    def _send_with_buffers(
        self,
        method: str,
        target: str,
        headers: Mapping[str, str],
        points: Upload | None,
        cells: bool,
        gpu: Gpu | None,
    ) -> Reply:
        place, source = self._place(points) if points else (None, self.host)
        stock: HostStock | GpuStock = self.gpu
        room: Any = stock.room_for_answer() if gpu and self.gpu.lends_on(gpu) else None
        if cells and not room:
            stock, room = self.host, self.host.room_for_answer()
        buffers = f"&into={room.name}" if room else ""
        if place:
            buffers += f"&from={place.buffer.name},{place.offset},{place.length}"
            if place.stride:
                target = STRIDE.sub(str(place.stride), target)
        body = points.body if points and not place else None
        reply = self.transport.request(
            method, target + buffers if "?" in target else f"{target}?{buffers[1:]}", headers, body
        )
        if reply.status == GONE and buffers:
            self.forget_buffers()
        if reply.status in BUSY:  # A proxy may have given up on a daemon that is still at work.
            return reply
        if place and place.staged:
            source.give_back(place.buffer)
        if room and (length := reply.headers["Gridmapd-Into"]):
            stock.hand_over(room, int(length), reply)
        elif room:
            stock.give_back(room)
            stock.answer_overflowed(len(reply.content))
        return reply

    def _attempt(
        self,
        method: str,
        target: str,
        headers: Mapping[str, str],
        points: Upload | None,
        cells: bool,
        device: object,
    ) -> Reply:
        gpu = self.gpu.gpu_for(device, points.array if points else None) if is_gpu(device) else None
        for _ in range(2):
            reply = self._send_with_buffers(method, target, headers, points, cells, gpu)
            if reply.status != GONE:
                break
        else:
            # Even new buffers are unknown, so the address leads to several daemons.
            self.forget_buffers(pause=True)
            reply = self.transport.request(method, target, headers, points.body if points else None)
        reply.gpu = gpu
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
        device: object = None,
        key: str | None = None,
    ) -> Reply:
        """`points` and `cells` are what may go through shared memory. `device` is where the cells belong."""
        if options.get("device") is not None:
            raise TypeError("device is for the calls that give layers: rasterize, add, cells and watch")
        upload = None
        if points is not None:
            if options.get("end_pose") is not None:
                points, options = with_numeric_times(points, options)
            upload = Upload(points, options, self.gpu.enabled or device is not None)
            options = {**options, **upload.options}
        headers = {} if key is None else {"Idempotency-Key": key}
        target = target_of(path, options)
        retry = 0
        while True:
            reply = None
            try:
                if upload or cells:
                    reply = self._attempt(method, target, headers, upload, cells, device)
                else:
                    reply = self.transport.request(method, target, headers, body)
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
