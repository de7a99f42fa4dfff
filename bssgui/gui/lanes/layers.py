"""The numbers behind the lanes' pictures, for one request. Each is computed when a lane first asks for it."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from bssgui.dsp.arrays import TINY, Flags, Index, Real
from bssgui.engine.checking.checkup import Checkup
from bssgui.engine.result import Mic, Result
from bssgui.gui.display import Display
from bssgui.gui.lanes.grid import Bytes, Grid
from bssgui.gui.lanes.lane import Lane
from bssgui.gui.lanes.masks import Masks
from bssgui.gui.lanes.sonograms import DB_PER_CODE, Read, Sonograms, powers
from bssgui.gui.lanes.tiles import Sheet
from bssgui.gui.listening import MIXTURE, mixture_mics
from bssgui.gui.look.theme import Theme
from bssgui.gui.numerals import hertz_label
from bssgui.gui.selection import Points, Span
from bssgui.gui.store import Store
from bssgui.methods.mixture import SPEECH_BAND_HZ

_SAMPLES_FROM_S = 4.0  # a waveform of less than this is drawn from the samples themselves
_MATCHED_S = 30.0
# In codes, by share. A voice has its share of the power, and 30 dB less than the mixture at the least share of 1.
_VOICE_ATTENUATION = np.append(255, -10 / DB_PER_CODE * np.log10((np.arange(255) + 0.25) / 255)).astype(np.uint8)
# The filters pass most of what the noise class holds, so much less than its share is left for the residual.
_RESIDUAL_ATTENUATION = np.append(255, -20 / DB_PER_CODE * np.log10(np.arange(1, 256) / 255)).astype(np.uint8)


@dataclass(frozen=True, eq=False)
class Request:
    checkup: Checkup
    result: Result | None
    lanes: tuple[Lane, ...]
    view_s: Span
    size: tuple[int, int]
    """The width and height of each picture in pixels."""
    display: Display
    theme: Theme
    mic: Mic = "own"
    references: Real | None = None
    points: Points | None = None
    fills: bool = False
    """Whether each waveform is scaled to fill its picture."""


class Archive:
    """What is kept from one picture of a recording to the next. Building it reads the recording."""

    def __init__(self, checkup: Checkup) -> None:
        self.store = Store(64 << 20)
        self.sonograms = Sonograms(checkup.recording, self.store)
        self.masks = Masks()


class Layers:
    """Uses what the archive has, and stand-ins for what would take long. `preparations` fills the gaps."""

    def __init__(self, archive: Archive, request: Request, budget_s: float) -> None:
        self.request, self.sonograms = request, archive.sonograms
        axis = request.display.axis(request.checkup.recording.sample_rate)
        self.grid = Grid.over(request.view_s, request.size, self.sonograms.framing.hop_s, axis)
        self.unfinished = False
        """Whether the budget cut the work short, so that asking again would give more."""
        self.rough = False
        """Whether a stand-in was used that `preparations` would do away with."""
        self.sampled = False
        """The same, for `peak_preparations`."""
        self._coarse_masks = self._estimated_tracks = self._sampled_truth = False
        self._archive, self._budget_s = archive, budget_s
        self._mics = mixture_mics(request.checkup, request.result, request.mic)

    def preparations(self) -> Iterator[Callable[[], object]]:
        if self.request.result is None:
            return
        kinds = {lane.kind for lane in self.request.lanes if lane.track != MIXTURE}
        yield from self._archive.masks.preparations(self._result, self.grid)
        if "unaligned" in kinds:
            yield from self._archive.masks.preparations(self._unaligned_result, self.grid)
        if kinds & {"sonogram", "waveform", "gain"}:
            yield from self.sonograms.preparations(self._result, self.request.mic, self.grid)

    def peak_preparations(self) -> Iterator[Callable[[], object]]:
        """The reading that lets a zoomed-out picture show every short sound."""
        return self.sonograms.peak_preparations(self._mics, self._read_mixture, len(self._mics), self.grid)

    def approximation(self, lane: Lane) -> str:
        """In what way a lane that has been drawn from these layers is not the real thing, if it is not."""
        of_sound = lane.kind in ("sonogram", "waveform", "gain")
        if of_sound and lane.track != MIXTURE:
            return "estimated from the mixture and the masks" * self._estimated_tracks
        if self.sampled if lane.track == MIXTURE else self._sampled_truth and lane.kind in ("ideal", "error"):
            return "short sounds may be missing"
        if self.unfinished or (self._coarse_masks and not of_sound):
            return "less detailed than it will be"
        if not of_sound and lane.kind != "ideal" and self.grid.axis.top_hz > SPEECH_BAND_HZ:
            return f"above {hertz_label(SPEECH_BAND_HZ)} it repeats its top row"
        return ""

    def rehearsals(self) -> Iterator[Callable[[], object]]:
        return self._archive.masks.rehearsals(self._result, self.grid)

    def codes(self, track: int) -> Bytes:
        """(row, column): a track's levels."""
        return self._mixture.codes.max(axis=1) if track == MIXTURE else self._tracks.codes[:, track]

    def extremes(self, track: int) -> tuple[Real, Span]:
        """(2, column): a track's lowest and highest samples, and the time that they span."""
        extremes = self._mixture.extremes.sum(axis=1) if track == MIXTURE else self._tracks.extremes[:, track]
        (start_s, stop_s), rate = self.request.view_s, self.request.checkup.recording.sample_rate
        if stop_s - start_s > _SAMPLES_FROM_S or (track != MIXTURE and self.rough):
            return extremes, self.grid.span_s
        start, stop = int(start_s * rate), int(stop_s * rate) + 2
        if track == MIXTURE:
            samples = self._read_mixture(start, stop).sum(axis=0)
        else:
            samples = self._result.tracks(self.request.mic, start, stop)[track]
        edges = np.linspace(0, len(samples) - 1, self.request.size[0] + 1)
        ends = np.interp(edges, np.arange(len(samples)), samples)
        inside = np.ceil(edges[:-1]).astype(int)
        low, high = (
            np.where(inside < edges[1:], most(most.reduceat(samples, inside), rims), rims)
            for most in (np.minimum, np.maximum)
            for rims in [most(ends[:-1], ends[1:])]
        )
        return np.stack([low, high]), (start / rate, (stop - 1) / rate)

    @cached_property
    def shares(self) -> Bytes:
        """(row, source + 1, column)."""
        return self._shares_of(self._result)

    @cached_property
    def unaligned(self) -> Bytes:
        return self._shares_of(self._unaligned_result)

    @cached_property
    def ideal(self) -> Bytes:
        """(row, source + 1, column): the true sources in the order of the separated ones, then all the rest."""
        references, recording, mic = self.request.references, self.request.checkup.recording, self._mics[0]
        assert references is not None
        if references.shape[1] == 1:  # they stand for the first microphone
            mic = self.request.checkup.channels[0]

        def read(start: int, stop: int) -> Real:
            images = np.zeros((len(references), stop - start), np.float32)
            inside = references[:, mic if references.shape[1] > 1 else 0, max(start, 0) : max(stop, 0)]
            images[:, max(-start, 0) :][:, : inside.shape[1]] = inside
            return np.vstack([images, recording.channel(mic, start, stop) - images.sum(axis=0)])

        name = self._archive.store.token(references), mic
        sheet, self._sampled_truth = self._signal(name, read, len(references) + 1)
        power = powers(sheet.codes)
        power *= 255 / power.sum(axis=1, keepdims=True)
        key = "matching", name, self._archive.store.token(self._result.fit)
        sources, matches = self._archive.store.get(key, lambda: _matching(self._result, read, mic))
        ideal = np.zeros((self.grid.n_rows, self._result.n_sources + 1, self.grid.n_columns), np.uint8)
        ideal[:, sources] = power[:, matches]
        ideal[:, -1] = 255 - ideal.sum(axis=1, dtype=np.uint8)
        return ideal

    @cached_property
    def unknown(self) -> Flags:
        """(column,): where the tracks were separated and have sound, but there is nothing yet to draw them from."""
        blank = self._separated & ~self._tracks.codes.any(axis=(0, 1))
        if not (self._estimated_tracks and blank.any()):
            return np.zeros_like(blank)
        return blank & self._mixture.codes.any(axis=(0, 1)) & ~self.shares.any(axis=(0, 1))

    def gain(self, track: int) -> Bytes:
        """(row, column): the track's amplitude against that of its microphone, out of 255."""
        ratio = powers(self.codes(track)) / powers(self._mixture.codes[:, self._mic_places[track]])
        return (255 * np.sqrt(np.minimum(ratio, 1))).astype(np.uint8)

    @property
    def _result(self) -> Result:
        assert self.request.result is not None
        return self.request.result

    @property
    def _separated(self) -> Flags:
        samples = self.grid.times_s * self._result.sample_rate
        return (self._result.start <= samples) & (samples < self._result.stop)

    @property
    def _unaligned_result(self) -> Result:
        return self._result.at(self._result.step, aligned=False)

    @property
    def _mic_places(self) -> list[int]:
        """For each source and the residual, its microphone's place in the mixture's sheet."""
        return [self._mics.index(mic) if mic in self._mics else 0 for mic in (*self._result.own_mics, self._mics[0])]

    @cached_property
    def _mixture(self) -> Sheet:
        sheet, self.sampled = self._signal(self._mics, self._read_mixture, len(self._mics))
        return sheet

    @cached_property
    def _tracks(self) -> Sheet:
        sheet, exact = self.sonograms.of_result(self._result, self.request.mic, self.grid, self._masked_mixture)
        self._estimated_tracks = not exact
        self.rough |= not exact and self.grid.is_close
        return sheet

    def _masked_mixture(self) -> Sheet:
        """What the tracks roughly look like, without making their sound.

        It errs towards too much: a little crosstalk misleads less than a hole in a voice that is whole.
        """
        places, result = self._mic_places, self._result
        shares = self._archive.masks.shares(result, self.grid, highest=True)[0]
        attenuation = _VOICE_ATTENUATION.take(shares)
        attenuation[:, -1] = _RESIDUAL_ATTENUATION.take(self.shares[:, -1]) * self._separated
        mixture = self._mixture.codes[:, places]
        codes = mixture - np.minimum(mixture, attenuation)
        if not any(lane.kind == "waveform" for lane in self.request.lanes):
            return Sheet(codes, self._mixture.extremes[:, places])
        kept = np.sqrt(powers(codes).sum(axis=0) / (powers(mixture).sum(axis=0) + TINY))
        return Sheet(codes, self._mixture.extremes[:, places] * kept)

    def _read_mixture(self, start: int, stop: int) -> Real:
        recording = self.request.checkup.recording
        if len(self._mics) == 1:
            return recording.channel(self._mics[0], start, stop)[None]
        return recording.read(start, stop)[list(self._mics)]

    def _signal(self, name: tuple[object, ...], read: Read, n_tracks: int) -> tuple[Sheet, bool]:
        sheet, complete, sampled = self.sonograms.of_signal(name, read, n_tracks, self.grid, self._budget_s)
        self.unfinished |= not complete
        return sheet, sampled

    def _shares_of(self, result: Result) -> Bytes:
        shares, complete = self._archive.masks.shares(result, self.grid)
        self.rough |= not complete
        self._coarse_masks |= not complete
        return shares


def _matching(result: Result, read_truth: Read, mic: int) -> Index:
    """(2, pair): sources and the true sources that they resemble most, at the last step so that scrubbing keeps it."""
    from scipy.optimize import linear_sum_assignment

    start, stop = result.start, min(result.stop, result.start + round(_MATCHED_S * result.sample_rate))
    truth = read_truth(start, stop)[:-1].astype(np.float64)
    likeness = np.square(Result(result.fit).audio(mic, start, stop) @ truth.T) / (np.square(truth).sum(axis=1) + 1e-300)
    return np.array(linear_sum_assignment(likeness, maximize=True))
