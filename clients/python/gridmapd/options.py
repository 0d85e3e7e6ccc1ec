"""Python values as the daemon's options."""

from collections.abc import Mapping
from functools import lru_cache
from typing import Any
from urllib.parse import quote

import numpy as np

NUMBERS = {float, int}


def text_of(value: object) -> str:
    if isinstance(value, str):
        return value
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
def quoted(text: str, safe: str) -> str:
    return quote(text, safe=safe)


def query_text(value: Any) -> str:
    """Numbers take a short cut, as a pose and a stamp are new in every request."""
    if type(value) is np.ndarray:
        value = value.ravel().tolist()
    if type(value) in NUMBERS:
        return repr(value).replace("+", "%2B")
    if type(value) in (tuple, list) and NUMBERS.issuperset(map(type, value)):
        return ",".join(map(repr, value)).replace("+", "%2B")
    return quoted(text_of(value), ",:@")


def target_of(path: str, options: Mapping[str, object]) -> str:
    """Options that are None are left out. `layer={NAME: FORMULA}` stands for each layer.NAME."""
    if "layer" in options and isinstance(formulas := options["layer"], Mapping):
        options = {**options, "layer": None, **{f"layer.{name}": text for name, text in formulas.items()}}
    pairs = [
        f"{quoted(name, '')}={quoted(value, ',:@') if type(value) is str else query_text(value)}"
        for name, value in options.items()
        if value is not None
    ]
    return f"{path}?{'&'.join(pairs)}" if pairs else path
