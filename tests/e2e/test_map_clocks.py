"""Clocks that restart, step, leap and differ."""

import numpy as np
import pytest

from harness.maps import Map

OLD, NEW = [[1.05, 1.05, 0]], [[-1.05, 1.05, 0]]


def value(robot, layer, point):
    return robot.get("/cell", at=point[0][:2], layers=layer)["layers"][layer]


def takes_clock(answer):
    return any("goes by their clock" in warning for warning in answer["warnings"])


def with_old_cell(daemon, start, **options):
    """The cell is 4 s old at `start`."""
    robot = Map.create(daemon, size="40x40", **options)
    robot.add(OLD, stamp=start - 4)
    robot.add(NEW, stamp=start)
    return robot


@pytest.mark.parametrize("options", [{}, {"max_age": 30}])
@pytest.mark.parametrize("step", [20, 1000, 8 * 3600, 1.7e9])
def test_the_tenth_batch_from_the_past_sets_the_clock_and_ages_stay(daemon, step, options):
    robot = with_old_cell(daemon, step, **options)
    said = [takes_clock(robot.add(NEW, stamp=n / 8)) for n in range(18)]
    assert said == [n == 9 for n in range(18)]
    assert robot.get()["stamp"] == 17 / 8
    assert (value(robot, "age", OLD), value(robot, "age", NEW)) == (5, 0)


def test_late_batches_that_are_not_of_a_running_clock_count_as_old(daemon):
    robot = with_old_cell(daemon, 1000)
    for n in range(30):
        assert not takes_clock(robot.add([[0, 0, 0]], stamp=500 - n))
        robot.add(NEW, stamp=1000)
    assert value(robot, "age", [[0, 0]]) == 500


def test_a_leap_that_is_not_borne_out_is_taken_back(daemon):
    robot, leapt = with_old_cell(daemon, 1000), [[0, 0, 0]]
    robot.add(leapt, stamp=1e9)
    for n in range(1, 17):
        robot.add(NEW, stamp=1000 + n / 8)
    assert robot.get()["stamp"] == 1002
    assert [value(robot, "age", point) for point in (OLD, leapt, NEW)] == [6, 0.75, 0]


def test_stored_tiles_outlive_a_wrong_stamp(start_daemon, tmp_path):
    robot = Map.create(start_daemon("--state-dir", str(tmp_path)), size="40x40", follow=True, max_age=3600)
    robot.add(OLD, stamp=0)
    for stamp in (1, 1e9, *range(2, 13)):
        robot.add(NEW, stamp=stamp, pose=(100, 0, 0, 0, 0, 0, 1))
    assert value(robot, "age", OLD) == 12


@pytest.mark.parametrize("options", [{}, {"max_age": 30}])
@pytest.mark.parametrize("rates", [(1, 1), (1, 3), (1, 12), (12, 1)])
def test_two_clocks_a_steady_37_s_apart_both_count(daemon, rates, options):
    robot, counts = Map.create(daemon, size="40x40", **options), []
    for second in range(20):
        for point, lead, rate in zip((OLD, NEW), (37, 0), rates, strict=True):
            for n in range(rate):
                robot.add(point, stamp=lead + second + n / rate)
        counts.append([value(robot, "count", point) or 0 for point in (OLD, NEW)])
    assert list(np.subtract(counts[-1], counts[-6])) == [5 * rate for rate in rates]
    assert max(value(robot, "age", point) for point in (OLD, NEW)) <= 2


def test_a_new_clock_survives_a_restart_an_export_and_an_older_backup(start_daemon, tmp_path):
    daemon = start_daemon("--state-dir", str(tmp_path))
    robot = with_old_cell(daemon, 1000)
    backup = robot.content("/state")
    for n in range(10):
        robot.add(NEW, stamp=n)
    assert daemon.stop() == 0
    daemon = start_daemon("--state-dir", str(tmp_path))
    robot, copy = Map(daemon, robot.name), Map.create(daemon, size="40x40")
    copy.post("/state", robot.content("/state"))
    for each in (robot, copy):
        each.post("/state", backup)
        assert each.add(NEW, stamp=10)["warnings"] == []
        assert (each.get()["stamp"], value(each, "age", OLD)) == (10, 5)
