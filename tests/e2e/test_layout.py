"""The shape of the source tree, as docs/architecture.md describes it. No daemon is started."""

import ast
import re
from graphlib import CycleError, TopologicalSorter

import pytest

from harness import ROOT

MAY_INCLUDE = {
    "base": set(),
    "grid": {"base"},
    "gpu": {"base", "grid"},
    "cpu": {"base", "grid"},
    "engine": {"base", "grid"},
    "proto": {"base", "grid", "engine"},
    "daemon": {"base", "grid", "gpu", "cpu", "engine", "proto"},
    "clients": set(),
}
C_SUFFIXES = {".c", ".h", ".cpp", ".cu", ".cuh"}
SOURCE_SUFFIXES = C_SUFFIXES | {".py", ".js", ".sh", ".html", ".css", ".cmake"}
MOST_LINES = 500
PYTHON_CLIENT = ROOT / "clients/python"


def files_in(folders, suffixes):
    """From the root. What pip leaves in a build folder is no source."""
    found = (path.relative_to(ROOT) for folder in folders for path in (ROOT / folder).rglob("*"))
    return sorted(path for path in found if path.suffix in suffixes and "build" not in path.parts)


def includes():
    """Each C file with each file of the tree that it includes. Generated headers are not in the tree."""
    for path in files_in(MAY_INCLUDE, C_SUFFIXES):
        for name in re.findall(r'^\s*#\s*include\s*["<](.+?)[">]', (ROOT / path).read_text(), re.MULTILINE):
            places = (ROOT / path.parent / name, ROOT / name, ROOT / "clients/c" / name)
            if found := next((place for place in places if place.is_file()), None):
                yield path, found.resolve().relative_to(ROOT.resolve())


def imports_of(path, modules):
    """Also those inside functions. `from package import name` needs the submodule, or else the package."""
    for node in ast.walk(ast.parse(path.read_text())):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            above = path.relative_to(PYTHON_CLIENT).parts[: -node.level] if node.level else ()
            source = ".".join(filter(None, (*above, node.module)))
            for alias in node.names:
                yield f"{source}.{alias.name}" if f"{source}.{alias.name}" in modules else source


def refuse_circles(needs):
    assert needs
    graph = TopologicalSorter()
    for module, needed in needs:
        if module != needed:
            graph.add(needed, module)
    try:
        graph.prepare()
    except CycleError as error:
        pytest.fail("a circle: " + " -> ".join(map(str, error.args[1])), pytrace=False)


def test_a_folder_includes_only_those_below_it():
    assert [
        f"{path} includes {included}"
        for path, included in includes()
        if included.parts[0] not in {path.parts[0], *MAY_INCLUDE[path.parts[0]]}
    ] == []


def test_no_c_modules_include_each_other():
    refuse_circles([(path.with_suffix(""), included.with_suffix("")) for path, included in includes()])


def test_no_modules_of_the_python_client_import_each_other():
    modules = {
        ".".join(path.relative_to(PYTHON_CLIENT).with_suffix("").parts).removesuffix(".__init__"): path
        for path in sorted((PYTHON_CLIENT / "gridmapd").rglob("*.py"))
    }
    refuse_circles([(name, needed) for name, path in modules.items() for needed in imports_of(path, modules)])


def test_the_clients_subscript_no_numpy_type_outside_quotes():
    """That raises at import with NumPy 1.21, which Ubuntu 22.04 has."""
    assert [
        f"{path}:{node.lineno}"
        for path in files_in(["clients"], {".py"})
        for node in ast.walk(ast.parse((ROOT / path).read_text()))
        if isinstance(node, ast.Subscript)
        and re.fullmatch(r"np\.(dtype|ndarray|number|floating|\w*integer)", ast.unparse(node.value))
    ] == []


def test_no_source_file_is_too_long():
    paths = [*files_in([*MAY_INCLUDE, "bench", "cmake", "docs"], SOURCE_SUFFIXES), "run"]
    lengths = {str(path): len((ROOT / path).read_text().splitlines()) for path in paths}
    assert {path: length for path, length in lengths.items() if length > MOST_LINES} == {}
