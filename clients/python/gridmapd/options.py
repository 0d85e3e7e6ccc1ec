"""Python values as the daemon's options."""

from collections.abc import Mapping
from functools import lru_cache
from urllib.parse import quote

import numpy as np


def text_of(value: object) -> str:
    if isinstance(value, str):
        return value
    if type(value) in (float, int):  # First, as a pose has many.
        return repr(value)
    if isinstance(value, bool):
        return "true" if value else "false"
    if isinstance(value, int | float) and not isinstance(value, np.generic):
        return repr(value)
    if isinstance(value, list | tuple):
        return ",".join(map(text_of, value))
    if hasattr(value, "tolist"):  # Arrays, their scalars, and tensors.
        return text_of(value.tolist())
    raise TypeError(f"an option is text, a number, or a list or array of those, not {type(value).__name__}")


@lru_cache(256)  # Most options are the same in every request, and quoting is slow.
def pair_of(name: str, text: str) -> str:
    return f"{quote(name, safe='')}={quote(text, safe=',:@')}"


def target_of(path: str, options: Mapping[str, object]) -> str:
    """Options that are None are left out. `layer={NAME: FORMULA}` stands for each layer.NAME."""
    if isinstance(formulas := options.get("layer"), Mapping):
        options = {**options, "layer": None, **{f"layer.{name}": text for name, text in formulas.items()}}
    pairs = [pair_of(name, text_of(value)) for name, value in options.items() if value is not None]
    return f"{path}?{'&'.join(pairs)}" if pairs else path
