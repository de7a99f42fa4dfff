"""What the user does to a finished separation: names, strength and edits.

All of it moves sound from one track to another, so it works with every method and the tracks keep their sum.
"""

from dataclasses import dataclass, replace
from functools import lru_cache
from numbers import Real as Number
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from bssgui.arguments import as_items, is_whole, refusal, require_kind
from bssgui.dsp.arrays import TINY, Complex, Flags, Real
from bssgui.dsp.parallel import slices
from bssgui.dsp.stft import Framing
from bssgui.engine.regions import EVERYWHERE, Region
from bssgui.errors import InputError

RESIDUAL = -1
"""The residual's number in an edit: it is the last track."""

_FRAME_S = 0.064
_PIECE_HOPS = 256  # worked on at a time; a piece that no edit reaches costs nothing


@dataclass(frozen=True)
class Move:
    """Give what `source` has in a region to `target`. With no source, every other track gives."""

    region: Region
    source: int | None
    target: int

    def __post_init__(self) -> None:
        _check_edit(self.region, self.target, self.target if self.source is None else self.source)

    def act(self, tracks: NDArray[Any], where: Flags | bool) -> None:
        """Change (track, ...) in place at the points `where`."""
        for giver in range(len(tracks)) if self.source is None else [self.source]:
            if (giver - self.target) % len(tracks):
                np.add(tracks[self.target], tracks[giver], out=tracks[self.target], where=where)
                np.copyto(tracks[giver], 0, where=where)


@dataclass(frozen=True)
class Swap:
    """Exchange what `source` and `target` have in a region."""

    region: Region
    source: int
    target: int

    def __post_init__(self) -> None:
        _check_edit(self.region, self.source, self.target)

    def act(self, tracks: NDArray[Any], where: Flags | bool) -> None:
        held = tracks[self.source].copy()
        np.copyto(tracks[self.source], tracks[self.target], where=where)
        np.copyto(tracks[self.target], held, where=where)


Edit = Move | Swap


def _check_edit(region: Region, *tracks: int) -> None:
    require_kind(region, Region, "An edit begins with a Rectangle, a Lasso or a Brush")
    for track in tracks:
        if not is_whole(track) or track < RESIDUAL:
            raise refusal(track, f"An edit's tracks are sources counted from 0, or {RESIDUAL} for the residual")


def merge(source: int, target: int) -> Move:
    """The edit that gives the whole of `source` to `target`."""
    return Move(EVERYWHERE, source, target)


@dataclass(frozen=True)
class Touches:
    """The default changes nothing. Sources count from 0."""

    names: tuple[str, ...] = ()
    """By source; a source with an empty name, or past the end, goes by its number."""
    strength: float = 0.0
    """From −1 (fewest artefacts, most crosstalk) through 0 (the method's own output) to 1 (least crosstalk)."""
    edits: tuple[Edit, ...] = ()
    """In the order in which they were made."""

    def __post_init__(self) -> None:
        if not (isinstance(self.strength, Number) and -1 <= self.strength <= 1):
            raise refusal(self.strength, "The strength must be from -1 to 1")
        object.__setattr__(self, "names", as_items(self.names, 'The names must be a list, such as ["Ann"]', str))
        object.__setattr__(self, "edits", as_items(self.edits, "The edits must be a list of Move and Swap", Edit))

    def given_name(self, source: int) -> str:
        """What the user has called the source, or nothing."""
        return self.names[source] if 0 <= source < len(self.names) else ""

    def name(self, source: int) -> str:
        """What to call a source, or `RESIDUAL`, on screen."""
        return "Residual" if source == RESIDUAL else self.given_name(source).strip() or f"Source {source + 1}"

    def named(self, source: int, name: str) -> Self:
        names = [self.given_name(other) for other in range(max(len(self.names), source + 1))]
        names[source] = " ".join(name.split())
        return replace(self, names=tuple(names))

    def edited(self, edit: Edit) -> Self:
        return replace(self, edits=(*self.edits, edit))

    @property
    def changes_sound(self) -> bool:
        return bool(self.strength or self.edits)

    @property
    def fewest_sources(self) -> int:
        """How many sources the names and edits speak of."""
        return max(1, len(self.names), *(max(edit.source or 0, edit.target) + 1 for edit in self.edits))

    def check(self, n_sources: int) -> None:
        if self.fewest_sources > n_sources:
            raise InputError(
                f"The names or edits are for {self.fewest_sources} sources, but the separation has {n_sources}; "
                "give the number of sources."
            )

    def remaining(self, n_sources: int) -> list[int]:
        """The sources that have not been merged into another."""
        holds = np.ones(n_sources + 1)
        for edit in self.edits:
            outside = holds * (edit.region != EVERYWHERE)
            edit.act(holds[:, None], True)
            holds = np.sign(holds + outside)
        return np.flatnonzero(holds[:-1]).tolist()

    def edits_within(self, start_s: float, stop_s: float) -> list[Edit]:
        return [edit for edit in self.edits if edit.region.span_s[0] <= stop_s and start_s <= edit.region.span_s[1]]

    def redrawn(self, posterior: NDArray[Any], n_sources: int, times_s: Real, hertz: Real) -> NDArray[Any]:
        """A posterior (bin, class, frame) on any ascending grid, as the edits leave it.

        Where an edit is in sight the result is a float32 copy, whose last class is the residual.
        """
        edits = self.edits_within(times_s[0], times_s[-1]) if len(times_s) else []
        if not edits:
            return posterior
        shares = np.zeros((n_sources + 1, len(hertz), len(times_s)), np.float32)
        shares[: posterior.shape[1]] = posterior.swapaxes(0, 1)
        for edit in edits:
            frames = _frames_of(edit.region, times_s)
            edit.act(shares[:, :, frames], edit.region.covers(times_s[frames], hertz))
        return shares.swapaxes(0, 1)

    def margin(self, sample_rate: int) -> int:
        """How many samples on each side a sample of the result depends on: a frame, and a hop for smoothing."""
        framing = _framing(sample_rate)
        return framing.size + framing.hop if self.changes_sound else 0

    def apply(self, tracks: Real, start: int, sample_rate: int) -> Real:
        """One microphone's (source + 1, sample), which begin at sample `start`, with the strength and the edits.

        Frames lie on a grid fixed to the recording, so samples `margin` or more from both ends do not depend on the
        range that is passed.
        """
        if not self.changes_sound:
            return tracks
        framing, margin = _framing(sample_rate), self.margin(sample_rate)
        lead = start % framing.hop
        padded = np.pad(_softened(tracks, self.strength), ((0, 0), (lead + margin, margin + framing.hop)))
        first_frame = (start - lead - margin) // framing.hop
        touched = np.empty((len(tracks), lead + tracks.shape[1]), np.float32)
        for part in slices(touched.shape[1], _PIECE_HOPS * framing.hop):
            piece = padded[:, part.start : part.stop + 2 * margin + framing.hop]
            piece = self._touched(piece, first_frame + part.start // framing.hop, framing)
            touched[:, part] = piece[:, margin : margin + part.stop - part.start]
        return touched[:, lead:]

    def _touched(self, samples: Real, first_frame: int, framing: Framing) -> Real:
        """Only the change goes through the transform, so that what no edit reaches keeps its samples exactly."""
        times_s = (first_frame + np.arange(framing.n_frames(samples.shape[1]))) * framing.hop_s
        edits = self.edits_within(times_s[0], times_s[-1])
        samples = samples.copy()
        if self.strength <= 0 and all(edit.region == EVERYWHERE for edit in edits):
            for edit in edits:
                edit.act(samples, True)
            return samples
        before = framing.analyse(samples).swapaxes(0, 1)
        after = _sharpened(before, self.strength)
        for edit in edits:
            if edit.region == EVERYWHERE:
                for values in (samples, before, after):
                    edit.act(values, True)
            else:
                frames = _frames_of(edit.region, times_s)
                edit.act(after[:, :, frames], edit.region.covers(times_s[frames], framing.hertz))
        after -= before
        changed = np.flatnonzero(after.any(axis=(1, 2)))
        if len(changed):
            samples[changed] += framing.synthesise(after[changed].swapaxes(0, 1), samples.shape[1])
        return samples


@lru_cache(maxsize=8)
def _framing(sample_rate: int) -> Framing:
    return Framing.lasting(_FRAME_S, sample_rate)


def _frames_of(region: Region, times_s: Real) -> slice:
    start_s, stop_s = region.span_s
    return slice(np.searchsorted(times_s, start_s), np.searchsorted(times_s, stop_s, "right"))


def _softened(tracks: Real, strength: float) -> Real:
    """Below 0, give each source back some of what was taken from it: up to an eighth, which is −18 dB."""
    if strength >= 0:
        return tracks
    returned = np.float32(strength**2 / 8) * (tracks.sum(axis=0) - tracks[:-1])
    return tracks + np.vstack([returned, -returned.sum(axis=0)])


def _sharpened(spectra: Complex, strength: float) -> Complex:
    """A copy of (track, bin, frame). Above 0, a source gives the residual its points where the others are louder."""
    result = spectra.copy(order="K")
    if strength > 0:
        power = np.abs(spectra)
        # Scaled by a power of two, which is exact: the recording may be at any level, and its square must not vanish.
        np.square(np.ldexp(power, -np.frexp(power.max())[1], out=power), out=power)
        power[:, :, 1:-1] += (power[:, :, :-2] + power[:, :, 2:]) / 2
        share = power[:-1] / (power.sum(axis=0) + np.finfo(np.float32).tiny)
        # Half is taken where the others are this much louder: 13 dB at a strength of 1/2, and 5 dB at 1. Any
        # further, and what is lost from a well separated voice outweighs the crosstalk that goes.
        crosstalk = np.square(np.float32(0.3 * strength**2.5) * (1 - share))
        crosstalk /= np.square(share, out=share) + crosstalk + np.float32(TINY)
        taken = spectra[:-1] * crosstalk
        result[:-1] -= taken
        result[-1] += taken.sum(axis=0)
    return result
