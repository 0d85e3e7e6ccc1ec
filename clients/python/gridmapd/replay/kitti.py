"""A sequence of KITTI odometry or SemanticKITTI: velodyne/*.bin, poses, calib.txt and times.txt."""

from pathlib import Path

import numpy as np

from gridmapd.frames import Floats
from gridmapd.replay.recording import BadRecording, Recording, Sweep, warn

PERIOD = 0.1  # Seconds between sweeps, where there is no times.txt.
STANDING = 0.1  # Metres of travel that show no direction.


def scans_in(folder: Path) -> list[Path]:
    return sorted(folder.glob("velodyne/*.bin")) or sorted(folder.glob("*.bin"))


def matrices_of(lines: list[str], path: Path) -> Floats:
    try:
        rows = np.array([line.split() for line in lines if line.strip()], float)
        upper = rows.reshape(len(rows), 3, 4)
    except ValueError:
        raise BadRecording(f"{path}: each pose is a line of 12 numbers, a 3x4 matrix by rows") from None
    return np.concatenate([upper, np.broadcast_to([0.0, 0, 0, 1], (len(upper), 1, 4))], axis=1)


def moves_as_a_camera(poses: Floats) -> bool:
    """Mostly along its own z, which is a camera's ahead and a lidar's up."""
    steps = np.einsum("nij,ni->nj", poses[:-1, :3, :3], np.diff(poses[:, :3, 3], axis=0))
    x, y, z = np.abs(steps).sum(axis=0)
    return bool(z > max(np.hypot(x, y), STANDING))


def lidar_poses(folder: Path, path: Path) -> Floats:
    """KITTI's poses are the camera's, whose z looks ahead; calib.txt's Tr turns them into the lidar's."""
    poses, calibration = matrices_of(path.read_text().splitlines(), path), folder / "calib.txt"
    if not calibration.is_file():
        if moves_as_a_camera(poses):
            warn(
                f"the poses in {path} move along z, as a camera's do, but are taken as the lidar's since"
                f" there is no {calibration}; add the sequence's from KITTI's calibration archive"
            )
        return poses
    lines = [line[3:] for line in calibration.read_text().splitlines() if line.startswith("Tr:")]
    if not lines:
        raise BadRecording(f"{calibration} has no Tr line; take the one from KITTI's calibration archive")
    to_camera = matrices_of(lines, calibration)[0]
    return np.asarray(np.linalg.inv(to_camera) @ poses @ to_camera)


def open_kitti(folder: Path, poses_path: Path | None) -> Recording:
    folder, scans = folder.resolve(), scans_in(folder)
    places = [poses_path or folder / "poses.txt", folder.parent.parent / "poses" / f"{folder.name}.txt"]
    found = poses_path or next((place for place in places if place.is_file()), None)
    if not found:
        raise BadRecording(f"there are no poses at {places[0]} or {places[1]}; name their file with --poses")
    poses, times = lidar_poses(folder, found), folder / "times.txt"
    stamps = np.loadtxt(times, ndmin=1) if times.is_file() else PERIOD * np.arange(len(poses))
    # By the number in its name, so that a folder with some of the scans still lines up.
    numbered = all(scan.stem.isdecimal() for scan in scans)
    lines = [int(scan.stem) if numbered else index for index, scan in enumerate(scans)]
    for path, count in ((found, len(poses)), (times, len(stamps))):
        if max(lines) >= count:
            raise BadRecording(f"{path} has {count} lines, and the scans need {max(lines) + 1}")
    sweeps = [Sweep(scan, stamps[line], poses[line]) for scan, line in zip(scans, lines, strict=True)]
    return Recording(len(sweeps), sweeps, {"input": "raw", "fields": "xyzi"})
