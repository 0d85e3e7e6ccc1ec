"""Kills at random moments, and a disk that fails at each call in turn.

Batch n puts one point in the same cell of many tiles, so the counts show which batches are there, and
whether whole.
"""

import itertools
import os
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import partial

import numpy as np
import pytest
import requests

from harness.disks import Disk
from harness.gridmapd import detail_of
from harness.maps import Map
from harness.operating import eventually

GRID = {"resolution": 1, "bounds": "0,0,128,128"}
KILL_ROUNDS = int(os.environ.get("GRIDMAPD_KILL_ROUNDS", "20"))


def batch(number):
    col, row = number % 32, number // 32 % 32
    return np.array([[x + col, y + row, number % 7] for x in range(0, 128, 32) for y in range(0, 128, 32)])


def counts_of(numbers):
    return np.tile(np.bincount(np.array([*numbers], int) % 1024, minlength=1024).reshape(32, 32), (4, 4))


def assert_holds(field, numbers):
    assert np.array_equal(field.layer("count"), counts_of(numbers))
    assert field.get()["version"] == len(numbers)


@pytest.mark.timeout(60 + 5 * KILL_ROUNDS)
def test_every_answered_batch_survives_kill_9(start_daemon, tmp_path):
    numbers, answered, unanswered = itertools.count(), [], []
    random = np.random.default_rng(7)

    def post_until_killed(field):
        for number in numbers:
            try:
                field.add(batch(number), str(number))
            except requests.RequestException:
                return unanswered.append(number)
            answered.append(number)

    def wait_for_answers(count):
        eventually(lambda: len(answered) >= count)

    for _ in range(KILL_ROUNDS + 1):
        daemon = start_daemon("--state-dir", tmp_path)
        field = Map(daemon, "field")
        assert field.call("PUT", **GRID).ok
        # Each batch that was cut off is there whole with its key, or not at all.
        counts, version = field.layer("count"), field.get()["version"]
        landed = [n for n in unanswered if field.add(batch(n), str(n))["version"] <= version]
        assert np.array_equal(counts, counts_of(answered + landed))
        answered.extend(unanswered)
        unanswered.clear()
        assert_holds(field, answered)

        with ThreadPoolExecutor(3) as pool:
            senders = [pool.submit(post_until_killed, field) for _ in range(3)]
            try:
                wait_for_answers(len(answered) + 2)
                time.sleep(random.uniform(0, 0.15))
            finally:
                daemon.kill()
        for sender in senders:
            sender.result()


@pytest.mark.timeout(60 + 5 * KILL_ROUNDS)
def test_kill_9_amid_exports_merges_and_unloading(start_daemon, tmp_path):
    """Each map's window is 3 MB, and the maps' share holds the copies of few. Each merge adds one point to
    each of 64 tiles, most of which are staged."""
    config = "[limits]\nmax_memory = 40M\nmax_gpu_memory = 40M"
    wide, random = {"resolution": 1, "bounds": "0,0,256,256"}, np.random.default_rng(8)
    sent, answered, state = [0] * 9, [0] * 9, None

    def change(maps, index):
        """The last map takes merges, and the others batches. One that was cut off goes again."""
        key = str(answered[index])
        sent[index] = answered[index] + 1
        if index == 8:
            response = maps[8].call("POST", "/state", state, {"Idempotency-Key": key})
        else:
            response = maps[index].send(batch(answered[index]), key)
        assert response.status_code in (200, 503), response.text
        answered[index] += response.ok

    def until_killed(step, choices):
        with suppress(requests.RequestException):
            for choice in itertools.cycle(choices):
                step(choice)

    for _ in range(KILL_ROUNDS + 1):
        daemon = start_daemon("--state-dir", tmp_path, config=config)
        if state is None:
            source = Map.create(daemon, **wide)
            source.add([[x, y, 1] for x in range(0, 256, 32) for y in range(0, 256, 32)])
            state = source.content("/state")
            source.call("DELETE")
        maps = [Map(daemon, f"m{index}") for index in range(9)]
        for index, field in enumerate(maps):
            assert field.call("PUT", **GRID).ok
            version = field.get()["version"]
            assert version in (answered[index], sent[index])
            if index < 8:
                assert np.array_equal(field.layer("count"), counts_of(range(version)))
            elif version:
                counts = field.layer("count", window=wide["bounds"])
                assert counts.sum() == 64 * version
                assert (counts[::32, ::32] == version).all()

        with ThreadPoolExecutor(3) as pool:
            before = sum(answered)
            clients = [
                pool.submit(until_killed, partial(change, maps), range(8)),
                pool.submit(until_killed, partial(change, maps), [8]),
                pool.submit(until_killed, lambda field: field.call("GET", "/state"), maps),
            ]
            try:
                eventually(lambda before=before: sum(answered) > before + 8)
                time.sleep(random.uniform(0, 0.15))
            finally:
                daemon.kill()
        for client in clients:
            client.result()
    assert min(answered) > 0


@pytest.fixture
def disk(start_daemon, tmp_path):
    return Disk(start_daemon, tmp_path)


@pytest.mark.parametrize("lasting", [False, True], ids=["once", "lasting"])
@pytest.mark.parametrize("then", ["retry", "crash", "another batch and crash"])
def test_a_batch_counts_once_whichever_call_fails(disk, lasting, then):
    daemon = disk.start()
    field, held, refusals = Map.create(daemon, "field", **GRID), [], 0
    for call in itertools.count(1):
        number = 2 * call
        disk.fail(call, 1 << 60 if lasting else call)
        response = field.send(batch(number), str(number))
        if disk.mend() < call:
            break
        if not response.ok:
            refusals += 1
            assert "retry" in detail_of(response, 507)
            assert_holds(field, held)
        if then.startswith("another"):
            field.add(batch(number + 1))
            held.append(number + 1)
        if then.endswith("crash"):
            daemon.kill()
            daemon = disk.start()
            field = Map(daemon, "field")
        field.add(batch(number), str(number))
        held.append(number)
        assert_holds(field, held)
    # Not every call: SQLite goes on if syncing the directory fails.
    assert refusals >= max(7, call - 2)


def test_creating_and_stopping_survive_whichever_call_fails(disk):
    """Stopping folds the log into the file."""
    for call in itertools.count(1):
        daemon = disk.start()
        field = Map(daemon, f"field{call}")
        disk.fail(call, 1 << 60)
        response = field.call("PUT", **GRID)
        disk.mend()
        assert response.status_code in (201, 507)
        assert field.call("PUT", **GRID).status_code == (200 if response.ok else 201)
        field.add(batch(1))
        disk.fail(call, 1 << 60)
        assert daemon.stop() == 0
        calls = disk.mend()
        daemon = disk.start()
        assert_holds(Map(daemon, field.name), [1])
        daemon.stop()
        if response.ok and calls < call:
            break
    assert call > 4


def test_an_interval_map_refuses_batches_while_it_cannot_be_stored(disk):
    daemon = disk.start(config="[server]\nflush_interval = 0.05")
    field = Map.create(daemon, "field", **GRID, persist="interval")
    disk.fail(1, 1 << 60)
    field.add(batch(1))
    assert daemon.wait_for_log("takes no changes")
    detail_of(field.send(batch(2), "2"), 507)
    disk.mend()
    field.add(batch(2), "2")
    assert daemon.stop() == 0
    assert_holds(Map(disk.start(), "field"), [1, 2])


def test_an_interval_map_that_outruns_a_failing_disk_refuses_the_batch(disk):
    daemon = disk.start(config="[server]\nflush_interval = 3600")
    rover = Map.create(daemon, "rover", resolution=1, size="64x64", follow=True, persist="interval")
    disk.fail(1, 1 << 60)
    for step in range(100):
        pose = [100 * step, 0, 0, 0, 0, 0, 1]
        response = rover.send([[0, 0, 1]], str(step), pose=pose)
        if not response.ok:
            break
    assert "retry" in detail_of(response, 507)
    assert daemon.wait_for_log("takes no changes")
    assert rover.get()["version"] == step
    disk.mend()
    rover.add([[0, 0, 1]], str(step), pose=pose)
    assert daemon.stop() == 0
    assert Map(disk.start(), "rover").layer("count", window="-9,-9,1e4,9").sum() == step + 1
