"""The licences of the libraries in the daemon's wheel, from the packages that they were copied from."""

import re
import shutil
import subprocess
import sys
from collections.abc import Iterable
from pathlib import Path

COMMON = Path("/usr/share/common-licenses")
INTRODUCTION = """\
Beside gridmapd and what `copyright` names, this wheel holds the files below, unchanged but for the names
by which libraries find each other. Each line gives the file, its licence in this folder, and the source
package, which `apt-get source NAME=VERSION` fetches. The libraries are shared ones, and can be replaced.

"""


def query(*arguments: str) -> str:
    if not shutil.which("dpkg-query"):
        return ""
    return subprocess.run(["dpkg-query", *arguments], capture_output=True, text=True).stdout


def owners_of(paths: list[Path]) -> dict[Path, str]:
    """dpkg may know a file of /usr/lib by its older place in /lib."""
    spellings = {name: path for path in paths for name in (str(path), str(path).removeprefix("/usr"))}
    found = re.findall(r"(?m)^(\S+): (/.*)$", query("--search", *spellings))
    return {spellings[name]: package for package, name in found}


def write_notices(originals: Iterable[Path], folder: Path) -> None:
    paths = sorted(path.resolve() for path in originals)
    owners, lines = owners_of(paths), []
    for path in paths:
        package = owners.get(path, "")
        name = package.partition(":")[0]
        licence = Path("/usr/share/doc", name, "copyright")
        if package and licence.is_file():
            shutil.copyfile(licence, folder / f"{name}.copyright")
            source = query("--show", "--showformat=${source:Package}=${source:Version}", package)
            lines.append(f"{path.name}  {name}.copyright  {source}\n")
        else:
            lines.append(f"{path.name}  (no licence was found)\n")
            print(f"NO LICENCE found for {path}: add it before you pass the wheel on.", file=sys.stderr)
    (folder / "BUNDLED").write_text(INTRODUCTION + "".join(lines))
    if COMMON.is_dir():  # The copyright files refer to these.
        shutil.copytree(COMMON, folder / COMMON.name)
    if any(path.name.startswith("libjbig") for path in paths):
        print(
            "This libtiff brings libjbig, under the GPL: read docs/install.md before you pass the wheel on."
        )
