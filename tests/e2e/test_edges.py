"""Every route, with options at the edges of the limits that the daemon states, under a cap on memory.

GRIDMAPD_EDGE_ROUNDS makes it longer.
"""

import math
import os
import random

import pytest
import yaml

from harness import ROOT, workloads
from harness.checks import assert_serves
from harness.maps import Map
from harness.operating import eventually, is_sanitized, memory_in_use, process_status

ROUNDS = int(os.environ.get("GRIDMAPD_EDGE_ROUNDS", "12"))
MOST_CELLS, MEGABYTES = 250_000, 200
CONFIG = f"""[server]
hang_timeout = 20
[limits]
max_cells = {MOST_CELLS}
max_memory = {MEGABYTES}M
max_gpu_memory = {MEGABYTES}M
memory_wait = 0.1
"""
FAR = [0, 1e-300, 0.05, -7, 2e8, -1e15, 1e308]
TRIANGLE = [[0.4, 0], [-0.3, 0.3], [-0.3, -0.3]]
SHAPES = {
    "size": lambda r: r.choice(
        ["1x1", "64x64", f"{MOST_CELLS}x1", f"1x{MOST_CELLS}", "500x500", "500x501", "25000x10"]
    ),
    "center": lambda r: r.choices(FAR, k=2),
    "at": lambda r: r.choice([[0, 0], r.choices(FAR, k=2)]),
    "sensor": lambda r: r.choices(FAR, k=3),
    "pose": lambda r: [*r.choices(FAR, k=3), 0, 0, 0, 1],
    "window": lambda r: [*(-abs(x) for x in r.choices(FAR, k=2)), *map(abs, r.choices(FAR, k=2))],
    "bounds": lambda r: r.choice(["auto", SHAPES["window"](r)]),
    "stamp": lambda r: r.choice([-1e11, 0, 1e11, 1.1e11]),
}


def routes():
    spec = yaml.safe_load((ROOT / "proto/openapi.yaml").read_text())
    for path, verbs in spec["paths"].items():
        for verb, operation in verbs.items():
            if verb != "parameters" and not path.endswith("/events"):
                listed = verbs.get("parameters", []) + operation.get("parameters", [])
                found = [
                    spec["components"]["parameters"][each["$ref"].split("/")[-1]] if "$ref" in each else each
                    for each in listed
                ]
                yield verb, path, {each["name"]: each["schema"] for each in found if each["in"] == "query"}


def edge_of(chance, name, schema, stated):
    if name in SHAPES:
        value = SHAPES[name](chance)
        return ",".join(map(str, value)) if isinstance(value, list) else value
    if "enum" in schema or schema.get("type") == "boolean":
        return chance.choice(schema.get("enum", ["true", "false"]))
    if "max" not in stated:
        return None
    least, most = stated["min"], stated["max"]
    least, most = -1e308 if least is None else least, 1e308 if most is None else most
    if "max_cells" in stated:
        most = stated["max_cells"] * 0.1
    return chance.choice([least, most, least, most, math.nextafter(least, 1), math.nextafter(most, math.inf)])


@pytest.mark.timeout(120 + 10 * ROUNDS)
@pytest.mark.parametrize("seed", range(2))
def test_no_edge_of_any_route_harms_the_daemon(start_daemon, tmp_path, seed):
    daemon, chance = start_daemon("--state-dir", tmp_path, config=CONFIG), random.Random(seed)
    stated = {option["name"]: option for option in daemon.get("/v1/options").json()["options"]}
    layers = [layer["name"] for layer in daemon.get("/v1/layers").json()["layers"]]
    points = workloads.scatter(300, -3, 3)[:, :3].tolist()
    robot, at_start, answered = (
        Map.create(daemon, "robot", size="64x64"),
        process_status(daemon, "VmRSS"),
        set(),
    )
    state, every_route = robot.content("/state"), list(routes())
    for turn in range(ROUNDS):
        target = Map(daemon, f"m{turn}")
        for verb, path, schemas in sorted(
            every_route * 2, key=lambda r: {"put": 0, "delete": 2}.get(r[0], 1)
        ):
            names = chance.sample(sorted(schemas), min(len(schemas), chance.choice([0, 1, 2, 3])))
            names += [name for name in ("size", "at", "center") if name in schemas and chance.random() < 0.7]
            query = {name: edge_of(chance, name, schemas[name], stated.get(name, {})) for name in names}
            if "layers" in schemas:
                query["layers"] = ",".join(chance.sample(layers, chance.choice([1, 2])))
            body = {"points": points, "rasterize": points, "sample": [point[:2] for point in points]}
            body["check"] = {
                "footprint": TRIANGLE,
                "paths": [points[:3], [[*chance.choices(FAR[:5], k=2), yaw] for yaw in (0, 3)]],
            }
            ring = [*TRIANGLE, chance.choices(FAR[:5], k=2), TRIANGLE[0]]
            body["pond"] = {"type": "Polygon", "coordinates": [ring]}
            route = path.replace("{name}", target.name).replace("{id}", "pond")
            sent = {"data": state} if route.endswith("state") else {"json": body.get(route.split("/")[-1])}
            if path.count("/") > 3:
                target.call("PUT", size="64x64", follow=True)  # In case no edge made a map.
            if (verb, route[-4:]) == ("delete", "pond"):
                target.call("PUT", "/zones/pond", body["pond"])
            before = target.call("GET").content
            response = daemon.request(verb, route, params=query, **(sent if verb in ("post", "put") else {}))
            assert response.status_code < 500 or response.status_code == 503, (response.url, response.text)
            assert response.ok or target.call("GET").content == before, response.url
            if response.ok:
                answered.add((verb, path))
                state = response.content if verb == "get" and route.endswith("state") else state
        assert robot.add(points)["version"] == turn + 1
    assert {
        (verb, path) for verb, path, _ in every_route if path.startswith(("/v1/maps", "/v1/r"))
    } <= answered
    assert_serves(daemon)
    assert eventually(lambda: memory_in_use(daemon) < 2e6)
    assert is_sanitized(daemon) or process_status(daemon, "VmHWM") - at_start < 1.3 * MEGABYTES * 1024
