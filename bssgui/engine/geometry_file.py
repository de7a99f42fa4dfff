"""Microphone positions from a file: JSON, or a table with a row per microphone."""

import csv
import json
import re
import unicodedata
from itertools import dropwhile
from operator import not_
from pathlib import Path
from typing import Any

from bssgui.engine.geometry import Geometry
from bssgui.errors import InputError, cause_of

UNITS_M = {"m": 1.0, "cm": 0.01, "mm": 0.001, "in": 0.0254}

_MOST_CHARACTERS, _LONGEST_LINE = 1 << 20, 10_000
_UNIT_WORDS = {
    "m": "m|met(?:re|er)s?",
    "cm": "cm|centimet(?:re|er)s?",
    "mm": "mm|millimet(?:re|er)s?",
    "in": r"inch(?:es)?|in(?! \w)",
}
_NUMBER = re.compile(r"([-+]?(?:\d+(?:[.,]\d*)?|[.,]\d+)(?:e[-+]?\d+)?) ?(m|cm|mm|in)?")
_SPACED_NUMBERS = re.compile(r"((?=\S*[a-z])\S+ +)*([-+]?\d+(,\d+)? +)+[-+]?\d+(,\d+)?")  # after any words
_SPACES = re.compile(r" +(?![\[(]|(?:[cm]?m|in|inch(?:es)?|\w*met(?:re|er)s?)\b)")  # a unit stays with what it follows
_NUMBERING = re.compile(r"#|no\.?|nr\.?|id|index|number|(?:mic|microphone|channel|ch)(?:[ _]?(?:no\.?|number|id))?")

Row = tuple[int, list[str]]
"""A line's number and its cells."""


class UnitNeededError(InputError):
    """The file holds positions, but does not say in which unit."""


def read_geometry(path: Path, n_channels: int, unit: str | None = None) -> Geometry:
    """The positions in a file, for a recording of `n_channels`. `unit` counts only where the file names none."""
    try:
        with path.open(encoding="utf-8-sig", errors="replace") as file:
            text = file.read(_MOST_CHARACTERS + 1)
        if len(text) > _MOST_CHARACTERS:
            raise InputError("it is too large to be a list of microphone positions.")
        if "\0" in text:
            raise InputError("it is not UTF-8 text; save it as CSV UTF-8 or as JSON.")
        if path.suffix.lower() == ".json" or text.lstrip().startswith("{"):
            geometry = _from_json(text, n_channels, unit)
        else:
            geometry = _from_table(unicodedata.normalize("NFKC", text).lower().replace("−", "-"), n_channels, unit)
        if len(geometry.mics_m) != n_channels:
            raise InputError(f"it has {len(geometry.mics_m)} positions, and the recording has {n_channels} channels.")
    except OSError as error:
        raise InputError(f"Cannot read {path}: {cause_of(error)}.") from None
    except InputError as error:
        raise type(error)(f"Cannot use {path.name}: {str(error)[0].lower()}{str(error)[1:]}") from None
    return geometry


def _from_json(text: str, n_channels: int, unit: str | None) -> Geometry:
    try:
        document = json.loads(text)
    except (ValueError, RecursionError) as error:
        raise InputError(f"it is not valid JSON ({error}).") from None
    if isinstance(document, list):
        document = {f"mics_{_needed(unit)}": document}
    values = {key.strip().lower(): value for key, value in document.items()} if isinstance(document, dict) else {}
    named = [name for name in UNITS_M if f"mics_{name}" in values]
    if len(named) != 1:
        raise InputError('it needs one list of positions, called "mics_m", "mics_cm" or "mics_mm".')
    try:
        rows = [row and [float(value) * UNITS_M[named[0]] for value in row] for row in values[f"mics_{named[0]}"]]
    except TypeError, ValueError, OverflowError:
        raise InputError("each position must be a list of two or three numbers.") from None
    return Geometry.of(_row_per_mic(rows, n_channels), values.get("azimuths_deg") or ())


def _from_table(text: str, n_channels: int, unit: str | None) -> Geometry:
    lines = text.splitlines()
    if any(len(line) > _LONGEST_LINE for line in lines):
        raise InputError("it has a line that is too long to be a row of positions.")
    rows = [(number, cells) for number, line in enumerate(lines, 1) if (cells := _cells(line))]
    uncommented = [(n, cells) for n, cells in rows if not (_numbers(cells) and re.match(r"[#%](?!\d)", lines[n - 1]))]
    heading, body = _heading_and_body(uncommented, n_channels)
    words = " ".join(" ".join(cells) for _, cells in rows if not _numbers(cells))

    def metres(line: int, cell: str, column: str) -> float:
        match = _NUMBER.fullmatch(cell)
        if not match:
            raise InputError(f"line {line} has {repr(cell) if cell else 'an empty cell'} where a number should be.")
        name = match[2] or _unit(column) or _unit(" ".join(heading)) or _unit(words) or _needed(unit)
        if name == "mm" and re.fullmatch(r"[-+]?[1-9]\d{0,2},\d{3}", match[1]):
            raise InputError(f"{cell!r} on line {line} could be a decimal or thousands; write it with no comma.")
        return float(match[1].replace(",", ".")) * UNITS_M[name]

    for line, cells in body:
        if len(cells) > len(heading):
            raise InputError(f"line {line} has more cells than the heading; with decimal commas, separate by ';'.")
        cells += [""] * len(heading)
    columns = _columns(heading, body)
    return Geometry.of(
        [[metres(line, cells[place], heading[place]) for place in columns] for line, cells in _in_order(body, heading)]
    )


def _heading_and_body(rows: list[Row], n_channels: int) -> tuple[list[str], list[Row]]:
    """A heading stands above the numbers or beside them. Only a table that has none is taken to hold x, y and z."""
    heading = next((cells for _, cells in rows if {"x", "y"} <= set(map(_axis, cells))), [])
    below = dropwhile(lambda row: heading and row[1] != heading, rows)
    if not (body := [row for row in below if len(_numbers(row[1])) >= (1 if heading else 2)]):
        raise InputError("it has no row of x, y and z.")
    if heading:
        return heading, body
    (first_line, first), n_numbers = body[0], len(_numbers(body[0][1]))
    if any(len(cells) != len(first) for _, cells in body):
        raise InputError("its rows differ in length; give every microphone the same two or three numbers.")
    columns = [(first_line, list(cells)) for cells in zip(*(cells for _, cells in body), strict=True)]
    names, columns = columns[:-n_numbers], columns[-n_numbers:]
    if len(body) != n_channels == n_numbers or (names and _axis(first[0])):
        return names[-1][1] if names else list("xyz"[: len(body)]), columns
    for line, cells in rows:
        if line < first_line and n_numbers <= len(cells) <= len(first) and not _numbers(cells):
            return cells, body
    if n_numbers > 3 or (n_numbers == 3 and columns[0][1][:2] in (["0", "1"], ["1", "2"])):
        raise InputError("its first column could be x or the microphones' numbers; add a heading such as mic, x, y.")
    return [""] * len(names) + list("xyz"[:n_numbers]), body


def _columns(heading: list[str], body: list[Row]) -> list[int]:
    """Those of x, y and any z. Without z, no other column may hold numbers, as they might be heights."""
    axes = [_axis(cell) for cell in heading]
    if any(axes.count(axis) > 1 for axis in "xyz"):
        raise InputError("it has more than one column for x, y or z.")
    others = [place for place, cell in enumerate(heading) if not (axes[place] or _NUMBERING.fullmatch(cell or "#"))]
    if not {"x", "y"} <= set(axes) or ("z" not in axes and _numbers([body[0][1][place] for place in others])):
        raise InputError(
            f"it is headed {', '.join(filter(None, heading))!r}; give x and y as seen from above and z as the height, "
            "under a heading that says so."
        )
    return [axes.index(axis) for axis in "xyz" if axis in axes]


def _cells(line: str) -> list[str]:
    """Commas separate cells unless they stand inside numbers that something else separates."""
    line = re.sub(r"^[#%]\s*(?=[a-z])", "", line.strip(" "))
    delimiter = next((sign for sign in ";\t|" if sign in line), None)
    if not delimiter and "," in line and not _SPACED_NUMBERS.fullmatch(line):
        delimiter = ","
    cells = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True)) if delimiter else None
    cells = [cell.strip(" '") for cell in cells or _SPACES.split(line)]
    return list(dropwhile(not_, reversed(cells)))[::-1]


def _numbers(cells: list[str]) -> list[str]:
    return [cell for cell in cells if _NUMBER.fullmatch(cell)]


def _axis(cell: str) -> str | None:
    axes = set(re.findall(r"(?<![a-z])[xyz](?![a-z])", cell.replace("height", "z")))
    return axes.pop() if len(axes) == 1 else None


def _unit(words: str) -> str | None:
    """The unit that is named as one: "x (cm)", "x_cm", "x cm", "in cm" or "unit: cm", but not "spacing 4 cm"."""
    lead = r"(?:\bin |\bunits?\W+|[\[(_/]|\b[xyz] )"
    found = [name for name, spelling in _UNIT_WORDS.items() if re.search(rf"{lead}(?:{spelling})\b", words)]
    return found[0] if len(found) == 1 else None


def _needed(unit: str | None) -> str:
    if unit is None:
        raise UnitNeededError('it does not name its unit; head the columns "x (m), y (m), z (m)", or cm, or mm.')
    return unit


def _in_order(rows: list[Row], heading: list[str]) -> list[Row]:
    """Sort by the column that numbers the microphones, if there is one."""
    place = next((place for place, cell in enumerate(heading) if _NUMBERING.fullmatch(cell)), None)
    matches = [] if place is None else [re.fullmatch(r"\D*(\d{1,4})(?:\.0+)?", cells[place]) for _, cells in rows]
    numbers = [int(match[1]) for match in matches if match]
    if len(numbers) < len(rows):
        return rows
    if len(set(numbers)) < len(numbers):
        raise InputError(f"microphone {max(numbers, key=numbers.count)} is listed twice.")
    return [row for _, row in sorted(zip(numbers, rows, strict=True))]


def _row_per_mic(rows: list[Any], n_channels: int) -> list[Any]:
    """Turn a table that has a row per axis, as pyroomacoustics and MATLAB keep them."""
    if len(rows) in (2, 3) and len(rows) != n_channels and all(row and len(row) == n_channels for row in rows):
        return list(zip(*rows, strict=True))
    return rows
