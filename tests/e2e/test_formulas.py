"""Layers and blocked cells by formulas, against NumPy."""

import operator

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from harness.maps import Map
from harness.terrain import BLOCKED, FREE, UNKNOWN, Square

GRID = Square(3)
POINTS = GRID.scatter(lambda x, y: np.sin(2 * x) * y / 3, noise=0.05)[::6]
INPUTS = ("count", "min", "max", "slope", "ground", "p95")
BINARY = {
    **{"+": operator.add, "-": operator.sub, "*": operator.mul, "/": operator.truediv},
    **{"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge, "==": operator.eq},
    **{"!=": operator.ne, "and": np.logical_and, "or": np.logical_or, "min": np.minimum, "max": np.maximum},
}
UNARY = {"-": operator.neg, "not": np.logical_not, "abs": np.abs, "sqrt": np.sqrt}


def strict(act, *operands):
    with np.errstate(all="ignore"):
        result = np.asarray(act(*operands), float)
    return np.where(np.isfinite(result) & ~np.isnan(operands).any(0), result, np.nan)


def random_formula(random, layers, depth):
    """Its text and its values."""
    kind = random.integers(9) if depth else random.integers(2)
    if kind == 0:
        number = int(random.integers(8)) / 2
        return str(number), np.full(GRID.x.shape, number)
    if kind == 1:
        name = random.choice(list(layers))
        return str(name), layers[name]
    (a, first), (b, second) = (random_formula(random, layers, depth - 1) for _ in range(2))
    if kind == 2:
        return f"known({a})", 1.0 - np.isnan(first)
    if kind == 3:
        c, third = random_formula(random, layers, depth - 1)
        return f"where({a},{b},{c})", np.where(np.isnan(first), np.nan, np.where(first != 0, second, third))
    if kind == 4:
        name = random.choice(list(UNARY))
        return f"({name}({a}))", strict(UNARY[name], first)
    name = random.choice(list(BINARY))
    return f"{name}({a}, {b})" if name in ("min", "max") else f"({a} {name} {b})", strict(
        BINARY[name], first, second
    )


@pytest.mark.parametrize("seed", range(6))
def test_random_formulas_that_name_each_other(daemon, seed):
    random = np.random.default_rng(seed)
    layers, options = dict(zip(INPUTS, GRID.layers(daemon, POINTS, ",".join(INPUTS)), strict=True)), {}
    for name in (f"f{i}" for i in range(16)):
        options[f"layer.{name}"], layers[name] = random_formula(random, layers, 3)
    found = GRID.layers(daemon, POINTS, ",".join(layers), **dict(reversed(options.items())))
    assert_array_equal(found, list(layers.values()))


@pytest.mark.parametrize(
    "text",
    [
        "1 + 2 * 3 - 4 / 8",
        "8 - 2 - 1",
        "-2 * -3",
        "not 1 > 2 and 0 or 1 < 2",
        "not 0 + 1",
        "max(1, 5, 2) / 2 / 5",
    ],
)
def test_operators_bind_as_in_python(daemon, text):
    assert (GRID.layers(daemon, POINTS, "f", **{"layer.f": text}) == eval(text)).all()


def test_block_is_inflated_and_null_blocks_nothing(daemon):
    pond = GRID.box(1, 1, 2, 2)
    points = np.c_[GRID.points(0 * GRID.x), np.where(pond, 9, np.where(GRID.x > 0, 1, np.nan)).ravel()]
    target = Map.create(
        daemon, channels="kind=intensity:vote", block="wet", **{"layer.wet": "kind == 9"}, **GRID.options
    )
    target.add(points)
    for _ in range(2):  # The second comes from the cache.
        occupancy, traversability, distance, cost = target.layers("occupancy,traversability,distance,cost")
        assert_array_equal(occupancy, np.where(pond, BLOCKED, FREE))
        assert_array_equal(traversability, 1 - pond)
        assert_array_equal(cost > 0, distance < 0.55)
    assert_array_equal(
        target.layer("occupancy", **{"layer.wet": "kind == 1"}) == BLOCKED, ~pond & (GRID.x > 0)
    )
    assert not target.layer("occupancy", block="0").any()


def test_block_may_block_the_unknown_and_read_what_was_not_asked_for(daemon):
    points = GRID.points(np.where(GRID.x > 0, 0, np.nan))
    assert (GRID.layers(daemon, points, "occupancy")[0][GRID.x < 0] == UNKNOWN).all()
    occupancy = GRID.layers(daemon, points, "occupancy", block="not known(median) or 0 * known(floor)")[0]
    assert_array_equal(occupancy, np.where(GRID.x < 0, BLOCKED, FREE))


def test_heights_are_those_that_an_aligned_map_shows(daemon):
    grid = Square(6)
    target = Map.create(daemon, align=True, **{"layer.same": "elevation / 2 + ground / 2"}, **grid.options)
    for step in range(4):
        target.add(grid.points(0 * grid.x - 1), pose=[0, 0, 1 + 0.02 * step, 0, 0, 0, 1], stamp=step)
    same, elevation = target.layers("same,elevation")
    assert elevation.min() > 0.04
    assert_allclose(same, elevation)


def test_a_preset_may_have_them_in_any_order(start_daemon):
    daemon = start_daemon(config="[preset wet]\nblock = deep\nlayer.deep = min < -0.5\n")
    occupancy, lows = GRID.layers(
        daemon, POINTS, "occupancy,min", preset="wet", max_slope=90, max_step=9, max_roughness=9
    )
    assert_array_equal(occupancy == BLOCKED, lows < -0.5)


@pytest.mark.parametrize(
    ("query", "cause"),
    [
        (
            "layer.f=max+min",
            "character 5: two operands stand in a row; a bare + in a URL arrives as a space, so write %2B",
        ),
        ("layer.f=max+(1)", "%2B"),
        ("layer.f=slop*2", "character 1: 'slop' is not known; did you mean 'slope'?"),
        ("layer.f=(max", "character 5: expected ')'"),
        ("layer.f=", "character 1: expected a number"),
        ("layer.f=1<2<3", "do not chain"),
        ("layer.f=max=1", "write =="),
        ("layer.f=exp(1)", "no function"),
        ("layer.f=where(1,2)", "3 arguments"),
        ("layer.f=1e999", "finite"),
        ("layer.f=0x10", "finite"),
        ("layer.f=g&layer.g=1-f", "layer.g=1-f: at character 3: f depends on itself"),
        ("block=f&layer.f=cost>1", "cost depends on block"),
        ("layer.max=1", "already a layer"),
        ("layer.f=" + "(" * 33 + "1" + ")" * 33, "too deep"),
        ("layer.f=" + "1*" * 600 + "1", "too long"),
        ("layer.f=" + "1" * 2001, "2000 characters"),
        ("&".join(f"layer.f{i}=1" for i in range(33)), "32 formulas"),
        ("layer.f=age&layers=f", "layers of a map"),
    ],
    ids=lambda value: value[:24],
)
def test_mistakes_are_named_with_their_place(daemon, query, cause):
    response = daemon.request("POST", f"/v1/rasterize?{query}", data="[[0,0,0]]")
    assert response.status_code == 400
    assert cause in response.json()["detail"]


def test_a_block_whose_channel_was_never_fed_gets_a_warning(daemon):
    target = Map.create(daemon, channels="label:vote", block="label == 9", **GRID.options)
    check = {"footprint": [[0, 0], [1, 0], [0, 1]], "paths": []}
    for field, count in [("labels", 1), ("label", 0), ("labels", 0)]:
        target.add([[0, 0, 0, 9]], fields=f"x,y,z,{field}")
        assert len(target.get("/cells", layers="cost", format="summary")["warnings"]) == count
        assert ("Gridmapd-Warning" in target.call("POST", "/check", check).headers) == count


def test_classes_and_verdicts_are_not_interpolated(daemon):
    options = {"size": "2x2", "resolution": 1, "layer.wet": "label == 9", "layer.twice": "2 * mean"}
    target = Map.create(daemon, channels="label:vote", **options)
    target.add([[-0.5, 0.5, 0, 3], [0.5, 0.5, 1, 9]], fields="x,y,z,label")
    found = target.get("/sample", at="0.1,0.5", layers="label,wet,twice", method="bilinear")["layers"]
    assert found == {"label": [9], "wet": [1], "twice": [1.2]}
