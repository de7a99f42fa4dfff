"""Who spoke when, read from the levels of the separated voices."""

from dataclasses import dataclass, replace
from weakref import WeakKeyDictionary

import numpy as np

from bssgui.dsp.arrays import Real, joined_ranges, stretches
from bssgui.dsp.parallel import slices
from bssgui.engine.fitting.fit import Fit
from bssgui.engine.fitting.sketch import LEVEL_STEP_S, column_powers, level_edges
from bssgui.engine.regions import Rectangle
from bssgui.engine.result import Result, require_result
from bssgui.engine.touches import RESIDUAL, Edit, Swap, Touches

_SMOOTHING_S = 0.06
_SURE_DB, _EDGE_DB = -18.0, -30.0  # against a voice's usual level: a turn reaches the first and ends at the second
_OVER_LEAK_DB = 14.0  # over the crosstalk that is usual from another voice...
_CROSSTALK_DB = (-20.0, -6.0)  # ...but within these bounds, against that voice
_OVER_NOISE_DB = 8.0
_LONGEST_PAUSE_S = 0.5
_SHORTEST_TURN_S = 0.15
_LONGEST_BRIDGE_S, _MEND_COLUMNS, _MOST_MEND_LEAK = 1.5, 6, 0.05

_PIECE_COLUMNS = 250
_measured: WeakKeyDictionary[Fit, dict[int, tuple[list[Edit], Real]]] = WeakKeyDictionary()


@dataclass(frozen=True)
class Turn:
    source: int
    start_s: float
    stop_s: float


def turns(result: Result, *, wait: bool = True) -> list[Turn]:
    """The stretches in which each source speaks, by time. They follow the edits, but not the strength or the iteration.

    Without `wait`, the parts of a long recording that are not yet separated have none.
    """
    require_result(result)
    return find_turns(_bridged(edited_levels(result, wait), result), result.recording.duration_s)


def _bridged(power: Real, result: Result) -> Real:
    """While a microphone is briefly mended, whoever speaks leaks into the other tracks, which must start no turn."""
    per_sample = 1 / (result.sample_rate * LEVEL_STEP_S)
    for start, stop in joined_ranges(sorted((fault.start, fault.stop) for fault in result.fit.span.faults)):
        first, last = max(0, int(start * per_sample) - _MEND_COLUMNS), int(stop * per_sample) + _MEND_COLUMNS
        if (part := power[:, first:last]).size and stop - start < _LONGEST_BRIDGE_S * result.sample_rate:
            around = part[:, [0, -1]].max(axis=1, keepdims=True)
            speaks = part.mean(axis=1, keepdims=True) > _MOST_MEND_LEAK * part.sum(axis=0).mean()
            part[:] = np.where(speaks, part, np.minimum(part, around))
    return power


def find_turns(power: Real, duration_s: float) -> list[Turn]:
    """From the power (source, column) of each voice every `LEVEL_STEP_S`."""
    width = round(_SMOOTHING_S / LEVEL_STEP_S)
    smooth = np.array([np.convolve(row.astype(float), np.ones(width))[width // 2 :][: len(row)] for row in power])
    usual = np.array([_usual_level(smooth, source) for source in range(len(smooth))])
    relative = smooth / usual[:, None]
    found = []
    for source, level in enumerate(relative):
        if not level.any():
            continue
        crosstalk = np.max([0 * level, *(_crosstalk(level, other) for other in np.delete(relative, source, 0))], axis=0)
        noise = min(np.quantile(level[level > 0], 0.05) * 10 ** (_OVER_NOISE_DB / 10), 0.1)
        audible = level > np.maximum(crosstalk, max(noise, 10 ** (_EDGE_DB / 10)))
        sure = level > max(2 * noise, 10 ** (_SURE_DB / 10))
        sounds = [(start, stop) for start, stop in stretches(audible).tolist() if sure[start:stop].any()]
        found += [
            Turn(source, round(start * LEVEL_STEP_S, 6), min(round(stop * LEVEL_STEP_S, 6), duration_s))
            for start, stop in joined_ranges(sounds, _LONGEST_PAUSE_S / LEVEL_STEP_S)
            if (stop - start) * LEVEL_STEP_S >= _SHORTEST_TURN_S
        ]
    return sorted(found, key=lambda turn: (turn.start_s, turn.source))


def _usual_level(power: Real, source: int) -> float:
    """The level of a voice's speech, however little it speaks. A track of nothing but leftovers gets the others'."""
    loudest = power.max(axis=0)
    if not loudest.any():
        return 1.0
    everyone = _speech_level(loudest)
    leading = power[source, (power[source] == loudest) & (loudest > everyone * 10 ** (_EDGE_DB / 10))]
    return max(_speech_level(leading), everyone / 100) if len(leading) else everyone


def _crosstalk(level: Real, other: Real) -> Real:
    """The most that may have leaked from `other`. While it speaks, the quietest quarter of `level` is leak alone."""
    speaking = other > 0.1
    leak = np.quantile(level[speaking] / other[speaking], 0.25) if speaking.any() else 0
    return other * np.clip(leak * 10 ** (_OVER_LEAK_DB / 10), *10 ** (np.array(_CROSSTALK_DB) / 10))


def _speech_level(power: Real) -> float:
    """The level at which most of the amplitude is found: neither long silences nor a bang move it far."""
    ordered = np.sort(power)
    amplitude = np.cumsum(np.sqrt(ordered))
    return float(ordered[np.searchsorted(amplitude, amplitude[-1] / 2)])


def moved_levels(result: Result, wait: bool = True) -> Real:
    """`result.levels()` after the edits of whole voices, which move the levels as they move the sound."""
    levels = result.levels(wait=wait)
    times_s = (np.arange(levels.shape[1]) + 0.5) * LEVEL_STEP_S
    whole = Touches(edits=tuple(filter(_moves_whole_voices, result.touches.edits)))
    return np.array(whole.redrawn(levels[None], result.n_sources, times_s, np.zeros(1))[0, : result.n_sources])


def edited_levels(result: Result, wait: bool = True) -> Real:
    """`moved_levels`, with the sound measured again under every other edit."""
    levels, touches, rate = moved_levels(result, wait), result.touches, result.sample_rate
    final = replace(result, touches=Touches(edits=touches.edits), chosen=None)
    edges, measured = level_edges(0, result.recording.n_samples, rate), _measured.setdefault(result.fit, {})
    for piece in slices(levels.shape[1], _PIECE_COLUMNS):
        start, stop = edges[piece.start], edges[piece.stop]
        edits = touches.edits_within(start / rate, stop / rate)
        if not all(map(_moves_whole_voices, edits)):
            known_edits, powers = measured.get(piece.start, ([], levels))
            if known_edits != edits:
                powers = column_powers(final.audio("own", start, stop), edges[piece.start : piece.stop + 1] - start)
                measured[piece.start] = edits, powers
            levels[:, piece] = powers
    return levels


def _moves_whole_voices(edit: Edit) -> bool:
    takes_residual = edit.source in (None, RESIDUAL) or (isinstance(edit, Swap) and edit.target == RESIDUAL)
    return edit.region == Rectangle(*edit.region.span_s) and not takes_residual
