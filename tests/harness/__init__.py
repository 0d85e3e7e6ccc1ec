"""What the end-to-end tests and the benchmarks share: the daemon, the NumPy model and the workloads."""

from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
