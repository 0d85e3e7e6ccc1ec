"""A map's description and state, taken to another map."""

import itertools

import numpy as np
import pytest

from harness.gridmapd import detail_of
from harness.maps import Map

DRIVING = "occupancy,cost,traversability,ground"


def ring(x, y):
    """Level ground around a blind spot, which only the sensor's position closes."""
    east, north = np.mgrid[-3:3:0.05, -3:3:0.05].reshape(2, -1) + 0.025
    return np.column_stack([east + x, north + y, 0 * east])[np.hypot(east, north) > 1]


def test_a_backup_restores_in_two_requests(daemon):
    first = Map.create(daemon, size="80x80", follow=True, start_radius=1.5, zmax=9, max_age=50)
    first.add(ring(0, 0) - (0, 0, 1), pose=(100, 50, 1, 0, 0, 0, 1))
    copy = Map(daemon, f"{first.name}-copy")
    assert copy.call("PUT", body=first.get()).status_code == 201
    copy.post("/state", first.content("/state"))
    assert copy.get("/cell", at="100,50", layers="cost")["layers"] == {"cost": 0}
    np.testing.assert_array_equal(copy.layers(DRIVING), first.layers(DRIVING))
    assert [copy.get()[part] for part in ("grid", "options")] == [first.get()[p] for p in ("grid", "options")]


@pytest.mark.parametrize("bounds", [(0, 0, 2.1, 0.9), (-0.85, 0.07, 12.05, 2.4), (512345.01, 0, 512350, 7)])
def test_a_description_names_the_same_cells(daemon, bounds):
    first = Map.create(daemon, resolution=0.3, bounds=bounds)
    first.post("/move", center=(bounds[0] + 77, -31))
    described, copy = first.get(), Map(daemon, f"{first.name}-copy")
    assert first.call("PUT", body=described).status_code == 200
    made = copy.call("PUT", body=described, follow=True).json()
    assert (made["grid"], made["options"]) == (described["grid"], {**described["options"], "follow": True})
    copy.post("/state", first.content("/state"))
    assert "origin" in detail_of(copy.call("PUT", body={"grid": {"width": 3}}))
    assert "'follow'" in detail_of(copy.call("PUT", body={**described, "folow": True}))


@pytest.mark.parametrize("stamps", [(1, 3, 2), (3, 3, 3)])
def test_the_newest_sensor_wins_in_any_order(daemon, stamps):
    places, states = [(-7, 0), (0, 0.5), (7, 0)], []
    for place, stamp in zip(places, stamps, strict=True):
        part = Map.create(daemon, size="220x80")
        part.add(ring(*place), sensor=(*place, 1), stamp=stamp)
        states.append(part.content("/state"))
    outcomes = set()
    for order in itertools.permutations(states):
        whole = Map.create(daemon, size="220x80", start_radius=1.5)
        for state in (*order, Map.create(daemon).content("/state")):
            whole.post("/state", state)
        outcomes.add(tuple(whole.get("/sample", at=np.ravel(places), layers="cost")["layers"]["cost"]))
    (costs,) = outcomes
    assert sorted(costs) == [0, 255, 255]
    assert costs[1] == 0 or len(set(stamps)) == 1
