"""Answers keep their bytes from change to change. Other tests say whether those bytes are right."""

import json

import pytest

from harness import ROOT, digests

RECORDED = json.loads((ROOT / "tests/fixtures/digests.json").read_text())


@pytest.mark.parametrize("case", digests.SIMULATED)
def test_simulated_answers_keep_their_bytes(start_daemon, tmp_path, case):
    daemon = start_daemon("--state-dir", tmp_path)
    assert digests.digests_of(digests.SIMULATED[case](daemon)) == RECORDED[case]


def test_kitti_answers_keep_their_bytes(daemon, clouds):
    assert digests.digests_of(digests.kitti(daemon, clouds)) == RECORDED["kitti"]
