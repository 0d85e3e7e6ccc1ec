"""Replays a ROS 1 or ROS 2 bag, an MCAP file or a KITTI folder into a map."""

import argparse
import sys
import warnings
from collections.abc import Sequence
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path

from gridmapd import Client, CloudWarning, Error, Geometry, Map
from gridmapd.deskew import STAMP_PLACES, Deskewer
from gridmapd.frames import NoTransform
from gridmapd.pointcloud2 import NO_RETURN
from gridmapd.replay.kitti import open_kitti, scans_in
from gridmapd.replay.recording import BadRecording, Recording, warn

FORMATS = {".png": "png", ".tif": "geotiff", ".tiff": "geotiff", ".npy": "npy", ".csv": "csv"}


def option(text: str) -> tuple[str, str]:
    name, equals, value = text.partition("=")
    if not equals:
        raise argparse.ArgumentTypeError(f"'{text}' is not NAME=VALUE")
    return name, value


def parse(arguments: Sequence[str] | None) -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="gridmapd-replay", description=__doc__)
    parser.add_argument("recording", type=Path)
    parser.add_argument("map", help="the map's name; it is created if need be")
    parser.add_argument(
        "options",
        nargs="*",
        type=option,
        metavar="NAME=VALUE",
        help="options of the map; and deskew=true, to give each point of a bag the pose of its own time,"
        " with time_field=NAME and stamp_at=start or end if need be",
    )
    parser.add_argument("--url", help="the daemon (default: GRIDMAPD_URL, or this host)")
    parser.add_argument("--topic", help="the PointCloud2 topic, if there are several")
    parser.add_argument("--frame", help="the map's frame (default: the root of the cloud's TF tree)")
    parser.add_argument(
        "--tf",
        action="append",
        metavar="TOPIC",
        help="take TF from here and its _static twin, not from all topics; may be repeated",
    )
    parser.add_argument("--odometry", metavar="TOPIC", help="take the robot's pose from here, not from TF")
    parser.add_argument("--poses", type=Path, metavar="FILE", help="KITTI's poses, if they lie elsewhere")
    parser.add_argument("-o", "--output", type=Path, help=f"write the elevation to {' '.join(FORMATS)}")
    parser.add_argument("-q", "--quiet", action="store_true", help="no progress bar")
    parsed = parser.parse_intermixed_args(arguments)
    if parsed.output and parsed.output.suffix.lower() not in FORMATS:
        parser.error(f"--output ends with one of {' '.join(FORMATS)}")
    # These are the replay's own, by the names of the ROS node's parameters.
    options = parsed.options = dict(parsed.options)
    deskew, parsed.stamp_at = options.pop("deskew", "false").lower(), options.pop("stamp_at", "start")
    parsed.deskew, parsed.time_field = deskew in ("true", "1"), options.pop("time_field", "")
    if deskew not in ("true", "false", "1", "0"):
        parser.error(f"deskew is true or false, not '{deskew}'")
    if parsed.stamp_at not in STAMP_PLACES:
        parser.error(f"stamp_at is start or end, not '{parsed.stamp_at}'")
    return parsed


def open_recording(arguments: argparse.Namespace) -> AbstractContextManager[Recording]:
    path = arguments.recording
    if not path.exists():
        raise BadRecording(f"{path} does not exist")
    if path.is_dir() and scans_in(path):
        if arguments.deskew:
            warn("not deskewing: KITTI's scans have no time field, only x, y, z, intensity")
        return nullcontext(open_kitti(path, arguments.poses))
    from gridmapd.replay.bag import open_bag

    deskewer = Deskewer(arguments.deskew, warn, arguments.time_field, arguments.stamp_at)
    return open_bag(path, arguments.topic, arguments.frame, arguments.odometry, arguments.tf or (), deskewer)


def open_map(client: Client, name: str, options: dict[str, str]) -> Map:
    if not options and any(each["name"] == name for each in client.maps()):
        return client.map(name)
    return client.map(name, **{"persist": "interval", "follow": "bounds" not in options, **options})


def replay(recording: Recording, target: Map, quiet: bool) -> str:
    from tqdm import tqdm

    filters = {} if "min_range" in target.describe()["options"] else {"min_range": NO_RETURN}
    options = {**recording.options, **filters}
    added = binned = 0
    skipped: list[NoTransform] = []
    advice: str | None = None
    for sweep in tqdm(recording.sweeps, total=recording.count, unit="sweep", disable=quiet):
        if isinstance(sweep.pose, NoTransform):
            skipped.append(sweep.pose)
            continue
        summary = target.add(
            sweep.points,
            layers=None,
            key=None,
            progress=False,
            pose=sweep.pose[:3],
            stamp=sweep.stamp,
            **sweep.motion,
            **options,
        )
        added, binned = added + 1, binned + summary.points["binned"]
        if summary.warnings and not advice:
            advice = "; ".join(summary.warnings)
            warn(advice)
    if not added:
        raise BadRecording(f"no sweep was added: {skipped[0] if skipped else 'the topic is empty'}")
    if skipped:
        warn(f"skipped {len(skipped)} sweeps; the first had {skipped[0]}")
    return f"{target.name}: {added} sweeps, {binned} points binned"


def write(target: Map, path: Path) -> None:
    """All that a map on disk has covered. One in memory has only its last window."""
    description = target.describe()
    window = Geometry.of(description["extent"]).bounds if description["storage"] == "disk" else None
    path.write_bytes(target.encode(FORMATS[path.suffix.lower()], layers="elevation", window=window))


def main(arguments: Sequence[str] | None = None) -> int:
    parsed = parse(arguments)
    warnings.simplefilter("ignore", CloudWarning)  # replay() shows the first.
    try:
        with open_recording(parsed) as recording, Client(parsed.url) as client:
            target = open_map(client, parsed.map, parsed.options)
            print(replay(recording, target, parsed.quiet))
            if parsed.output:
                if not parsed.quiet:  # A long drive's whole map takes a while.
                    print(f"writing {parsed.output}", file=sys.stderr)
                write(target, parsed.output)
    except ModuleNotFoundError as error:
        print(f"gridmapd-replay: {error}; install gridmapd[replay]", file=sys.stderr)
        return 1
    except (BadRecording, Error, OSError, ValueError) as error:
        print(f"gridmapd-replay: {error}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return 130
    return 0
