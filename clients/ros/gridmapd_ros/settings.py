"""The node's parameters."""

from dataclasses import dataclass, field

from gridmapd.deskew import STAMP_PLACES

KINDS = ("points", "depth")


def options_of(listed: list[str], parameter: str) -> dict[str, str]:
    """ROS has no empty list, so an empty string stands for nothing."""
    if wrong := [option for option in listed if option and "=" not in option]:
        raise ValueError(f"each of {parameter} is NAME=VALUE, and '{wrong[0]}' is not")
    return dict(option.split("=", 1) for option in listed if option)


@dataclass
class Sensor:
    """Each member but the name is the parameter NAME.MEMBER."""

    name: str
    topic: str
    reliable: bool
    deskew: bool
    time_field: str
    stamp_at: str
    type: str = "points"
    camera_info: str = ""
    frame: str = ""
    options: list[str] = field(default_factory=lambda: [""])
    required: bool = True

    def __post_init__(self) -> None:
        if self.type not in KINDS:
            raise ValueError(f"the parameter {self.name}.type is points or depth, not '{self.type}'")
        if self.stamp_at not in STAMP_PLACES:
            raise ValueError(f"the parameter {self.name}.stamp_at is start or end, not '{self.stamp_at}'")
        own = {"input", "pose", "end_pose", "stamp", "layers", "format", "key"}
        if taken := own & options_of(self.options, f"{self.name}.options").keys():
            raise ValueError(f"{self.name}.options cannot have {min(taken)}, which the node sets")


@dataclass
class Settings:
    url: str = ""
    map_name: str = "robot"
    map_frame: str = "odom"
    map_options: list[str] = field(
        default_factory=lambda: ["preset=wheeled", "size=400x400", "follow=true", "clear_rays=true"]
    )
    clear_on_start: bool = False
    layers: list[str] = field(default_factory=lambda: ["elevation", "traversability"])
    publish_rate: float = 5.0
    reliable: bool = False
    queue_size: int = 2
    transform_timeout: float = 0.5
    timeout: float = 2.0
    deskew: bool = False
    time_field: str = ""
    stamp_at: str = "start"
    sensors: list[str] = field(default_factory=lambda: ["points"])
    stale_after: float = 2.0

    def __post_init__(self) -> None:
        for name in ("publish_rate", "queue_size", "timeout"):
            if getattr(self, name) <= 0:
                raise ValueError(f"the parameter {name} must be above zero")
        if not self.stale_after >= 0:
            raise ValueError("the parameter stale_after is seconds, or 0 for never")
        if self.stamp_at not in STAMP_PLACES:
            raise ValueError(f"the parameter stamp_at is start or end, not '{self.stamp_at}'")
        if not self.sensors or not all(self.sensors) or len(set(self.sensors)) < len(self.sensors):
            raise ValueError("the parameter sensors is a list of names, each of which is there once")
        options_of(self.map_options, "map_options")

    def sensor(self, name: str) -> Sensor:
        """As it is if none of its own parameters is given."""
        return Sensor(name, name, self.reliable, self.deskew, self.time_field, self.stamp_at)
