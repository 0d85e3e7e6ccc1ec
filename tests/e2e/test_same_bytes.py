"""The same bytes from every processor, vector width and number of threads."""

import hashlib
from pathlib import Path

import numpy as np
import pytest

from harness import model
from harness.gridmapd import document_of

LAYERS = "count,min,max,mean,variance,stddev,intensity,p95,filled,slope,roughness,ground,cost,distance"
# The daemon takes narrower vectors without a word where these are missing.
INSTRUCTIONS = {512: {"avx512dq", "avx512bw", "avx512vl", "avx512cd"}, 256: {"avx2", "bmi2"}, 128: set()}


def hills():
    """From whole numbers alone, so that it is the same with every NumPy."""
    i = np.arange(150_000, dtype=np.int64)
    x, y = i * 7919 % 20011 - 10000, i * 104729 % 19997 - 10000
    z = (x * x - x * y) // 100_000 + (x // 900 % 7 == 0) * (y > 0) * (i % 1500) + i * 31 % 17
    return (np.column_stack([x, y, z, i % 1000]) / 1000).astype(np.float32)


def digest(daemon):
    query, cloud = "fields=xyzi&size=200x200&preset=legged&min_range=0", hills()
    answer = daemon.answer(cloud, query, layers=LAYERS, format="npy", dtype="float64")
    document = daemon.post(cloud, "fields=xyzi&size=200x200")
    model.assert_document(document_of(document), model.rasterize(cloud, size="200x200"))
    return hashlib.sha256(answer + document.content.partition(b'"layers"')[2]).hexdigest()[:16]


@pytest.mark.parametrize(("bits", "threads"), [(512, 1), (512, 5), (256, 2), (128, 1), (128, 3), (128, 5)])
def test_every_machine_gives_the_bytes_of_the_first(start_daemon, bits, threads):
    """The digest pins the answer; other tests say that it is right. Renew it when a layer is corrected."""
    if not INSTRUCTIONS[bits] <= set(Path("/proc/cpuinfo").read_text().split()):
        pytest.skip(f"NO {bits}-BIT VECTORS on this processor")
    daemon = start_daemon("--threads", str(threads), env={"GRIDMAPD_VECTOR_BITS": str(bits)})
    assert digest(daemon) == "28dddc5c81390359"
