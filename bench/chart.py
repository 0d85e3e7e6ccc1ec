"""Draws compare.py's bars: chart.py BARS.json [MORE.json ...] PICTURE.png"""

import json
import sys
from pathlib import Path

from matplotlib.figure import Figure

from measure import milliseconds


def main() -> None:
    panels = []
    for path in sys.argv[1:-1]:
        run = json.loads(Path(path).read_text())
        panels += [
            (f"{title}\n{run['hardware']}", bars)
            for title, bars in run["bars"].items()
            if title.endswith("lidar")
        ]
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
    figure.savefig(sys.argv[-1], dpi=100)


if __name__ == "__main__":
    main()
