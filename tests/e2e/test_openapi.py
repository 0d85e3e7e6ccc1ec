"""proto/openapi.yaml and the docs against a running daemon, and against the routes in the C source."""

import json
import re
import subprocess
import sys
from itertools import zip_longest

import openapi_spec_validator
import pytest
import schemathesis
import yaml

from harness import ROOT
from harness.gridmapd import Daemon, document_of, query_of

TEXT = (ROOT / "proto/openapi.yaml").read_text()
SPEC = yaml.safe_load(TEXT)
SOURCES = "\n".join(path.read_text() for path in (ROOT / "daemon").rglob("*.[ch]"))
OPERATIONS = [
    (method, path) for path, item in SPEC["paths"].items() for method in item if method != "parameters"
]
# These name shared memory, and the server takes them before any table of options is asked.
BUFFER_OPTIONS = {"bytes", "device", "from", "into"}
CONFIG = """
[limits]
max_cells = 40000
[defaults]
size = 40x40
[map yard]
follow = true
"""


def resolved(item):
    if "$ref" not in item:
        return item
    *_, kind, name = item["$ref"].split("/")
    return SPEC["components"][kind][name]


def parameters_of(method, path, place):
    item = SPEC["paths"][path]
    listed = map(resolved, item.get("parameters", []) + item[method].get("parameters", []))
    return {parameter["name"]: parameter for parameter in listed if parameter["in"] == place}


def rows_in_docs():
    """Each option in a table of options, with its page and what the table gives as its default."""
    for page in sorted((ROOT / "docs").glob("*.md")):
        for table in re.findall(r"^\| option \|.*\n(?:\|.*\n)+", page.read_text(), re.MULTILINE):
            head, _, *rows = ([part.strip() for part in line.split("|")[1:-1]] for line in table.splitlines())
            for row in rows:
                names = re.findall(r"`([\w.]+)`", row[0])
                defaults = dict(zip(head, row, strict=True)).get("default", "").replace("`", "").split(", ")
                for name, default in zip_longest(names, defaults[: len(names)], fillvalue=""):
                    yield name, page.name, default


@pytest.fixture(scope="module")
def defaults(cpu_daemon):
    """Every option's default, by name; None if it has none, or one that depends on the request."""
    return {row["name"]: row["default"] for row in document_of(cpu_daemon.get("/v1/options"))["options"]}


@pytest.fixture
def served(tmp_path):
    """With a stored map that has points. The spec does not depend on the backend."""
    daemon = Daemon(tmp_path, "--state-dir", tmp_path / "maps", backend="cpu", config=CONFIG)
    document_of(daemon.request("POST", "/v1/maps/yard/points", json=[[0.2, 0.1, 1], [1, 1, 2]]))
    yield daemon
    assert daemon.stop() == 0, daemon.log[-8000:]


def send_example(daemon, method, path, /, **options):
    """The least request that the spec describes, and these options. A stream is left unread."""
    required = {n: p["example"] for n, p in parameters_of(method, path, "query").items() if p.get("required")}
    names = {name: parameter["example"] for name, parameter in parameters_of(method, path, "path").items()}
    content = resolved(SPEC["paths"][path][method].get("requestBody", {})).get("content")
    body = None
    if content and path.endswith("/state"):
        body = daemon.get("/v1/maps/yard/state").content
    elif content:
        body = json.dumps(content["application/json"]["example"])
    if (method, path) == ("put", "/v1/maps/{name}"):
        names["name"] = "fresh"
        daemon.request("DELETE", "/v1/maps/fresh")
        body = None if options else body
    if "id" in names and method != "put":
        send_example(daemon, "put", path)
    query = query_of(required | options)
    return daemon.request(method, path.format(**names), params=query, data=body, stream="events" in path)


def test_the_spec_is_valid_and_served_without_a_token(start_daemon, tmp_path):
    openapi_spec_validator.validate(SPEC)
    (tmp_path / "tokens").write_text("write " + "a" * 32)
    daemon = start_daemon("--token-file", tmp_path / "tokens")
    assert daemon.get("/openapi.yaml").text == TEXT
    assert document_of(daemon.get("/openapi.json")) == SPEC
    assert document_of(daemon.get("/healthz"))["version"] == SPEC["info"]["version"]
    for method, path in OPERATIONS:
        is_open = SPEC["paths"][path][method].get("security") == []
        assert (send_example(daemon, method, path).status_code != 401) == is_open, (method, path)


def test_the_routes_are_those_in_the_source():
    routes = re.findall(r'\.methods = ([A-Z_| ]+),\s*\.path = "([^"]+)"', SOURCES)
    assert len(routes) == len(re.findall(r"&http_\w+_route,", SOURCES))
    in_source = {(word.lower(), path) for mask, path in routes for word in re.findall(r"HTTP_(\w+)", mask)}
    assert {(method, re.sub(r"\{\w+\}", "*", path)) for method, path in OPERATIONS} == in_source


def test_the_spec_has_every_option_with_its_default(defaults):
    listed = [each for operation in OPERATIONS for each in parameters_of(*operation, "query").items()]
    assert {name for name, _ in listed} == defaults.keys() | BUFFER_OPTIONS
    for name, parameter in listed:
        written, default = parameter["schema"].get("default"), defaults.get(name)
        assert (str(written) if isinstance(default, str) else written) == default, name


def test_the_docs_have_every_option_with_its_default(defaults):
    rows = list(rows_in_docs())
    assert {name for name, _, _ in rows} - BUFFER_OPTIONS == defaults.keys()
    for name, page, written in rows:
        default = defaults.get(name)
        if default is not None:
            assert written, (name, page)
            assert (written if isinstance(default, str) else json.loads(written)) == default, (name, page)


@pytest.mark.parametrize(("method", "path"), OPERATIONS)
def test_the_example_succeeds_as_described(served, method, path):
    with send_example(served, method, path) as response:
        if (method, path) == ("post", "/v1/buffers"):
            assert "over a Unix socket" in response.text
            return
        assert response.ok, response.text
        described = resolved(SPEC["paths"][path][method]["responses"][str(response.status_code)])
        if response.status_code != 204:
            assert response.headers["Content-Type"].split(";")[0] in described["content"]
        if "events" not in path:
            schemathesis.openapi.from_dict(SPEC)[path][method].validate_response(response)


@pytest.mark.parametrize(("method", "path"), [each for each in OPERATIONS if parameters_of(*each, "query")])
def test_a_route_takes_the_options_that_it_lists_and_no_others(served, defaults, method, path):
    listed = parameters_of(method, path, "query")
    # A lookup passes over the options of other formats, and refuses the rest with its own words.
    ignored = {"format", "window", "dtype", "colormap", "range", "shade", "columns", "crs", "compress", "at"}
    for name in sorted(defaults.keys() | BUFFER_OPTIONS):
        if name not in listed and name in ignored and path.endswith(("/cell", "/sample")):
            continue
        response = send_example(served, method, path, **{name: listed.get(name, {}).get("example", "1")})
        is_unknown = not response.ok and re.search(f"unknown option '{name}'|takes no", response.text)
        assert bool(is_unknown) == (name not in listed), (name, response.text[:300])


def test_every_value_that_the_spec_allows_is_taken(served):
    """Examples, defaults, names and limits. Only the option's own parser puts `name=` before an error."""
    for name, parameter in SPEC["components"]["parameters"].items():
        if "example" not in parameter or parameter["in"] != "query":
            continue
        operation = next(each for each in OPERATIONS if name in parameters_of(*each, "query"))
        schema = parameter["schema"]
        allowed = [parameter["example"], *schema.get("enum", [])]
        allowed += [schema[key] for key in ("default", "minimum", "maximum") if key in schema]
        beyond = [schema[key] + step for key, step in (("minimum", -1), ("maximum", 1)) if key in schema]
        for value in allowed + beyond:
            response = send_example(served, *operation, **{name: value})
            refused = not response.ok and response.json()["detail"].startswith(f"{name}={value}: ")
            assert refused == (value in beyond), (name, value, response.text[:300])


def test_schemathesis_finds_no_answer_outside_the_spec(served, tmp_path):
    checks = "not_a_server_error,status_code_conformance,content_type_conformance"
    checks += ",response_headers_conformance,response_schema_conformance,unsupported_method"
    # Most requests go to the map that exists, so nothing may delete it.
    (tmp_path / "schemathesis.toml").write_text(
        '[[operations]]\ninclude-path-regex = "^/v1/maps/[^/]+/"\nparameters = { "path.name" = "yard" }\n'
        '[[operations]]\ninclude-operation-id = "deleteMap"\nparameters = { "path.name" = "other" }\n'
    )
    command = [sys.executable, "-m", "schemathesis.cli", "run", f"{served.url}/openapi.json"]
    command += [
        "--seed",
        "1",
        "--max-examples",
        "15",
        "--phases",
        "examples,coverage,fuzzing",
        "--checks",
        checks,
    ]
    # An event stream has no end, and each upload by PUT is its POST over again.
    command += ["--exclude-operation-id-regex", "watchMap|Upload"]
    command += ["--generation-database", "none", "--no-color"]
    result = subprocess.run(
        [*command, "--suppress-health-check", "all"], cwd=tmp_path, capture_output=True, text=True
    )
    assert result.returncode == 0, result.stdout[-8000:] + result.stderr
    assert len(re.findall(r" /v1/maps/yard/\S+ 200,", served.log)) > 20
