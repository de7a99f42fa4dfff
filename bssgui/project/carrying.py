"""Carries the repairs and the strength of one run over to the same talkers in another."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from bssgui.dsp.arrays import TINY, Real
from bssgui.engine.regions import Rectangle
from bssgui.engine.result import Result
from bssgui.engine.touches import RESIDUAL, Edit, Swap, Touches
from bssgui.engine.turns import edited_levels
from bssgui.project.matching import same_talkers

_MUCH_NEARER = 0.5  # a ratio of distances; it is about 1 where an edit is lost among the runs' other differences


@dataclass(frozen=True)
class Carried:
    touches: Touches
    """The new run's own, with all that could be carried over."""
    unmatched: tuple[Edit, ...]
    """The edits of a voice that the new run does not have."""
    needless: tuple[Edit, ...]
    """Those that mend a mistake which the new run did not make."""
    outside: tuple[Edit, ...]
    """Those beyond the stretch that the new run separated."""


def missing_edits(earlier: Result, result: Result) -> list[Edit]:
    """The edits of `earlier` that `result` lacks. They are known by their regions, as the tracks' numbers differ."""
    there, missing = Counter(edit.region for edit in result.touches.edits), []
    for edit in earlier.touches.edits:
        there[edit.region] -= 1
        if there[edit.region] < 0:
            missing.append(edit)
    return missing


def missing_strength(earlier: Result, result: Result) -> float:
    """That of `earlier`, unless `result` has been given one of its own."""
    return 0.0 if result.touches.strength else earlier.touches.strength


def carry_over(earlier: Result, result: Result, progress: Callable[[float], object] = lambda share: None) -> Carried:
    """It may have to separate the sound under some of the edits again. `progress` may raise to cancel."""
    touches = replace(result.touches, strength=result.touches.strength or earlier.touches.strength)
    missing, rate = missing_edits(earlier, result), result.sample_rate
    unmatched, needless, outside = list[Edit](), list[Edit](), list[Edit]()
    # An edit can change who is in which track, so both runs are followed from one such edit to the next.
    old, new = earlier.touched(Touches()), result.touched(Touches(edits=tuple(filter(_regroups, touches.edits))))
    partners = same_talkers(old, new)
    for place, edit in enumerate(earlier.touches.edits):
        progress(place / len(earlier.touches.edits))
        mended = old.touched(old.touches.edited(edit)) if _regroups(edit) else old
        start_s, stop_s = edit.region.span_s
        if edit not in missing:
            pass
        elif stop_s * rate < result.start or result.stop < start_s * rate:
            outside.append(edit)
        elif _regroups(edit) and _is_mended(new, old, mended, partners):
            needless.append(edit)
        elif (moved := _renumbered(edit, partners)) is None:
            unmatched.append(edit)
        else:
            touches = touches.edited(moved)
            new = new.touched(new.touches.edited(moved)) if _regroups(edit) else new
        if _regroups(edit):
            # A track that has been emptied resembles none, and keeps the partner that it had.
            old, found = mended, same_talkers(mended, new)
            partners = {source: other for source, other in partners.items() if other not in found.values()} | found
    return Carried(touches, tuple(unmatched), tuple(needless), tuple(outside))


def _regroups(edit: Edit) -> bool:
    """Whether it exchanges or hands over voices, which would do harm in a run that has them right."""
    between_voices = edit.source not in (None, RESIDUAL) and edit.target != RESIDUAL
    return between_voices and (isinstance(edit, Swap) or edit.region == Rectangle(*edit.region.span_s))


def _renumbered(edit: Edit, partners: dict[int, int]) -> Edit | None:
    tracks = partners | {RESIDUAL: RESIDUAL}
    if edit.target not in tracks or (edit.source is not None and edit.source not in tracks):
        return None
    if edit.source is None:
        return replace(edit, target=tracks[edit.target])
    return replace(edit, source=tracks[edit.source], target=tracks[edit.target])


def _is_mended(new: Result, before: Result, after: Result, partners_before: dict[int, int]) -> bool:
    """Whether, where an edit changed the earlier run, the new one is much more like what came of it."""
    levels, was, became = (np.sqrt(edited_levels(run, wait=not run.is_long)) for run in (new, before, after))
    changed = (was != became).any(axis=0) & levels.any(axis=0)
    tracks = np.flatnonzero((was != became).any(axis=1)).tolist()

    def distance(amplitudes: Real, partners: dict[int, int]) -> float:
        theirs = np.zeros_like(amplitudes)
        for source, partner in partners.items():
            # The two runs may take a voice at different microphones.
            shared = levels[partner] > 0
            theirs[source] = levels[partner] * amplitudes[source, shared].sum() / (levels[partner].sum() + TINY)
        return float(np.linalg.norm((amplitudes - theirs)[tracks][:, changed]))

    return distance(became, same_talkers(after, new)) < _MUCH_NEARER * distance(was, partners_before)
