"""Offsets that the user types: when each file starts on the common time axis, whatever its sound suggests."""

import os
import re
from collections.abc import Iterable, Mapping, Sequence
from numbers import Real
from pathlib import Path
from typing import Any

import numpy as np

from bssgui.arguments import as_items, is_path, is_whole, refusal
from bssgui.audio.multitrack import side_by_side
from bssgui.audio.recording import Recording
from bssgui.errors import InputError
from bssgui.wording import counted

Offsets = Mapping[Any, float | None] | Iterable[float | None]
"""Seconds, positive for a file that starts late: by a file's number or name, or one for each. None is as measured."""

_LARGEST_S = 12 * 3600
_TIME = re.compile(r"([+-]?) ?(?:(?:(\d+):)?(\d+):)?(\d+\.?\d*|\.\d+) ?(m?s)?")
_WANTED = "offsets_s must give seconds by a file's number or name, such as {1: 2.5}, or a number or None for each file"


def read_offset(text: str) -> float:
    """Seconds, from such as "2.5", "-0,04 s", "250 ms" or "1:02.5"."""
    parts = _TIME.fullmatch(" ".join(text.lower().replace("−", "-").replace(",", ".").split()))
    if not parts or (parts[3] and (parts[5] == "ms" or float(parts[4]) >= 60)):
        raise refusal(text, "An offset is a time such as 2.5, -0.04, 250 ms or 1:02.5")
    sign, hours, minutes, seconds, unit = parts.groups("0")
    time_s = 3600 * float(hours) + 60 * float(minutes) + float(seconds) / (1000 if unit == "ms" else 1)
    return -time_s if sign == "-" else time_s


def time_text(time_s: float) -> str:
    """Exact, and without an exponent, so that it reads back as it was."""
    return np.format_float_positional(time_s, trim="-")


def by_number(offsets_s: Offsets, files: Sequence[Recording]) -> tuple[float | None, ...]:
    """An offset, or None, for each file."""
    if isinstance(offsets_s, Mapping):
        numbered = {_number(key, files): value for key, value in offsets_s.items()}
        if len(numbered) < len(offsets_s):
            raise InputError("Two of the offsets are for the same file; give it one.")
        values = tuple(numbered.get(number) for number in range(len(files)))
    elif len(values := as_items(offsets_s, _WANTED)) != len(files):
        raise InputError(f"The recording has {counted(len(files), 'file')}, not {len(values)}; give each an offset.")
    for file, value in zip(files, values, strict=True):
        is_number = isinstance(value, Real) and not isinstance(value, bool)
        if value is not None and not (is_number and abs(value) < _LARGEST_S):
            raise refusal(value, f"The offset of {file_title(file)} must be a number of seconds, under 12 hours")
    if len(files) == 1 and values[0]:
        raise InputError(
            "An offset moves one file against others, so a single file takes only 0, "
            "which leaves its channels as they are."
        )
    return tuple(None if value is None else float(value) + 0.0 for value in values)


def require_overlap(recording: Recording, typed: Iterable[int]) -> None:
    """Refuse an offset that takes a file clear of all the others, or all far from 0, as one in the wrong unit does."""
    whole = side_by_side(recording)
    spans_s = [(max(0, t.start_s), t.end_s(file)) for file, t in zip(whole.tracks, whole.timings, strict=True)]
    for number in typed:
        (start_s, stop_s), others = spans_s[number], spans_s[:number] + spans_s[number + 1 :]
        if not any(max(start_s, first_s) < min(stop_s, last_s) for first_s, last_s in others):
            raise InputError(
                f"With an offset of {whole.timings[number].start_s:g} s, {file_title(whole.tracks[number])} would "
                "share no time with the other files."
            )
        if (silent_s := min(first_s for first_s, _ in spans_s)) > max(file.duration_s for file in whole.tracks):
            raise InputError(
                f"With an offset of {start_s:g} s for {file_title(whole.tracks[number])}, the recording would begin "
                f"with {silent_s:g} s of silence, which is longer than any of its files."
            )


def file_title(file: Recording) -> str:
    return file.paths[0].name if file.paths else file.name


def _number(key: Any, files: Sequence[Recording]) -> int:
    if is_whole(key):
        if not 0 <= key < len(files):
            raise InputError(f"There is no file {key + 1} (index {key}) to offset: the recording has {len(files)}.")
        return int(key)
    if not is_path(key):
        raise refusal(key, _WANTED)
    name = os.fspath(key)
    found = [n for n, file in enumerate(files) if any(_is_called(path, name) for path in file.paths)]
    if len(found) != 1:
        fault = "More than one" if found else "None"
        raise InputError(f"{fault} of the recording's files is called {name}; give the offset by the file's number.")
    return found[0]


def _is_called(path: Path, name: str) -> bool:
    return name in (path.name, path.stem) or path.absolute() == Path(name).absolute()
