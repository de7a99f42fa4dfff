"""What a program passes, in the types that bssgui works with.

Each function takes `wanted`, the first half of the sentence with which anything else is refused.
"""

import os
import reprlib
from collections.abc import Iterable, Mapping
from numbers import Integral, Real
from pathlib import Path
from typing import Any

from bssgui.errors import InputError


def shown(value: object) -> str:
    """Short, and on one line."""
    shape = getattr(value, "shape", ())
    return f"an array of shape {shape}" if shape else " ".join(reprlib.repr(value).split())


def refusal(value: object, wanted: str) -> InputError:
    return InputError(f"{wanted}, not {shown(value)}.")


def require_kind(value: object, kind: Any, wanted: str) -> None:
    if not isinstance(value, kind):
        raise refusal(value, wanted)


def is_whole(value: object) -> bool:
    """True and False are not: a mask of channels must not be read as the channels 1 and 0."""
    return isinstance(value, Integral) and not isinstance(value, bool)


def as_items(value: Any, wanted: str, kind: Any = object) -> tuple[Any, ...]:
    """Text and dictionaries can be iterated over too, but are never meant as a list."""
    if isinstance(value, str | bytes | Mapping) or not isinstance(value, Iterable) or getattr(value, "ndim", 1) == 0:
        raise refusal(value, wanted)
    items = tuple(value)
    if not all(isinstance(item, kind) for item in items):
        raise refusal(value, wanted)
    return items


def as_numbers(value: Any, count: int, wanted: str) -> tuple[float, ...]:
    numbers = as_items(value, wanted, Real)
    if len(numbers) != count:
        raise refusal(value, wanted)
    return tuple(map(float, numbers))


def is_path(value: object) -> bool:
    return isinstance(value, str | os.PathLike)


def as_path(value: Any, wanted: str) -> Path:
    if not is_path(value) or "\0" in os.fspath(value):
        raise refusal(value, wanted)
    return Path(os.path.expanduser(value))  # noqa: PTH111 - Path's own raises for a name such as "~draft.wav"


def as_paths(value: Any, wanted: str) -> list[Path]:
    """From one path or several."""
    return [as_path(each, wanted) for each in ([value] if is_path(value) else as_items(value, wanted))]
