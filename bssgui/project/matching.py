"""Which source of one separation is which of another: methods number the talkers as they find them."""

from collections.abc import Sequence

import numpy as np

from bssgui.dsp.arrays import Real
from bssgui.engine.result import Result
from bssgui.engine.turns import moved_levels

_SAME_TALKER = 0.6  # a correlation of amplitudes; those of different talkers lie near 0


def partners(levels: Real, others: Real, least: float = -1.0) -> dict[int, int]:
    """By when they speak: the row of `others` for each row of `levels` (source, column), likest pairs first."""
    shared = levels.any(axis=0) & others.any(axis=0)
    if not shared.any():
        return {}
    levels, others = levels[:, shared], others[:, shared]
    likeness = _shapes(levels) @ _shapes(others).T
    found: dict[int, int] = {}
    for row, other in sorted(np.ndindex(likeness.shape), key=lambda pair: -likeness[pair]):
        free = row not in found and other not in found.values()
        if free and likeness[row, other] >= least and levels[row].any() and others[other].any():
            found[row] = other
    return found


def inherited_names(result: Result, earlier: Sequence[Result], settled: Sequence[str] = ()) -> tuple[str, ...]:
    """The names given in earlier runs, such as trials on passages, for the sources that are the same talkers.

    `settled` has the first say, by source, and then the first of `earlier`. The others fill in, as a short trial may
    lack a talker.
    """
    names = [*settled, *[""] * result.n_sources][: result.n_sources]
    for other in earlier:
        for source, partner in same_talkers(result, other).items():
            name = other.touches.given_name(partner)
            if not names[source] and name.casefold() not in map(str.casefold, names):
                names[source] = name
    return tuple(names) if any(names) else ()


def names_left_behind(earlier: Result, result: Result) -> list[str]:
    """Those of the voices in `earlier` that `result` has neither under the same name nor under a newer one."""
    names = {source: earlier.touches.given_name(source) for source in earlier.touches.remaining(earlier.n_sources)}
    lost = {source: name for source, name in names.items() if name and name not in result.touches.names}
    matched = same_talkers(earlier, result) if lost else {}
    return [name for source, name in lost.items() if source not in matched]


def same_talkers(result: Result, other: Result) -> dict[int, int]:
    """The source of `other` for each of `result` that surely has one."""
    levels, others = (moved_levels(run, wait=not run.is_long) for run in (result, other))
    return partners(levels, others, _SAME_TALKER) or _at_the_same_mics(result, other)


def same_talker(source: int, result: Result, other: Result) -> int | None:
    """The source of `other` that has the name of that one of `result`, or else is surely the same talker."""
    if (name := result.touches.given_name(source)) and name in other.touches.names:
        return other.touches.names.index(name)
    return same_talkers(result, other).get(source)


def _at_the_same_mics(result: Result, other: Result) -> dict[int, int]:
    """For runs on different passages, where each talker has a microphone of their own."""
    runs = result, other
    if other.touches.edits or any(len(set(run.own_mics)) < max(2, run.n_sources) for run in runs):
        return {}
    return {source: other.own_mics.index(mic) for source, mic in enumerate(result.own_mics) if mic in other.own_mics}


def _shapes(levels: Real) -> Real:
    """Each source's amplitude over time, scaled so that products of two are correlations."""
    amplitude = np.sqrt(levels, dtype=float)
    amplitude -= amplitude.mean(axis=1, keepdims=True)
    return amplitude / (np.linalg.norm(amplitude, axis=1, keepdims=True) + np.finfo(float).tiny)
