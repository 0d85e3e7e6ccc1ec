"""Python values as the daemon's options."""

from collections.abc import Mapping
from urllib.parse import quote, urlencode

import numpy as np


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


def target_of(path: str, options: Mapping[str, object]) -> str:
    """Options that are None are left out."""
    pairs = [(name, text_of(value)) for name, value in options.items() if value is not None]
    return f"{path}?{urlencode(pairs, safe=',:@', quote_via=quote)}" if pairs else path
