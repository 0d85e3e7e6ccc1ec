"""Replays a recording into a map: `gridmapd-replay`, or `python -m gridmapd.replay`."""
