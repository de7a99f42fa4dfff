"""A table of scores, and the forms in which it is written."""

import csv
import io
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import Any, NamedTuple


class Measure(NamedTuple):
    title: str
    help: str


MEASURES = {
    "sdr": Measure("SDR", "BSS Eval: the talker against all that is wrong, in dB."),
    "isr": Measure("ISR", "BSS Eval: the talker against changes to their level and tone, in dB."),
    "sir": Measure("SIR", "BSS Eval: the talker against what is left of the others, in dB."),
    "sar": Measure("SAR", "BSS Eval: the talkers against artefacts and noise, in dB."),
    "si_sdr": Measure("SI-SDR", "The talker against the error, forgiving the level alone, in dB."),
    "snr": Measure("SNR", "The talker against the error, forgiving nothing, in dB. El Chami et al.'s SDR."),
    "ser": Measure("SER", "Schwartz et al.: the talker against the error in the sonogram, in dB."),
    "filter_sdr": Measure("Filter SDR", "Schwartz et al.: the filtered talker against what the filter changed, in dB."),
    "filter_sir": Measure("Filter SIR", "Schwartz et al.: the filtered talker against the filtered others, in dB."),
    "rsnr": Measure("RSNR", "Schwartz et al.: the filtered talker against the filtered noise, in dB."),
    "wdo": Measure("WDO", "How little the talker overlaps with the others in the sonogram, from 0 to 1."),
}


@dataclass(frozen=True)
class Row:
    """One reference, and the estimate that was paired with it."""

    reference: str
    estimate: str | None
    estimate_index: int | None
    figures: Mapping[str, float]
    """By key of `MEASURES`. A measure that is not defined here is left out."""


@dataclass(frozen=True)
class Scores:
    rows: tuple[Row, ...]
    """In the order of the references."""
    notes: tuple[str, ...] = ()
    """Sentences on all that was done to the sound or left out. Show them with the figures."""

    @property
    def measures(self) -> list[str]:
        return [key for key in MEASURES if any(key in row.figures for row in self.rows)]

    @property
    def means(self) -> dict[str, float]:
        return {key: fmean(row.figures[key] for row in self.rows if key in row.figures) for key in self.measures}

    def to_json(self) -> dict[str, Any]:
        sources = [
            {"reference": row.reference, "estimate": row.estimate}
            | {key: row.figures.get(key) for key in self.measures}
            for row in self.rows
        ]
        return {"sources": sources, "mean": self.means, "notes": list(self.notes)}

    def table(self) -> str:
        """The figures in columns of text."""
        lines = [["Reference", "Estimate", *(MEASURES[key].title for key in self.measures)]]
        for row in self._with_mean():
            figures = (f"{row.figures[key]:.2f}" if key in row.figures else "-" for key in self.measures)
            lines.append([row.reference, row.estimate or "", *figures])
        return in_columns(lines, n_left=2)

    def __str__(self) -> str:
        return "\n".join([self.table(), *self.notes])

    def _with_mean(self) -> list[Row]:
        return [*self.rows, Row("Mean", None, None, self.means)]


def in_columns(lines: Sequence[Sequence[str]], n_left: int) -> str:
    """The first `n_left` columns are words, and the rest figures."""
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    sides = "<" * n_left + ">" * (len(widths) - n_left)
    return "\n".join(
        "  ".join(f"{_printable(cell):{side}{width}}" for cell, side, width in zip(line, sides, widths, strict=True))
        for line in lines
    )


def as_csv(tables: Iterable[tuple[str, Scores]], scenes: Sequence[str] = ()) -> str:
    """Several titled tables as one, with a column for their `scenes` if given. Notes stand in a row of means."""
    tables = list(tables)
    measures = [key for key in MEASURES if any(key in scores.measures for _, scores in tables)]
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow([*["scene"] * bool(scenes), "run", "reference", "estimate", *measures, "notes"])
    for place, (title, scores) in enumerate(tables):
        rows, titles = scores._with_mean(), (*scenes[place : place + 1], title)
        for row in rows:
            figures = (f"{row.figures[key]:.4f}" if key in row.figures else "" for key in measures)
            notes = " ".join(scores.notes) if row is rows[-1] else ""
            writer.writerow([*map(_inert, (*titles, row.reference, row.estimate or "")), *figures, _inert(notes)])
    return text.getvalue()


def _printable(name: str) -> str:
    return "".join(letter if letter.isprintable() else " " for letter in name)


def _inert(text: str) -> str:
    """A cell that a spreadsheet will not take for a formula."""
    text = _printable(text)
    return "'" + text if text.lstrip().startswith(("=", "+", "-", "@")) else text
