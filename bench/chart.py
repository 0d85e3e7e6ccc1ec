"""Draws the lidar workload's times from compare.py, wherever a peer ran beside gridmapd."""

import argparse
import json
from pathlib import Path

from matplotlib.figure import Figure

from measure import milliseconds


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("bars", type=Path, nargs="+", help="files from compare.py --bars, one a machine")
    parser.add_argument("picture", type=Path)
    arguments = parser.parse_args()
    panels = []
    for path in arguments.bars:
        run = json.loads(path.read_text())
        panels += [
            (f"{title}\n{run['hardware'].partition(';')[0]}", bars)
            for title, bars in run["bars"].items()
            if title.endswith("lidar")
            and not all(name.startswith(("gridmapd", "wire floor")) for name in bars)
        ]
    if not panels:
        parser.error("no peer ran on the lidar workload")
    figure = Figure(figsize=(10, 2.1 * -(-len(panels) // 2)), layout="constrained")
    for number, (title, bars) in enumerate(panels, 1):
        axes, names = (
            figure.add_subplot(-(-len(panels) // 2), 2, number),
            sorted(bars, key=bars.get, reverse=True),
        )
        colors = ["#1b6ca8" if name.startswith("gridmapd") else "#b5b5b5" for name in names]
        drawn = axes.barh(names, [bars[name] for name in names], color=colors)
        axes.bar_label(drawn, [f"{milliseconds(bars[name])} ms" for name in names], padding=3, fontsize=9)
        axes.set_title(title, loc="left", fontsize=9)
        axes.set_xlim(0, 1.25 * max(bars.values()))
        axes.set_xticks([])
        axes.tick_params(length=0, labelsize=9)
        axes.spines[["top", "right", "bottom"]].set_visible(False)
    figure.savefig(arguments.picture, dpi=100)


if __name__ == "__main__":
    main()
