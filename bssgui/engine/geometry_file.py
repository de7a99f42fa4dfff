"""Microphone positions from a file: JSON, or a table with a row per microphone."""

import csv
import json
import re
import unicodedata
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
    rows = [(number, cells) for number, line in enumerate(lines, 1) if any(cells := _cells(line))]
    start = next((place for place, (_, cells) in enumerate(rows) if len(_numbers(cells)) >= 2), None)
    if start is None:
        raise InputError("it has no row of x, y and z.")
    heading = next((cells for _, cells in reversed(rows[:start]) if {"x", "y"} <= set(map(_axis, cells))), None)
    while heading and len(above := rows[start - 1][1]) == len(heading) and above != heading and _numbers(above):
        start -= 1  # a first row with one good number must be refused for the other, and not passed over
    body = [row for row in rows[start:] if row[1] != heading and not re.match(r"[#%](?!\d)", lines[row[0] - 1])]
    while body and not _numbers(body[-1][1]):
        body.pop()
    words = " ".join(" ".join(cells) for _, cells in rows if not _numbers(cells))

    def metres(line: int, cell: str, column: str = "") -> float:
        match = _NUMBER.fullmatch(cell)
        if not match:
            raise InputError(f"line {line} has {repr(cell) if cell else 'an empty cell'} where a number should be.")
        name = match[2] or _unit(column) or _unit(" ".join(heading or ())) or _unit(words) or _needed(unit)
        if name == "mm" and re.fullmatch(r"[-+]?[1-9]\d{0,2},\d{3}", match[1]):
            raise InputError(f"{cell!r} on line {line} could be a decimal or thousands; write it with no comma.")
        return float(match[1].replace(",", ".")) * UNITS_M[name]

    if heading is None:
        table = _without_numbering([(line, _without_labels(cells)) for line, cells in body])
        if len({len(cells) for _, cells in table}) > 1:
            raise InputError("its rows differ in length; give every microphone the same two or three numbers.")
        return Geometry.of(_row_per_mic([[metres(line, cell) for cell in cells] for line, cells in table], n_channels))
    axes = [_axis(cell) for cell in heading]
    if any(axes.count(axis) > 1 for axis in "xyz"):
        raise InputError("it has more than one column for x, y or z.")
    columns = [axes.index(axis) for axis in "xyz" if axis in axes]
    for line, cells in body:
        if any(cells[len(heading) :]):
            raise InputError(f"line {line} has more cells than the heading; with decimal commas, separate by ';'.")
        cells += [""] * len(heading)
    return Geometry.of(
        [[metres(line, cells[place], heading[place]) for place in columns] for line, cells in _in_order(body, heading)]
    )


def _cells(line: str) -> list[str]:
    """Commas separate cells unless they stand inside numbers that something else separates."""
    line = re.sub(r"^[#%]\s*(?=[a-z])", "", line.strip(" "))
    delimiter = next((sign for sign in ";\t|" if sign in line), None)
    if not delimiter and "," in line and not _SPACED_NUMBERS.fullmatch(line):
        delimiter = ","
    cells = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True)) if delimiter else None
    return [cell.strip(" '") for cell in cells or re.split(r" +(?![\[(]|(?:[cm]?m|in)\b)", line)]


def _numbers(cells: list[str]) -> list[str]:
    return [cell for cell in cells if _NUMBER.fullmatch(cell)]


def _axis(cell: str) -> str | None:
    match = re.search(r"(?<![a-z])[xyz](?![a-z])", cell)
    return match[0] if match else None


def _unit(words: str) -> str | None:
    """The unit that is named as one: "x (cm)", "x_cm", "x cm", "in cm" or "unit: cm", but not "spacing 4 cm"."""
    lead = r"(?:\bin |\bunits?\W+|[\[(_/]|\b[xyz] )"
    found = [name for name, spelling in _UNIT_WORDS.items() if re.search(rf"{lead}(?:{spelling})\b", words)]
    return found[0] if len(found) == 1 else None


def _needed(unit: str | None) -> str:
    if unit is None:
        raise UnitNeededError('it does not name its unit; head the columns "x (m), y (m), z (m)", or cm, or mm.')
    return unit


def _without_labels(cells: list[str]) -> list[str]:
    """Drop a name before the numbers, and empty cells after them."""
    first = next((place for place, cell in enumerate(cells) if _NUMBER.fullmatch(cell)), 0)
    last = max(place for place, cell in enumerate(cells) if cell)
    return cells[first : last + 1]


def _without_numbering(rows: list[Row]) -> list[Row]:
    """Drop a first column that counts the microphones."""
    counts = [[str(number + first) for number in range(len(rows))] for first in (0, 1)]
    if not rows or [cells[0] for _, cells in rows] not in counts or len(rows[0][1]) not in (3, 4):
        return rows
    if len(rows[0][1]) == 3:
        raise InputError("its first column could be x or the microphones' numbers; add a heading such as mic, x, y.")
    return [(line, cells[1:]) for line, cells in rows]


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
