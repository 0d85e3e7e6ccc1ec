"""What each figure of the scenes must be."""

from fnmatch import fnmatch

MOST = {
    "holes/*/open/1": 5,
    "holes/*/open/[23]": 1,
    "bridge/*/air": 1,
    "storeys/*/wrong": 2,
    "storeys/*/phantom": 0,
    "staircase/*/wrong": 10,
    "bank/33 degrees": 1,
    "table/*fits/not floor": 1,
    "table/*too low/free": 0,
    "doorway/0.5 m": 0,
    "weather/*/before": 0,
    "weather/rain*/during": 60,
    "weather/*/after": 30,
    "walkers/*": 5,
    "pose_error/[njz]*/false": 10,
    "pose_error/[njz]*/rmse_cm": 0.5,
    "pose_error/xy*/false": 60,
    "pose_error/loop*/false": 120,
    "pose_error/*/underfoot_cm": 2,
    "ramp/*/rmse_cm": 0.6,
    "skew/*/false": 10,
    "skew/*/wall": 2.1,
    "clock/*/gone": 0,
    "two_sensors/[lb]*/false": 10,
    "two_sensors/tilted/false": 100,
}
LEAST = {
    "holes/*/floor": 98,
    "bridge/*/free": 95,
    "storeys/*/free": 98,
    "storeys/*/crate": 95,
    "staircase/*/passable": 96,
    "bank/43 degrees": 99,
    "table/*fits/free": 99,
    "doorway/0.8 m": 66,
    "doorway/0.9 m": 100,
    "doorway/1.*": 100,
    "thin_things/*pole*": 100,
    "thin_things/*kerb*": 100,
    "thin_things/*wire*": 50,
    "grass/rock": 100,
    "pose_error/*/stones": 100,
    "pose_error/*/free": 95,
    "ramp/*/free": 99,
    "clock/*/come": 100,
}
EXACTLY = {"mission/cliff/*": "stopped", "mission/crest/*": "goal", "mission/[ptd]*": "goal"}


def flatten(name, value):
    if isinstance(value, dict | list):
        for key, part in value.items() if isinstance(value, dict) else enumerate(value):
            yield from flatten(f"{name}/{key}", part)
    else:
        yield name, value


def missed_goal(name, value):
    rules = ("at most", MOST, lambda goal: value <= goal), ("at least", LEAST, lambda goal: value >= goal)
    for words, goals, holds in (*rules, ("exactly", EXACTLY, lambda goal: value == goal)):
        for pattern, goal in goals.items():
            if fnmatch(name, pattern) and (value is None or not holds(goal)):
                return f"{words} {goal}"
    return None
